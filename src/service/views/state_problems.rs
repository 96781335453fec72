//! The problems that the state records: halts, brakes, waits and changed templates.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    domain::{
        db::{
            Db,
            tables::{Batches, Campaigns, Recategorised, Templates},
        },
        records::{Campaign, Counter, HaltCause, Lane, PauseRecord, PauseTarget, Wait},
        rules::{
            daily_limit, halts,
            outlook::{BatchOutlook, Outlook},
        },
        types::{Category, DAY, Time},
    },
    protocol::problem::{
        Problem, ProblemKind,
        ProblemSeverity::{Danger, Warning},
    },
    text::{count, counted},
    wording::{Explained, halt_advice, what_lifts},
};

/// How long a change of category stays a problem.
const RECATEGORISED_RECENT: i64 = 3 * DAY;

/// For how many days a send after its campaign's end stays a problem.
const SENT_AFTER_END_DAYS: i64 = 3;

/// Returns whatever stops or delays approved holds.
pub fn of_sending(db: &Db, batches: &[BatchOutlook], now: Time) -> Vec<Problem> {
    let mut problems = [of_halts(db), of_stopped_templates(db, batches), of_waits(db, now)].concat();
    problems.extend(batches.iter().flat_map(|batch| of_batch(db, batch)));
    let numbers: BTreeSet<_> =
        batches.iter().flat_map(|batch| &batch.lanes).map(|(lane, _)| Some(lane.number)).collect();
    if let Some(number) = numbers.into_iter().find(|number| daily_limit::room(db, *number, now) == Some(0)) {
        let limit = count(daily_limit::limit(db, number).unwrap_or_default());
        let what = format!("The daily limit of {limit} people is used, apart from its reserve.");
        let cure = "Approved rows leave as room frees up.";
        problems.push(Problem::new(ProblemKind::DailyLimit, Warning, what, cure));
    }
    problems
}

fn of_halts(db: &Db) -> Vec<Problem> {
    let mut problems = Vec::new();
    for halt in db.controls().halts {
        let cure = match halt.cause {
            HaltCause::Code(code) => halt_advice(code),
            HaltCause::MissedWebhooks(_) => {
                "Look for stop requests in the provider's inbox, record them with `holdover consent stop`, \
                 then run `holdover resume`."
            }
            HaltCause::Damage(_) => {
                "Opt-outs may be missing. Run `holdover verify`, check the disk, then `holdover resume`."
            }
        };
        // A bare `resume` would lift the other accounts' halts too.
        let brand = halts::brand_of(db, halt.scope).filter(|_| !db.policy().brands.is_empty());
        let account = brand.map(|brand| db.policy().brand_name(brand).to_owned());
        let cure = match &account {
            Some(name) => cure.replace("`holdover resume`", &format!("`holdover resume --account {name}`")),
            None => cure.to_owned(),
        };
        let why = halt.cause;
        let scope = halts::describe(db, halt.scope);
        let what = format!("Halted {scope}: {why}.");
        problems
            .push(Problem { account, ..Problem::new(ProblemKind::Halted, Danger, what, cure).about(scope) });
    }
    problems
}

fn of_batch(db: &Db, outlook: &BatchOutlook) -> Vec<Problem> {
    let id = outlook.batch;
    let Some(batch) = db.get::<Batches>(&id) else { return Vec::new() };
    let mut problems = Vec::new();
    if let Some(pause) = &batch.paused {
        problems.push(paused(db, &PauseTarget::Batch(id), pause, &format!("--batch {id}")));
    }
    if let Some(why) = &batch.braked {
        let what = format!("Batch {id} stopped itself: {why}.");
        let cure = format!(
            "Try again with `holdover resume --batch {id}`, or take the rest back with `holdover cancel --batch {id}`."
        );
        problems.push(Problem::new(ProblemKind::Braked, Danger, what, cure).about(id));
    }
    if let Some(since) = outlook.stalled_since {
        let wait = outlook.outlook.reason();
        let what = format!(
            "Batch {id} has sent nothing since {}: {}.",
            since.local(&db.policy().timezone.0),
            wait.meaning()
        );
        let cure = match what_lifts(wait, id) {
            Some(lift) => format!("It waits for {lift}."),
            None => "Check the network, and Meta's status page.".to_owned(),
        };
        problems.push(Problem::new(ProblemKind::BatchStalled, Warning, what, cure).about(id));
    }
    problems
}

fn paused(db: &Db, target: &PauseTarget, PauseRecord { why, since }: &PauseRecord, flag: &str) -> Problem {
    let what = format!("Sending is paused for {target} ({why}, {}).", since.local(&db.policy().timezone.0));
    Problem::new(
        ProblemKind::Paused,
        Warning,
        what,
        format!("`holdover resume {flag} --pause-only` restarts it."),
    )
    .about(target)
}

