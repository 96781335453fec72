//! Writing a template. The service keeps the draft as it is typed, so a dropped link loses nothing.

mod questions;

use std::collections::BTreeMap;

use ratatui::layout::Rect;

use super::{
    ResendContext, TrialFill, draw_editor, new_draft,
    value_fields::{REASON_LABEL, ValueFields},
};
use crate::{
    category::{self, MessagePart, Verdict},
    client::draft_parts,
    domain::{
        records::Draft,
        rules::{draft_review, template_fill::MEDIA_KINDS},
        types::Category,
    },
    protocol::templates::{SaveDraft, checkable},
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{KeyAction, KeyScope, Needs},
        session::{ConsoleSession, Millis},
        ui::{
            self, Canvas, Fields, Text, TextField, Typed, muted, ok, warn,
            words::{self, fact},
            {Choice, ChoiceField},
        },
        view::View,
    },
};

const BETWEEN_SAVES: Millis = 400;
const AFTER_FAILED_SAVE: Millis = 3000;

/// The fields that every draft has. The variables follow them, and then the reason.
struct TemplateFields {
    name: TextField,
    language: TextField,
    media: ChoiceField<Option<&'static str>>,
    sample: TextField,
    buttons: TextField,
    header: TextField,
    body: TextField,
    footer: TextField,
}

/// The template editor, which saves as it is typed.
pub struct DraftStep {
    context: ResendContext,
    category: Category,
    fields: Fields,
    template: TemplateFields,
    values: ValueFields,
    /// Every pattern typed so far, so that retyping a variable brings its pattern back.
    remembered: BTreeMap<String, String>,
    /// What the service has, or what was there before any key was pressed.
    saved: Draft,
    saving: Option<Pending<Draft>>,
    next_save: Millis,
    save_fault: Option<String>,
    leaving: bool,
}

impl DraftStep {
    pub(super) fn new(context: ResendContext, draft: &Draft, category: Category) -> Self {
        let mut fields = Fields::default();
        let buttons: Vec<String> = draft.buttons.iter().map(draft_parts::write_button).collect();
        let template = TemplateFields {
            name: fields.add_line(
                "Name",
                &draft.name,
                "Lower-case letters, digits and _. It must be new to the account.",
            ),
            language: fields.add_line("Language", &draft.language, "Such as en, hi or pt_BR."),
            media: fields.add_choice_at(
                "Media",
                media_choices(),
                &MEDIA_KINDS.into_iter().find(|kind| Some(*kind) == draft.media.as_deref()),
            ),
            sample: fields.add_line(
                "Sample",
                "",
                "For media: a .jpg, .png, .mp4 or .pdf file that Meta's reviewers see.",
            ),
            header: fields.add_line("Header", &draft.header, "Optional, up to 60 characters."),
            body: fields.add_paragraph(
                "Body",
                &draft.body,
                "Write {{1}}, {{2}} where each person's own values go. Ctrl-_ undoes.",
                3,
            ),
            footer: fields.add_line("Footer", &draft.footer, "Optional, up to 60 characters."),
            buttons: fields.add_paragraph(
                "Buttons",
                &buttons.join("\n"),
                "One a line: Track | https://example.com/{{1}}, or Call | +919000000101, or a reply's label.",
                buttons.len().clamp(1, 3) as u16,
            ),
        };
        fields.focus_on(template.body);
        let mut drafting = Self {
            context,
            category,
            fields,
            template,
            values: ValueFields::default(),
            remembered: draft.vars.iter().cloned().collect(),
            saved: Draft::default(),
            saving: None,
            next_save: 0,
            save_fault: None,
            leaving: false,
        };
        drafting.follow_text();
        drafting.saved = drafting.draft();
        drafting
    }

    fn draft(&self) -> Draft {
        let buttons = self.fields.text(self.template.buttons);
        Draft {
            name: self.fields.text(self.template.name),
            language: self.fields.text(self.template.language),
            header: self.fields.untrimmed_text(self.template.header),
            body: self.fields.untrimmed_text(self.template.body),
            footer: self.fields.untrimmed_text(self.template.footer),
            vars: self.values.patterns(&self.fields),
            media: self.fields.picked(&self.template.media).map(String::from),
            buttons: buttons
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(draft_parts::read_button)
                .collect(),
        }
    }

    fn trial(&self, draft: &Draft) -> TrialFill {
        self.context.try_out(&draft.content(), &draft.vars, None)
    }

    /// Gives each variable in the text a field, and flags the words that promote.
    fn follow_text(&mut self) {
        let draft = self.draft();
        let content = draft.content();
        self.remembered.extend(draft.vars.clone());
        if !self.fields.is_focus_below(self.template.buttons) {
            let reason = self.values.reason(&self.fields).unwrap_or_default();
            self.fields.remove_after(self.template.buttons);
            self.values = ValueFields::default();
            for key in content.slots().iter().map(|slot| slot.key()) {
                let pattern = self.remembered.get(&key).map_or("", String::as_str);
                self.values.add_variable(&mut self.fields, &self.context.about, key, pattern);
            }
            if self.is_utility() {
                self.values.add_reason(&mut self.fields, &reason);
            }
        }
        if self.is_utility() {
            // The text is untrimmed, so that the reasons' spans are spans of the fields.
            let typed = category::MessageText {
                header: draft.header,
                body: draft.body,
                footer: draft.footer,
                ..checkable(&content)
            };
            let judgement = category::judge(&typed);
            self.fields.flag(self.template.header, words::objections(&judgement, MessagePart::Header));
            self.fields.flag(self.template.body, words::objections(&judgement, MessagePart::Body));
            self.fields.flag(self.template.footer, words::objections(&judgement, MessagePart::Footer));
        }
    }

