//! What `approve`, `resend`, `cancel` and `dismiss` share: select, preview, ask, commit, report.

mod args;
mod preview;
mod retry_args;
mod summary;

pub use args::{ConfirmArgs, SelectionArgs};
pub use retry_args::RetryArgs;
use serde_json::{Map, Value};
use summary::DecisionSummary;

use super::{Context, Error, Result, format::LocalClock, output, prompt};
use crate::{
    client::{
        commit::{CommitResult, PendingCommit},
        preview::{must_type, question},
        verbs::Verb,
    },
    domain::types::BatchId,
    protocol::{
        client::Client,
        decide::{
            CommitOutcome, Excluded, GetPreview, HoldAction, PlanFacts, Preview, RetryOptions, Selection,
        },
        status::GetStatus,
    },
};

/// Where the preview and the summary go, and in what form.
#[derive(Clone, Copy, PartialEq)]
enum OutputMode {
    Text,
    Json,
    /// Text on standard error: beside a question, or when standard output carries a file.
    Remarks,
}

impl OutputMode {
    fn print(self, lines: Vec<String>) -> Result {
        if self == Self::Remarks {
            output::remarks(lines);
            return Ok(());
        }
        output::even_if_unread(output::lines(lines))
    }
}

/// One run of a deciding command.
pub struct DecisionRun<'a> {
    context: &'a Context,
    pub client: Client,
    pub clock: LocalClock,
    verb: Verb,
    confirm: ConfirmArgs,
    mode: OutputMode,
    /// The exclusions that the preview has listed already.
    listed: Vec<Excluded>,
    pub options: RetryOptions,
    /// What the preview said beside its rows.
    plan_facts: PlanFacts,
}

impl<'a> DecisionRun<'a> {
    pub fn connect(context: &'a Context, verb: Verb, confirm: ConfirmArgs) -> Result<Self> {
        let client = context.connect_noting(&confirm.note)?;
        let mode = if context.json { OutputMode::Json } else { OutputMode::Text };
        Ok(Self {
            context,
            clock: LocalClock::of(&client),
            client,
            verb,
            confirm,
            mode,
            listed: Vec::new(),
            options: RetryOptions::default(),
            plan_facts: PlanFacts::default(),
        })
    }

    /// Prints everything on standard error, so that standard output can carry a file.
    pub fn leave_stdout_free(&mut self) {
        self.mode = OutputMode::Remarks;
    }

    /// Takes the decision from its preview to its summary.
    pub fn run(mut self, selection: Selection, action: HoldAction) -> Result {
        match self.decide(selection, action)? {
            Some(outcome) => self.conclude(&outcome, Map::new()),
            None => Ok(()),
        }
    }

    /// Previews, asks and commits. It returns `None` for a dry run, which it has reported in full.
    pub fn decide(&mut self, selection: Selection, action: HoldAction) -> Result<Option<CommitOutcome>> {
        let preview =
            self.client.call(GetPreview { selection, action, options: std::mem::take(&mut self.options) });
        let preview = preview.map_err(|fault| self.refused(&[], fault.into()))?;
        self.plan_facts = preview.plan_facts.clone();
        let will_commit = preview.does_anything() && !self.confirm.dry_run;
        let will_ask = will_commit && !self.confirm.yes;
        self.show(&preview, will_ask && prompt::is_possible())?;
        if !will_commit {
            let summary = DecisionSummary::new(self.verb, preview.eligible, &preview.excluded);
            self.report(&DecisionSummary { dry_run: self.confirm.dry_run, ..summary })?;
            return Ok(None);
        }
        if will_ask {
            self.ask(&preview).map_err(|error| self.refused(&preview.excluded, error))?;
        }
        self.commit(&preview).map(Some)
    }

    /// Prints the summary of a commit, with any further fields for its JSON.
    pub fn conclude(&self, outcome: &CommitOutcome, extra_fields: Map<String, Value>) -> Result {
        let summary = DecisionSummary::new(self.verb, outcome.done, &outcome.excluded);
        let batch = (outcome.done > 0 || self.plan_facts.standing.is_some()).then_some(outcome.batch);
        self.report(&DecisionSummary { batch, extra_fields, ..summary })
    }

