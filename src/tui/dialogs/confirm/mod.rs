//! Deciding: the service freezes the rows, a person reads the preview, and exactly those are acted on.

mod draw;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::layout::Rect;

use super::{
    DialogButton, options, outcome,
    retry_file::{self, EmptyRetryFile},
    retry_options::RetryAnswers,
};
use crate::{
    client::{
        commit::{CommitResult, PendingCommit},
        preview::must_type,
        verbs::Verb,
    },
    protocol::{
        Fault,
        decide::{CommitOutcome, GetPreview, HoldAction, Preview, RetryOptions, Selection},
    },
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{KeyAction, KeyScope, Needs},
        session::{ConsoleSession, Millis},
        ui::{Canvas, Scroll, Typed},
        view::View,
    },
};

const UNSURE: &str = "It was confirmed, and may have been recorded. The Audit screen (6) will say.";
const REPEAT_AFTER: Millis = 1000;
/// A template's name is no longer than this.
const MOST_TYPED: usize = 512;

/// The holds that a key acts on.
#[derive(Clone, Debug)]
pub struct DecisionTarget {
    pub selection: Selection,
    /// How to refer to them, such as `diwali` or `3 marked holds`.
    pub name: String,
}

/// What a person is asked to agree to.
#[derive(Clone)]
pub(super) struct Proposal {
    pub target: DecisionTarget,
    pub decision: HoldAction,
    /// A warning that is shown above the preview.
    pub caution: Option<String>,
    pub options: RetryOptions,
    /// What was typed to make the options.
    pub answers: RetryAnswers,
}

/// The lists of people that went with a campaign's latest retry.
#[derive(Clone)]
pub struct RetryLists {
    options: RetryOptions,
    answers: RetryAnswers,
}

impl Proposal {
    /// Returns the campaign, where this would retry some of one.
    fn retried_campaign(&self) -> Option<&String> {
        let is_retry = matches!(self.decision.verb(), Verb::Retry | Verb::RetryByFile);
        self.target.selection.campaign.as_ref().filter(|_| is_retry)
    }
}

/// How far the decision has got.
enum Phase {
    /// The preview has not come. This holds the request for it, once that has been sent.
    Loading(Option<Pending<Preview>>),
    Asking(Box<Preview>),
    Committing(Box<CommitInFlight>),
    NotDone(Fault),
    /// The decision may have been recorded, so this must never turn into a fresh question.
    Unsure(Option<String>),
}

struct CommitInFlight {
    preview: Preview,
    commit: PendingCommit,
    /// This is empty after the link has dropped, until the commit is repeated.
    reply: Option<Pending<CommitOutcome>>,
    repeat_at: Millis,
    retry_file: Option<EmptyRetryFile>,
}

/// The dialog that previews a decision, asks about it and commits it.
pub struct Confirm {
    proposal: Proposal,
    phase: Phase,
    /// The connection that the preview belongs to.
    connection: u64,
    /// Keys that were pressed before the preview was drawn were not an answer to it.
    was_drawn: Cell<bool>,
    typed: String,
    focus: DialogButton,
    /// The form that asks for a retry file's path leaves the new file here.
    retry_file: Rc<RefCell<Option<EmptyRetryFile>>>,
    scroll: Scroll,
}

impl Confirm {
    pub fn new(target: DecisionTarget, decision: HoldAction) -> Self {
        let (options, answers) = Default::default();
        Self::of(Proposal { target, decision, caution: None, options, answers })
    }

    /// Starts from the lists of the campaign's last retry. Those whom they left out are still held, and would
    /// otherwise be exactly whom the next retry goes to.
    pub fn keeping_lists(mut self, session: &ConsoleSession) -> Self {
        if let Some(lists) = self.proposal.retried_campaign().and_then(|name| session.retry_lists.get(name)) {
            self.proposal.options = lists.options.clone();
            self.proposal.answers = lists.answers.clone();
            self.proposal.caution = Some("The lists of your last retry of this campaign still apply, and its budget does not. Press o to change either.".into());
        }
        self
    }