/// Returns the templates that Meta does not allow now, and that approved rows wait for.
fn of_stopped_templates(db: &Db, batches: &[BatchOutlook]) -> Vec<Problem> {
    let lanes = batches.iter().flat_map(|batch| &batch.lanes);
    let stopped = lanes.filter(|(_, outlook)| *outlook == Outlook::Stopped(Wait::TemplateUnavailable));
    let by_template: BTreeMap<_, _> = stopped.map(|(lane, _)| (lane.template, lane)).collect();
    let problem = |lane: &Lane| {
        let name = format!("{} ({})", db.text(lane.template.name), db.text(lane.template.language));
        let standing = match db.template(lane.template, Some(lane.number)) {
            Some(template) if !template.status.is_sendable() => template.status.to_string(),
            _ => "not fit to send as utility".to_owned(),
        };
        let what = format!("Template {name} is {standing} at Meta, so its approved rows wait.");
        let cure =
            format!("Wait for Meta to allow it again, or run `holdover cancel --batch {}`.", lane.batch);
        Problem::new(ProblemKind::TemplatePaused, Danger, what, cure).about(name)
    };
    by_template.into_values().map(problem).collect()
}

fn of_waits(db: &Db, now: Time) -> Vec<Problem> {
    let controls = db.controls();
    let local = |at: Time| at.local(&db.policy().timezone.0);
    let mut problems = Vec::new();
    if let Some(PauseRecord { why, since }) = &controls.paused {
        let what = format!("Sending is paused ({why}, {}).", local(*since));
        problems.push(Problem::new(
            ProblemKind::Paused,
            Warning,
            what,
            "`holdover resume --pause-only` restarts it.",
        ));
    }
    if let Some(since) = controls.feed_down_since {
        let what = format!(
            "Every webhook since {} was refused for its signature, so nothing is sent.",
            local(since)
        );
        let cure = "Put the right app secret in webhook.app_secret, and run `holdover reload`.";
        problems.push(Problem::new(ProblemKind::FeedDown, Danger, what, cure));
    }
    if now < controls.redeliveries_until {
        let until = local(controls.redeliveries_until);
        let what = format!("After an outage, sending waits until {until} for opt-outs still queued at Meta.");
        let cure = "It carries on by itself; `holdover resume --skip-wait` ends the wait.";
        problems.push(Problem::new(ProblemKind::Redeliveries, Warning, what, cure));
    }
    if now < controls.no_retry_before {
        let until = local(controls.no_retry_before);
        let what = format!("Records are missing, so no retry leaves before {until}.");
        let cure = "Suppress anyone who opted out in the time that is missing.";
        problems.push(Problem::new(ProblemKind::Restored, Warning, what, cure));
    }
    problems
}

/// Returns the templates that Meta has lately moved out of utility, or is about to.
pub fn of_templates(db: &Db, now: Time) -> Vec<Problem> {
    let mut problems = Vec::new();
    for ((key, waba), ()) in db.all::<Recategorised>(&()) {
        let Some(entry) = db.get::<Templates>(&(key, waba)) else { continue };
        let template = entry.current(&db.text(key.name), &db.text(key.language));
        let subject = format!("{} ({})", template.name, template.language);
        let is_recent = entry.left_utility_at.is_some_and(|at| now - at < RECATEGORISED_RECENT);
        let what = match template.pending_category {
            Some(pending) => format!("Meta is about to move {subject} to {pending}."),
            None if is_recent && template.category != Category::Utility => {
                format!("Meta moved {subject} to {}.", template.category)
            }
            None => continue,
        };
        let cure = "`holdover templates audit` gives the remedy.";
        problems.push(Problem::new(ProblemKind::TemplateRecategorised, Warning, what, cure).about(subject));
    }
    problems
}

/// Returns the campaigns that are paused, and those that were lately sent after their end, so that their holds
/// are born expired.
pub fn of_campaigns(db: &Db, now: Time) -> Vec<Problem> {
    let days = (0..=SENT_AFTER_END_DAYS).map(|back| now.floor(DAY) - back * DAY);
    let mut problems = Vec::new();
    let has_an_end = |campaign: &Campaign| campaign.ends_at.is_some() || !campaign.parts.is_empty();
    for (id, campaign) in db.all::<Campaigns>(&()).into_iter().filter(|(_, campaign)| has_an_end(campaign)) {
        for (part, pause) in campaign.parts.iter().filter_map(|part| Some((part, part.paused.as_ref()?))) {
            let name = db.text(part.reported_as);
            let problem =
                paused(db, &PauseTarget::Campaign(name.clone()), pause, &format!("--campaign {name}"));
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        let sent: u64 = days.clone().map(|day| db.count(Counter::SentAfterEnd(id, day))).sum();
        if sent == 0 {
            continue;
        }
        let name = db.text(id);
        let messages = counted(sent, "message", "messages");
        let when = campaign
            .ends_at
            .map(|at| format!(" ({})", at.local(&db.policy().timezone.0)))
            .unwrap_or_default();
        let what =
            format!("{messages} of {name} went out after its offer's end{when}. A cap on one gets no retry.");
        let cure = "If this is a new offer, give its end with `holdover campaign set`, or `expires_at` with each send.";
        problems.push(Problem::new(ProblemKind::SentAfterEnd, Warning, what, cure).about(name));
    }
    problems
}