    fn is_utility(&self) -> bool {
        self.category == Category::Utility
    }

    fn is_saved(&self) -> bool {
        self.draft() == self.saved && self.saving.is_none()
    }

    /// Returns whether waiting will get the draft saved. The service keeps only the utility half.
    fn can_save(&self, session: &ConsoleSession) -> bool {
        self.is_utility() && session.lacks(Needs::Operator).is_none()
    }

    fn why_not_submit(&self, draft: &Draft, trial: &TrialFill) -> Option<String> {
        if let Some(problem) = draft_review::problems(draft, &trial.values).into_iter().next() {
            return Some(problem);
        }
        if let Some(kind) = draft.media.as_ref().filter(|_| self.fields.text(self.template.sample).is_empty())
        {
            return Some(format!("Meta needs a sample {kind}. Name its file under \"Sample\"."));
        }
        if !self.is_utility() {
            return None;
        }
        match trial.judgement.verdict {
            Verdict::Utility => None,
            Verdict::Unclear if self.values.reason(&self.fields).is_some() => None,
            Verdict::Unclear => Some(format!(
                "The check cannot tell. Name the order or booking, or fill in \"{REASON_LABEL}\"."
            )),
            verdict => Some(format!("It reads as {}. {}", verdict.name(), trial.judgement.summary())),
        }
    }
}

/// Lists what a header can be, starting with what it is.
fn media_choices() -> impl Iterator<Item = Choice<Option<&'static str>>> {
    let kinds = MEDIA_KINDS.map(Some).into_iter().chain([None]);
    kinds.map(|kind| Choice::new(kind, kind.unwrap_or("none"), "Shown in place of a text header."))
}

impl View for DraftStep {
    fn scope(&self) -> KeyScope {
        KeyScope::Drafting
    }

    fn sync(&mut self, cx: &mut Cx) {
        match arrived(&mut self.saving) {
            Some(Ok(draft)) => {
                self.saved = draft;
                self.save_fault = None;
            }
            Some(Err(fault)) => {
                self.save_fault = Some(fault.to_string());
                self.next_save = cx.session.clock + AFTER_FAILED_SAVE;
            }
            None => {}
        }
        let can_save = self.can_save(&cx.session);
        if self.leaving && self.is_saved() {
            cx.close();
        } else if self.leaving && (!can_save || self.save_fault.is_some()) {
            self.leaving = false;
            cx.open(questions::leave_unsaved());
        } else if can_save && self.saving.is_none() && !self.is_saved() {
            if cx.session.clock < self.next_save && !self.leaving {
                return cx.wake(self.next_save);
            }
            let campaign = self.context.about.campaign.clone();
            let draft = self.draft();
            self.next_save = cx.session.clock + BETWEEN_SAVES;
            self.saving = Some(cx.work(|service| {
                service.call(SaveDraft { campaign, draft: Some(draft.clone()) }).map(|()| draft)
            }));
        }
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Back => self.leaving = true,
            KeyAction::NextValue => {
                self.values.pick_next(&mut self.fields, cx);
                self.follow_text();
            }
            KeyAction::Discard => cx.open(self.discard()),
            KeyAction::Open => {
                let draft = self.draft();
                let trial = self.trial(&draft);
                match self.why_not_submit(&draft, &trial) {
                    Some(why) => cx.refuse(format!("Not submitted. {why}")),
                    None => cx.open(self.submit(draft, trial)),
                }
            }
            _ => self.fields.act(action),
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        if self.fields.typed(typed) {
            self.follow_text();
        }
    }

    fn unsaved(&self) -> Option<&'static str> {
        (!self.is_saved()).then_some("Your latest changes to the draft are not saved yet.")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let step = if self.is_utility() { "Write a utility template" } else { "Write the marketing half" };
        let inside = self.context.frame(canvas, area, step, session);
        let draft = self.draft();
        let mut trial = self.trial(&draft);
        let mut lines = Vec::new();
        if self.is_utility() {
            lines.extend(words::judgement(&trial.judgement, 1));
        } else {
            trial.judgement.reasons.clear();
        }
        lines.extend(
            draft_review::problems(&draft, &trial.values)
                .into_iter()
                .take(2)
                .map(|problem| fact("To fix", warn(problem))),
        );
        let left_out = new_draft::left_out(&self.context.about, &draft);
        if !left_out.is_empty() {
            lines.push(fact("Left out", left_out.join(", ")));
        }
        if let Some(fault) = &self.save_fault {
            lines.push(fact("Not saved", warn(fault)));
        }
        lines.extend(self.context.preview(&trial));
        if self.is_utility()
            && let Some(costs) = self.context.costs()
        {
            lines.push(costs);
        }
        draw_editor(canvas, inside, &self.fields, &lines);
        let saved = match self.is_saved() {
            _ if !self.is_utility() => Text::default(),
            true if self.next_save == 0 => Text::default(),
            true => ok(" · saved"),
            false if self.can_save(session) && self.save_fault.is_none() => muted(" · saving"),
            false => warn(" · NOT SAVED"),
        };
        let length = muted(format!("{} characters", draft.content().body.chars().count()));
        canvas.corner(ui::split_bottom(area, 1).1, length + saved);
    }
}