    fn remember_lists(&self, session: &mut ConsoleSession) {
        let Some(campaign) = self.proposal.retried_campaign().cloned() else { return };
        let RetryOptions { only, except, .. } = self.proposal.options.clone();
        if only.is_none() && except.is_empty() {
            session.retry_lists.remove(&campaign);
        } else {
            let options = RetryOptions { only, except, ..RetryOptions::default() };
            session
                .retry_lists
                .insert(campaign, RetryLists { options, answers: self.proposal.answers.only_lists() });
        }
    }

    pub(super) fn of(proposal: Proposal) -> Self {
        Self {
            proposal,
            phase: Phase::Loading(None),
            connection: 0,
            was_drawn: Cell::new(false),
            typed: String::new(),
            focus: DialogButton::GoBack,
            retry_file: Rc::default(),
            scroll: Scroll::default(),
        }
    }

    /// Adds a warning above the preview.
    pub fn cautioning(mut self, caution: Option<&'static str>) -> Self {
        self.proposal.caution = caution.map(String::from);
        self
    }

    fn verb(&self) -> Verb {
        self.proposal.decision.verb()
    }

    /// Returns the preview while it would change something and waits for an answer.
    fn open_question(&self) -> Option<&Preview> {
        match &self.phase {
            Phase::Asking(preview) if preview.does_anything() => Some(preview),
            _ => None,
        }
    }

    fn is_committing(&self) -> bool {
        matches!(self.phase, Phase::Committing(_))
    }

    fn is_confirmed(&self) -> bool {
        matches!(self.phase, Phase::Committing(_) | Phase::Unsure(_))
    }

    /// Returns what must be typed to go ahead: a large batch's count, or a standing approval's template.
    fn must_type(&self) -> Option<String> {
        let words = must_type(self.verb(), self.open_question()?)?;
        Some(words.replace(',', ""))
    }

    fn is_standing(&self) -> bool {
        self.open_question().is_some_and(|preview| preview.plan_facts.standing.is_some())
    }

    /// Returns why this session cannot answer the open question now.
    fn obstacle(&self, session: &ConsoleSession) -> Option<String> {
        self.open_question()?;
        session.lacks(if self.verb() == Verb::Cancel { Needs::Operator } else { Needs::CaughtUp })
    }

    /// Starts over after a reconnection. A restarted service has forgotten the preview, and an
    /// answer to that preview must not carry over to the next.
    fn start_again(&mut self, cx: &mut Cx) {
        if !matches!(self.phase, Phase::Loading(_)) {
            cx.refuse("The link is back. Nothing was done, and this is a fresh preview.");
        }
        *self = Self::of(self.proposal.clone());
    }

    fn answer(&mut self, cx: &mut Cx) {
        let Some(&Preview { plan, .. }) = self.open_question() else {
            return cx.close();
        };
        let must_type = self.must_type();
        if must_type.is_none() && self.focus == DialogButton::GoBack {
            cx.close();
        } else if let Some(words) = must_type.filter(|words| *words != self.typed) {
            self.typed.clear();
            cx.refuse(format!("Nothing was done. Type {words} first, then press Enter."));
        } else if self.verb() == Verb::RetryByFile {
            // The commit spends the retry, so a bad path must be found out first.
            cx.open(retry_file::choose_path(plan, self.retry_file.clone()));
        } else {
            self.commit(None, cx);
        }
    }

    fn commit(&mut self, retry_file: Option<EmptyRetryFile>, cx: &mut Cx) {
        let Some(preview) = self.open_question().cloned() else { return };
        self.remember_lists(&mut cx.session);
        let commit = PendingCommit::new(preview.plan);
        let reply = Some(cx.call(commit.request()));
        self.phase =
            Phase::Committing(Box::new(CommitInFlight { preview, commit, reply, repeat_at: 0, retry_file }));
    }

