//! What a person should know before approving.

use std::collections::BTreeSet;

use super::{hold::HoldPresenter, problems};
use crate::{
    domain::{
        records::{AttemptKind, Hold, Person, Quality, TemplateRef, Wait},
        rules::{eligibility::Verb, send_checks},
        types::{CampaignId, NumberId, Time},
    },
    protocol::decide::Preview,
    text::{count, counted},
    wording::Explained,
};

/// What everyone who makes a retry file is told.
pub const FILE_WARNINGS: [&str; 2] = [
    "Turn the provider's own auto-retry off before uploading, or these people get more than one retry.",
    "A STOP that arrives after the file is made cannot be taken out of it.",
];

#[derive(Default)]
pub struct Warnings {
    no_end: u64,
    second_holds: u64,
    retried_elsewhere: u64,
    had_it_already: u64,
    no_consent: u64,
    first_end: Option<Time>,
    routes: BTreeSet<(Option<NumberId>, CampaignId, Option<TemplateRef>)>,
}

impl Warnings {
    /// `again` when another of the person's holds is in the batch already.
    pub fn add(&mut self, person: &Person, hold: &Hold, again: bool) {
        self.no_consent += u64::from(person.consent.listed.is_some_and(|listed| !listed.consents));
        self.no_end += u64::from(hold.ends_by_default);
        self.second_holds += u64::from(again);
        self.had_it_already += u64::from(hold.had_it_already);
        self.retried_elsewhere += u64::from(hold.retried_elsewhere);
        crate::domain::types::keep_earliest(&mut self.first_end, hold.ends_at);
        self.routes.insert((hold.number, hold.campaign, hold.template));
    }

    pub fn lines(&self, presenter: &HoldPresenter<'_>, verb: Verb, preview: &Preview) -> Vec<String> {
        let (db, kind) =
            (presenter.db, if verb == Verb::Resend { AttemptKind::Resend } else { AttemptKind::Retry });
        let holds = |number| counted(number, "hold", "holds");
        let mut lines = Vec::new();
        let mut say = |line: String| {
            if !lines.contains(&line) {
                lines.push(line);
            }
        };
        for &(number, campaign, template) in &self.routes {
            if let Some(reason) = send_checks::any_route(db, number, kind, campaign, presenter.now)
                .filter(|reason| *reason != Wait::QuietHours)
            {
                say(format!("Nothing leaves for now: {}.", reason.meaning()));
            }
            match template
                .filter(|_| kind == AttemptKind::Retry)
                .and_then(|template| db.template(template, number))
            {
                Some(template) if !template.status.is_sendable() => say(format!(
                    "{} is {} at Meta; its rows wait until that ends.",
                    template.name, template.status
                )),
                Some(template) if template.quality == Some(Quality::Red) => {
                    say(format!("{}'s quality is red, so Meta may soon pause it.", template.name))
                }
                _ => {}
            }
            if kind == AttemptKind::Resend {
                problems::standing_behind(db, number, presenter.now)
                    .into_iter()
                    .for_each(|problem| say(problem.what));
            }
        }
        if self.no_end > 0 && kind == AttemptKind::Retry {
            say(format!(
                "No offer end is set for {}. If it says \"today only\", set one first: `holdover campaign set`.",
                holds(self.no_end)
            ));
        }
        if let Some(ends) = self.first_end.filter(|ends| preview.last_leaves_at >= Some(*ends)) {
            say(format!(
                "An offer ends at {}, before the last row would leave. Rows still waiting then expire.",
                presenter.local(ends)
            ));
        }
        if let Some(room) = preview.limit_room.filter(|room| *room < preview.eligible) {
            say(format!(
                "The daily messaging limit has room for about {}; the rest wait for more.",
                count(room)
            ));
        }
        if self.second_holds > 0 {
            say(format!(
                "{} for people already in this batch. One goes at a time, and one retry a day.",
                counted(self.second_holds, "hold is", "holds are")
            ));
        }
        if self.had_it_already > 0 && kind == AttemptKind::Retry {
            say(format!(
                "{} already had the same message shortly before the cap, and would get it twice.",
                counted(self.had_it_already, "person", "people")
            ));
        }
        if self.no_consent > 0 && kind == AttemptKind::Retry {
            say(format!(
                "An audience file said that {} not opted in. To leave them out: `holdover suppress`.",
                counted(self.no_consent, "of these people has", "of these people have")
            ));
        }
        if self.retried_elsewhere > 0 {
            say(format!(
                "Another system seems to be retrying {}. Meta penalises that; turn its auto-retry off.",
                holds(self.retried_elsewhere)
            ));
        }
        if verb == Verb::RetryByFile {
            FILE_WARNINGS.into_iter().for_each(|warning| say(warning.to_owned()));
        }
        lines
    }
}