    fn show(&mut self, preview: &Preview, beside_question: bool) -> Result {
        if self.mode == OutputMode::Json {
            output::even_if_unread(output::json(&preview::json(preview)))?;
        }
        let mode = if beside_question { OutputMode::Remarks } else { self.mode };
        if mode != OutputMode::Json {
            let sending = self.client.call(GetStatus)?.sending;
            mode.print(preview::describe(preview, self.verb, sending, &self.clock))?;
            self.listed.clone_from(&preview.excluded);
        }
        Ok(())
    }

    fn ask(&self, preview: &Preview) -> Result {
        output::remark("");
        let question = question(self.verb, preview);
        match must_type(self.verb, preview) {
            Some(words) => prompt::confirm_by_typing(&question, &words),
            None => prompt::confirm(&question),
        }
    }

    fn commit(&mut self, preview: &Preview) -> Result<CommitOutcome> {
        let mut commit = PendingCommit::new(preview.plan);
        let reply = self.client.call(commit.request());
        match commit.interpret(reply) {
            CommitResult::Done(outcome) => Ok(outcome),
            CommitResult::NotDone(fault) => Err(self.refused(&preview.excluded, fault.into())),
            CommitResult::Unsure(why) => Err(self.unsure(preview, why)),
            CommitResult::LinkLost(why) => self
                .repeat(commit)
                .ok_or_else(|| Error::Unreachable(format!("{why} {}", self.how_to_check(preview.plan)))),
        }
    }

    /// Tries a commit once more on a new connection, and returns its outcome if that is now clear.
    fn repeat(&mut self, mut commit: PendingCommit) -> Option<CommitOutcome> {
        self.client = self.context.connect().ok()?;
        let reply = self.client.call(commit.request());
        match commit.interpret(reply) {
            CommitResult::Done(outcome) => Some(outcome),
            CommitResult::LinkLost(_) | CommitResult::Unsure(_) | CommitResult::NotDone(_) => None,
        }
    }

    fn how_to_check(&self, plan: BatchId) -> String {
        let mut advice = format!("The decision may have been recorded: look for {plan} in `holdover audit`.");
        if self.verb == Verb::RetryByFile {
            advice += &format!(" If it is there, get the file with `holdover export --batch {plan}`.");
        }
        advice
    }

    /// Reports a commit that may have been recorded, which a script must not take for a refusal.
    fn unsure(&self, preview: &Preview, why: Option<String>) -> Error {
        let advice = self.how_to_check(preview.plan);
        let message = match why {
            Some(why) => format!("{why}. {advice}"),
            None => advice,
        };
        if self.mode == OutputMode::Json {
            let summary = DecisionSummary::new(self.verb, 0, &preview.excluded);
            // The command fails whether or not this can be printed.
            let _ = output::json_lines(summary.unsure_json(preview.plan, &message));
        }
        Error::Failed(message)
    }

    /// Gives a script its summary when a rule or a person says no, and passes the error on.
    fn refused(&self, excluded: &[Excluded], error: Error) -> Error {
        if self.mode == OutputMode::Json
            && let Error::Failed(why) = &error
        {
            let mut summary = DecisionSummary::new(self.verb, 0, excluded);
            summary.extra_fields.insert("refused".into(), why.as_str().into());
            // The command fails whether or not this can be printed.
            let _ = output::json_lines(summary.json(&PlanFacts::default()));
        }
        error
    }

    /// Prints a summary, and fails if it has no holds.
    fn report(&self, summary: &DecisionSummary) -> Result {
        if self.mode == OutputMode::Json {
            output::even_if_unread(output::json_lines(summary.json(&self.plan_facts)))?;
        } else {
            let new = summary.excluded.iter().filter(|group| !self.listed.contains(group));
            let mut lines = preview::exclusions("Left out since the preview", new);
            lines.push(String::new());
            lines.push(summary.sentence(&self.plan_facts));
            self.mode.print(lines)?;
        }
        let is_about_standing = self.plan_facts.standing.is_some() || self.plan_facts.ends_standing > 0;
        if summary.done == 0 && !is_about_standing { Err(Error::Reported) } else { Ok(()) }
    }
}
