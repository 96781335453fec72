//! Trouble that is not the cap, though it is often taken for it.

use super::{Case, Finding, Severity, finding, people};
use crate::domain::{
    records::Outcome,
    reports::percent,
    types::{DAY, error_codes},
};

const RESTRICTED: [u32; 2] = [368, 131031];
const QUALITY_LIMIT: u32 = 131048;
const PAUSED: [u32; 2] = [132015, 132016];
const DROPPED_BY_PACING: u32 = 135000;
/// Meta also uses that code for one-off faults.
const FEWEST_DROPS: u64 = 5;
/// The percentage of a send from which one kind of failure is worth a finding.
const NOTABLE: f64 = 5.0;

impl Case<'_> {
    fn failed_with(&self, codes: &[u32]) -> Option<String> {
        let failed = codes.iter().map(|code| (code, self.summary.failed_with(*code)));
        let said = failed.filter(|(_, number)| *number > 0).map(|(code, number)| {
            format!("For {} it failed with {}.", people(number), error_codes::describe(*code))
        });
        sentences(said)
    }

    /// What is wrong today explains nothing about a campaign that is long over.
    fn is_current(&self) -> bool {
        self.summary.counts.held > 0 || self.now - self.last_active < 3 * DAY
    }

    pub(super) fn account_restriction(&self) -> Option<Finding> {
        let numbers = self.by_source(|source| source.number).into_keys().filter(|_| self.is_current());
        let accounts = numbers.flat_map(|number| self.db.accounts_behind(Some(number)));
        let in_force = accounts
            .flat_map(|(_, account)| account.restrictions(self.now).collect::<Vec<_>>())
            .find(|(restriction, _)| restriction.stops_everything())
            .map(|(restriction, _)| format!("Meta has the account as: {}.", restriction.name()));
        Some(finding(
            "account_restriction",
            Severity::Danger,
            "The account was restricted",
            sentences(self.failed_with(&RESTRICTED).into_iter().chain(in_force))?,
            "Stop sending. See WhatsApp Manager for the reason and the appeal; `holdover account` shows its standing.",
        ))
    }

    pub(super) fn quality_limit(&self) -> Option<Finding> {
        Some(finding(
            "quality_limit",
            Severity::Danger,
            "The sending number hit a quality limit",
            self.failed_with(&[QUALITY_LIMIT])?,
            "Stop marketing from this number, check its quality in WhatsApp Manager, and send only to people who opted in.",
        ))
    }

    pub(super) fn paused_template(&self) -> Option<Finding> {
        let used = self.by_source(|source| Some((source.template?, source.number))).into_keys();
        let templates = used.filter_map(|(template, number)| self.db.template(template, number));
        let stopped = templates.filter(|_| self.is_current()).find(|template| !template.status.is_sendable());
        let stopped = stopped.map(|template| format!("Meta has {} as {}.", template.name, template.status));
        Some(finding(
            "paused_template",
            Severity::Danger,
            "Meta stopped the template",
            sentences(self.failed_with(&PAUSED).into_iter().chain(stopped))?,
            "Stop the send. Wait for Meta to unpause it, or rewrite it: pauses follow blocks and reports.",
        ))
    }

    pub(super) fn pacing(&self) -> Option<Finding> {
        let paced = self.summary.people_in(Outcome::Paced);
        let waiting = (paced > 0)
            .then(|| format!("Meta holds the messages of {} while it assesses quality.", people(paced)));
        let dropped = self.failed_with(&[DROPPED_BY_PACING]);
        let dropped = dropped.filter(|_| self.summary.failed_with(DROPPED_BY_PACING) >= FEWEST_DROPS);
        Some(finding(
            "pacing",
            Severity::Warning,
            "Meta is pacing this send",
            sentences(waiting.into_iter().chain(dropped))?,
            "Do not send it again: Meta releases or drops what it holds, by how the first readers react. \
             Check WhatsApp Manager for a review.",
        ))
    }

    pub(super) fn dead_numbers(&self) -> Option<Finding> {
        let dead = self.summary.counts.undeliverable;
        let share = self.share_of_all(dead).filter(|share| *share >= NOTABLE)?;
        Some(finding(
            "dead_numbers",
            if dead > self.summary.counts.capped { Severity::Danger } else { Severity::Warning },
            "Many numbers cannot be reached on WhatsApp",
            format!(
                "{} ({}) are undeliverable (131026): not on WhatsApp, terms not accepted, or an old app. \
                 That is not the cap, and a retry does not help.",
                people(dead),
                percent(Some(share)),
            ),
            "Export the `undeliverable` cohort and clean the list; preflight skips them from now on.",
        ))
    }

    /// The commonest failure that has no finding of its own.
    pub(super) fn other_failure(&self) -> Option<Finding> {
        let explained = [&RESTRICTED[..], &PAUSED, &[QUALITY_LIMIT, DROPPED_BY_PACING]].concat();
        let failures = self.summary.groups.iter().filter_map(|group| Some((group.people, group.code?)));
        let (failed, code) = failures.filter(|(_, code)| !explained.contains(code)).max()?;
        self.share_of_all(failed).filter(|share| *share >= NOTABLE)?;
        let (title, next) =
            ("Many failed for a reason other than the cap", error_codes::meaning(code).advice);
        Some(finding("other_failure", Severity::Warning, title, self.failed_with(&[code])?, next))
    }
}

fn sentences(each: impl Iterator<Item = String>) -> Option<String> {
    each.reduce(|all, next| format!("{all} {next}"))
}