    /// Takes in the commit's reply, or repeats the commit once a lost link is back.
    fn follow_commit(&mut self, cx: &mut Cx) {
        let Phase::Committing(in_flight) = &mut self.phase else { return };
        if in_flight.reply.is_none() && cx.session.outage.is_none() && in_flight.repeat_at <= cx.session.clock
        {
            in_flight.reply = Some(cx.call(in_flight.commit.request()));
        }
        let Some(reply) = arrived(&mut in_flight.reply) else { return };
        match in_flight.commit.interpret(reply) {
            CommitResult::Done(done) => {
                let verb = self.proposal.decision.verb();
                outcome::show(&done, verb, &in_flight.preview, in_flight.retry_file.take(), cx);
            }
            CommitResult::LinkLost(_) => in_flight.repeat_at = cx.session.clock + REPEAT_AFTER,
            CommitResult::Unsure(why) => self.phase = Phase::Unsure(why),
            CommitResult::NotDone(fault) => self.phase = Phase::NotDone(fault),
        }
    }
}

impl View for Confirm {
    fn scope(&self) -> KeyScope {
        if self.is_standing() { KeyScope::ConfirmByName } else { KeyScope::Confirm }
    }

    fn sync(&mut self, cx: &mut Cx) {
        if self.connection != cx.session.connection && !self.is_confirmed() {
            self.start_again(cx);
        }
        self.connection = cx.session.connection;
        if let Phase::Loading(request) = &mut self.phase {
            if request.is_none() {
                let Proposal { target, decision, options, .. } = self.proposal.clone();
                *request =
                    Some(cx.call(GetPreview { options, selection: target.selection, action: decision }));
            }
            match arrived(request) {
                Some(Ok(preview)) => self.phase = Phase::Asking(Box::new(preview)),
                Some(Err(fault)) => self.phase = Phase::NotDone(fault),
                None => {}
            }
        }
        if let Some(file) = self.retry_file.take() {
            // The session may have changed while the path was being typed.
            match self.obstacle(&cx.session) {
                Some(obstacle) => cx.refuse(format!("Nothing was done. {obstacle}")),
                None => self.commit(Some(file), cx),
            }
        }
        self.follow_commit(cx);
    }

    fn unavailable(&self, action: KeyAction, session: &ConsoleSession) -> Option<String> {
        let moves_focus = matches!(action, KeyAction::Next | KeyAction::Left | KeyAction::Right);
        let answers = moves_focus || action == KeyAction::Confirm;
        if answers && let Some(obstacle) = self.obstacle(session) {
            return Some(obstacle);
        }
        let why = match action {
            KeyAction::Options if !self.verb().sends() => "This sends nothing.",
            KeyAction::Options if self.is_confirmed() => "It is already confirmed.",
            KeyAction::Confirm if self.is_committing() => "It is already confirmed.",
            _ if answers && !self.was_drawn.get() => "Wait for the preview.",
            _ if moves_focus && self.must_type().is_some() => "Type the count, then press Enter.",
            _ if moves_focus && self.open_question().is_none() => "There is nothing to confirm.",
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Back => {
                if self.is_committing() {
                    cx.refuse(UNSURE);
                }
                cx.close();
            }
            KeyAction::Confirm => self.answer(cx),
            KeyAction::Next if self.focus == DialogButton::GoAhead => self.focus = DialogButton::GoBack,
            KeyAction::Next | KeyAction::Right => self.focus = DialogButton::GoAhead,
            KeyAction::Left => self.focus = DialogButton::GoBack,
            KeyAction::Options => cx.open(options::form(self.proposal.clone(), &cx.session)),
            _ => self.scroll.act(action),
        }
    }

    /// Takes the count or the name. A paste is ignored, and so is anything typed before the preview shows.
    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        let Typed::Key(key) = typed else { return };
        let is_plain_key = (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if self.must_type().is_none() || !self.was_drawn.get() || !is_plain_key {
            return;
        }
        match key.code {
            KeyCode::Char(typed)
                if self.typed.len() < MOST_TYPED && (typed.is_ascii_digit() || self.is_standing()) =>
            {
                self.typed.push(typed);
            }
            KeyCode::Backspace => {
                self.typed.pop();
            }
            _ => {}
        }
    }

    fn unsaved(&self) -> Option<&'static str> {
        self.is_committing()
            .then_some("A decision is being recorded. If you quit, look for it in the audit trail.")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.was_drawn.set(!matches!(self.phase, Phase::Loading(_)));
        self.draw_popup(canvas, area, session);
    }
}
