//! What `approve`, `resend`, `cancel` and `dismiss` share: select, preview, ask, commit, report.

mod preview;
mod summary;
mod verb;

use summary::Summary;
pub use verb::Verb;

use super::{Context, Error, Result, format::Clock, output, parse, prompt};
use crate::{
    domain::{
        ids::BatchId,
        text::{count, counted},
    },
    protocol::{
        Fault,
        client::Client,
        decide::{Action, Commit, Excluded, GetPreview, Outcome, Preview, Selection},
    },
};

/// From this many rows, the count must be typed.
const LARGE: u64 = 100;

#[derive(Debug, clap::Args)]
#[group(id = "selection", required = true, multiple = true)]
pub struct Select {
    /// Holds' ids, as `holdover held` lists them
    #[arg(value_name = "ID", value_parser = parse::not_blank)]
    ids: Vec<String>,
    /// The holds of this campaign
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Option<String>,
    /// Every open hold
    #[arg(long, conflicts_with_all = ["ids", "campaign"])]
    all: bool,
    /// The holds that match, such as "state:due country:IN"
    #[arg(long = "where", value_name = "FILTER", value_parser = parse::hold_filter)]
    filter: Option<String>,
}

impl Select {
    pub fn limited_to(self, limit: Option<u64>) -> Selection {
        Selection { ids: self.ids, campaign: self.campaign, filter: self.filter.unwrap_or_default(), limit }
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Consent {
    /// Go ahead without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show the preview and stop
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Text,
    Json,
    /// Text on standard error: beside a question, or when standard output carries a file.
    Remarks,
}

impl Channel {
    fn print(self, lines: Vec<String>) -> Result {
        if self == Self::Remarks {
            lines.into_iter().for_each(output::remark);
            return Ok(());
        }
        output::even_if_unread(output::lines(lines))
    }
}

pub struct Decision<'a> {
    context: &'a Context,
    pub client: Client,
    pub clock: Clock,
    verb: Verb,
    consent: Consent,
    channel: Channel,
    /// The exclusions that the preview has listed already.
    listed: Vec<Excluded>,
}

impl<'a> Decision<'a> {
    pub fn begin(context: &'a Context, verb: Verb, consent: Consent) -> Result<Self> {
        let client = context.connect()?;
        let channel = if context.json { Channel::Json } else { Channel::Text };
        Ok(Self { context, clock: Clock::of(&client), client, verb, consent, channel, listed: Vec::new() })
    }

    pub fn leave_stdout_free(&mut self) {
        self.channel = Channel::Remarks;
    }

    pub fn run(mut self, selection: Selection, action: Action) -> Result {
        self.settle(selection, action)?.map_or(Ok(()), |outcome| self.conclude(&outcome, Vec::new()))
    }

    /// Previews, asks and commits. `None` is a dry run, which has been reported in full.
    pub fn settle(&mut self, selection: Selection, action: Action) -> Result<Option<Outcome>> {
        let preview = self.client.call(GetPreview { selection, action });
        let preview = preview.map_err(|fault| self.stop(&[], fault.into()))?;
        let will_ask = preview.eligible > 0 && !self.consent.yes && !self.consent.dry_run;
        self.show(&preview, will_ask && prompt::is_possible())?;
        if preview.eligible == 0 || self.consent.dry_run {
            let summary = Summary::new(self.verb, preview.eligible, &preview.excluded);
            return self.report(&Summary { dry_run: self.consent.dry_run, ..summary }).map(|()| None);
        }
        let asked = if will_ask { self.ask(preview.eligible) } else { Ok(()) };
        let outcome = asked.and_then(|()| self.commit(preview.plan));
        outcome.map(Some).map_err(|error| self.stop(&preview.excluded, error))
    }

    /// `facts` are further fields for the JSON summary.
    pub fn conclude(&self, outcome: &Outcome, facts: Vec<(&'static str, serde_json::Value)>) -> Result {
        let summary = Summary::new(self.verb, outcome.done, &outcome.excluded);
        self.report(&Summary { batch: (outcome.done > 0).then_some(outcome.batch), facts, ..summary })
    }

    fn show(&mut self, preview: &Preview, beside_question: bool) -> Result {
        if self.channel == Channel::Json {
            output::even_if_unread(output::json(&preview::json(preview)))?;
        }
        let channel = if beside_question { Channel::Remarks } else { self.channel };
        if channel != Channel::Json {
            channel.print(preview::describe(preview, self.verb, &self.clock))?;
            self.listed.clone_from(&preview.excluded);
        }
        Ok(())
    }

    fn ask(&self, rows: u64) -> Result {
        output::remark("");
        let question = self.verb.question(&counted(rows, "hold", "holds"));
        // Messages keep leaving while a cancellation waits for its answer.
        if rows >= LARGE && !matches!(self.verb, Verb::Cancel) {
            prompt::confirm_by_typing(&question, &count(rows))
        } else {
            prompt::confirm(&question)
        }
    }

    /// A commit can be repeated safely, so a dropped link gets one more try.
    fn commit(&mut self, plan: BatchId) -> Result<Outcome> {
        let lost = match self.client.call(Commit { plan }) {
            Err(Fault::Unreachable(lost)) => lost,
            answer => return Ok(answer?),
        };
        let again = self.context.connect().and_then(|client| {
            self.client = client;
            Ok(self.client.call(Commit { plan })?)
        });
        again.map_err(|_| {
            Error::Unreachable(format!(
                "{lost} The decision may have been recorded: look for {plan} in `holdover audit`."
            ))
        })
    }

    /// A script still gets its summary when a rule or a person says no.
    fn stop(&self, excluded: &[Excluded], error: Error) -> Error {
        if let (Channel::Json, Error::Failed(why)) = (self.channel, &error) {
            let facts = vec![("refused", why.as_str().into())];
            let _ = self.report(&Summary { facts, ..Summary::new(self.verb, 0, excluded) });
        }
        error
    }

    fn report(&self, summary: &Summary) -> Result {
        if self.channel == Channel::Json {
            output::even_if_unread(output::json_lines(summary.json()))?;
        } else {
            let new: Vec<_> = summary.excluded.iter().filter(|group| !self.listed.contains(group)).collect();
            let mut lines = preview::exclusions("Left out since the preview", new);
            lines.extend([String::new(), summary.sentence()]);
            self.channel.print(lines)?;
        }
        if summary.done == 0 { Err(Error::Reported) } else { Ok(()) }
    }
}
