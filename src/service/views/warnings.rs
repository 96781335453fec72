//! What a person should know before approving.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{accounts, hold::HoldPresenter};
use crate::{
    domain::{
        db::Db,
        records::{AttemptKind, Hold, Locality, Message, Person, Quality, TemplateRef, TimeSource, Wait},
        rules::{copies::CopySearch, eligibility::Verb, send_checks},
        types::{CampaignId, NumberId, TemplateId, Time, keep_earliest},
    },
    protocol::decide::Preview,
    text::{count, counted, listed},
    wording::{self, Explained},
};

/// What everyone who makes a retry file is told.
pub const FILE_WARNINGS: [&str; 2] = [
    "Turn the provider's own auto-retry off before uploading, or these people get more than one retry.",
    "A STOP that arrives after the file is made cannot be taken out of it.",
];

/// The rows of a retry file that one upload can send, since an upload has one template and one offer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Upload {
    pub campaign: CampaignId,
    pub template: Option<TemplateId>,
}

impl Upload {
    pub fn of(hold: &Hold) -> Self {
        Self { campaign: hold.campaign, template: hold.template.map(|template| template.name) }
    }

    pub fn warn_if_mixed(db: &Db, uploads: &BTreeSet<Self>) -> Option<String> {
        let name = |upload: &Self| match upload.template {
            Some(template) => format!("{} in {}", db.text(template), db.text(upload.campaign)),
            None => format!("the template of {}", db.text(upload.campaign)),
        };
        let names: Vec<String> = uploads.iter().map(name).collect();
        (names.len() > 1).then(|| format!(
            "The file mixes {} templates or campaigns: {}. One upload sends one template, so split the file by its \
             template and campaign columns first.",
            count(names.len() as u64),
            listed(&names)
        ))
    }
}

/// Holds that share these are stopped by the same things.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HoldRoute {
    number: Option<NumberId>,
    locality: Locality,
    template: Option<TemplateRef>,
}

/// Counts, over a preview's eligible holds, whatever deserves a warning.
#[derive(Default)]
pub struct Warnings {
    no_end: u64,
    second_holds: u64,
    retried_elsewhere: u64,
    awaiting_copy: u64,
    possible_copy: u64,
    paused: u64,
    /// Holds whose report gave only the time of sending.
    capped_by_sending: u64,
    uploads: BTreeSet<Upload>,
    first_end: Option<Time>,
    routes: BTreeSet<HoldRoute>,
}

impl Warnings {
    /// Counts a hold. `again` means that another of the person's holds is in the batch already.
    pub fn add(&mut self, db: &Db, person: &Person, hold: &Hold, again: bool) {
        let copies = CopySearch::for_hold(db, person, hold);
        self.possible_copy +=
            u64::from(person.message(hold.source).is_some_and(|it| copies.has_possible_copy(it)));
        let is_assumed = |capped: &Message| {
            (capped.sending_time(), capped.outcome_time()) == (TimeSource::Own, TimeSource::Guess)
        };
        self.capped_by_sending += u64::from(person.message(hold.source).is_some_and(is_assumed));
        self.uploads.insert(Upload::of(hold));
        self.no_end += u64::from(hold.ends_by_default);
        self.paused += u64::from(hold.is_paused);
        self.second_holds += u64::from(again);
        self.awaiting_copy += u64::from(hold.awaits_copy);
        self.retried_elsewhere += u64::from(hold.retried_elsewhere);
        keep_earliest(&mut self.first_end, hold.ends_at);
        self.routes.insert(HoldRoute {
            number: hold.number,
            locality: hold.locality,
            template: hold.template,
        });
    }

    /// Returns the warnings, each once.
    pub fn lines(&self, presenter: &HoldPresenter<'_>, verb: Verb, preview: &Preview) -> Vec<String> {
        let kind = if verb == Verb::Resend { AttemptKind::Resend } else { AttemptKind::Retry };
        let mut lines = IndexSet::<String, FxBuildHasher>::default();
        for route in &self.routes {
            lines.extend(route.warnings(presenter, kind));
        }
        lines.extend(self.about_timing(presenter, kind, preview));
        lines.extend(self.about_people());
        if verb == Verb::RetryByFile {
            lines.extend(Upload::warn_if_mixed(presenter.db, &self.uploads));
            lines.extend(FILE_WARNINGS.map(str::to_owned));
        }
        lines.into_iter().collect()
    }

    fn about_timing(
        &self,
        presenter: &HoldPresenter<'_>,
        kind: AttemptKind,
        preview: &Preview,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        if self.paused > 0 {
            let holds = counted(self.paused, "hold is", "holds are");
            lines.push(format!(
                "{holds} in a paused campaign, and will wait for `holdover resume --campaign`."
            ));
        }
        if self.no_end > 0 && kind == AttemptKind::Retry {
            lines.push(format!(
                "No offer end is set for {}. If it says \"today only\", set one first: `holdover campaign set`.",
                counted(self.no_end, "hold", "holds")
            ));
        }
        if self.capped_by_sending > 0 && kind == AttemptKind::Retry {
            lines.push(format!(
                "For {}, the report gave only the sending time, so the cap is assumed to have come within an hour of \
                 that. If the send took longer, import it again, and say when it finished.",
                counted(self.capped_by_sending, "hold", "holds")
            ));
        }
        if let Some(ends) = self.first_end.filter(|ends| preview.last_leaves_at >= Some(*ends)) {
            lines.push(format!(
                "An offer ends at {}, before the last row would leave. Rows still waiting then expire.",
                presenter.local(ends)
            ));
        }
        if let Some(room) = preview.limit_room.filter(|room| *room < preview.eligible) {
            lines.push(format!(
                "The daily messaging limit has room for about {}; the rest wait for more.",
                count(room)
            ));
        }
        lines
    }

    fn about_people(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.second_holds > 0 {
            lines.push(format!(
                "{} for people already in this batch. One goes at a time, and one retry a day.",
                counted(self.second_holds, "hold is", "holds are")
            ));
        }
        if self.awaiting_copy > 0 {
            lines.push(format!(
                "The same message is still on its way for {}. Those rows leave only if it fails.",
                counted(self.awaiting_copy, "hold", "holds")
            ));
        }
        if self.possible_copy > 0 {
            lines.push(format!(
                "For {}, the same template was delivered under another campaign's name. If that was this offer too, \
                 import its report into this campaign first.",
                counted(self.possible_copy, "hold", "holds")
            ));
        }
        if self.retried_elsewhere > 0 {
            lines.push(format!(
                "Another system seems to be retrying {}. Meta penalises that; turn its auto-retry off.",
                counted(self.retried_elsewhere, "hold", "holds")
            ));
        }
        lines
    }
}

impl HoldRoute {
    fn warnings(self, presenter: &HoldPresenter<'_>, kind: AttemptKind) -> Vec<String> {
        let HoldPresenter { db, now, .. } = *presenter;
        let mut lines = Vec::new();
        if let Some(wait) = send_checks::any_route(db, self.number, kind, self.locality, now)
            && wait != Wait::QuietHours
        {
            lines.push(format!("Nothing leaves for now: {}.", wait.meaning()));
        }
        if let Some(brand) = db.policy().brand_named(db.sending_brand(self.number)) {
            lines.extend(wording::unheard_stops(brand));
        }
        if kind == AttemptKind::Resend {
            let problems = accounts::problems_behind(db, self.number, now);
            lines.extend(problems.into_iter().map(|problem| problem.what));
        } else if let Some(template) = self.template.and_then(|template| db.template(template, self.number)) {
            let name = &template.name;
            if !template.status.is_sendable() {
                lines.push(format!("{name} is {} at Meta; its rows wait until that ends.", template.status));
            } else if template.quality == Some(Quality::Red) {
                lines.push(format!("{name}'s quality is red, so Meta may soon pause it."));
            }
        }
        lines
    }
}
