//! How each account stands with Meta.

use std::collections::BTreeSet;

use crate::{
    domain::{
        db::{
            Db,
            tables::{Accounts, Numbers},
        },
        records::{Account, Quality, Restriction},
        rules::daily_limit,
        types::{DAY, NumberId, Time, WabaId},
    },
    protocol::{
        problem::{
            Problem, ProblemKind,
            ProblemSeverity::{Danger, Note, Warning},
        },
        status::{AccountList, AccountRow, AccountStanding, NumberRow},
    },
    service::live_status::LiveStatus,
};

/// After this long, Meta's warning is only a note.
const WARNING_RECENT: i64 = 30 * DAY;

/// One restriction or warning on an account.
pub struct AccountProblem {
    pub standing: AccountStanding,
    pub problem: Problem,
}

/// Lists the `configured` accounts, and every other that a webhook has told of.
pub fn list(db: &Db, configured: Vec<String>, live: &LiveStatus, now: Time) -> AccountList {
    let with_notices = db.all::<Accounts>(&()).into_iter().map(|(waba, _)| waba);
    let heard_of = with_notices.chain(db.wabas_with_numbers()).map(|waba| db.text(waba));
    let ids: BTreeSet<String> = heard_of.chain(configured).collect();
    let mut accounts: Vec<AccountRow> = ids.into_iter().map(|id| row(db, id, now)).collect();
    for AccountProblem { problem, .. } in unreadable(live) {
        if let Some(account) = accounts.iter_mut().find(|account| account.waba_id == problem.subject) {
            account.standing.push(problem);
        }
    }
    AccountList {
        accounts,
        daily_limit: daily_limit::limit(db, None),
        reached_last_24h: daily_limit::reached_last_24h(db, None, now),
    }
}

fn row(db: &Db, waba_id: String, now: Time) -> AccountRow {
    let waba = WabaId::of(&waba_id);
    let account = db.get::<Accounts>(&waba).unwrap_or_default();
    let numbers = db.all::<Numbers>(&()).into_iter().filter(|(_, number)| number.waba() == Some(waba));
    let numbers = numbers.map(|(id, number)| NumberRow {
        id: db.text(id),
        display: number.display,
        quality: number.quality.as_ref().map(Quality::to_string),
    });
    let policy = db.policy();
    let any_number =
        db.all::<Numbers>(&()).into_iter().find(|(_, it)| it.waba() == Some(waba)).map(|(id, _)| id);
    AccountRow {
        waba_id,
        account: policy.brand_name(policy.brand_of(waba)).to_owned(),
        daily_limit: any_number.and_then(|number| daily_limit::limit(db, Some(number))),
        standing: problems_of(db, waba, &account, now).into_iter().map(|found| found.problem).collect(),
        numbers: numbers.collect(),
        alerts: account.alerts.into_iter().rev().map(|alert| (alert.at, alert.text)).collect(),
    }
}

/// Returns the problems of the accounts that Holdover sends from, without mere notes. One app's
/// webhooks may tell of other accounts too.
pub fn problems_of_ours(db: &Db, configured: &[String], now: Time) -> Vec<AccountProblem> {
    let ours: Vec<WabaId> =
        configured.iter().map(|waba| WabaId::of(waba)).chain(db.wabas_with_numbers()).collect();
    let mut problems = Vec::new();
    for (waba, account) in db.all::<Accounts>(&()) {
        if ours.is_empty() || ours.contains(&waba) {
            problems.extend(problems_of(db, waba, &account, now));
        }
    }
    problems.retain(|found| found.problem.severity != Note);
    problems
}

/// Returns the accounts that Meta does not let the token read.
pub fn unreadable(live: &LiveStatus) -> Vec<AccountProblem> {
    let problem = |(id, why): (String, String)| {
        let what = format!(
            "The token cannot read account {id}, so its templates go unchecked. {}.",
            why.trim_end_matches('.')
        );
        let cure = "Check the token and its permissions. `holdover doctor` says more.";
        let problem = Problem::new(ProblemKind::AccountUnreadable, Warning, what, cure).about(id);
        AccountProblem { standing: AccountStanding::Unreadable, problem }
    };
    live.unreadable_accounts().into_iter().map(problem).collect()
}

/// Returns the worst standing among these. A restriction is worse than a warning of the same severity.
pub fn worst_standing(problems: &[AccountProblem]) -> AccountStanding {
    let rank = |found: &&AccountProblem| {
        (found.problem.severity, !matches!(found.standing, AccountStanding::Restricted(_)))
    };
    problems.iter().min_by_key(rank).map(|worst| worst.standing.clone()).unwrap_or_default()
}

/// Returns the problems of the account behind a number.
pub fn problems_behind(db: &Db, number: Option<NumberId>, now: Time) -> Vec<Problem> {
    let accounts = db.accounts_behind(number);
    let problems = accounts.iter().flat_map(|(waba, account)| problems_of(db, *waba, account, now));
    problems.map(|found| found.problem).collect()
}

/// Returns one account's problems, worst first.
fn problems_of(db: &Db, waba: WabaId, account: &Account, now: Time) -> Vec<AccountProblem> {
    let id = db.text(waba);
    let mut problems = Vec::new();
    let mut add = |standing: AccountStanding, problem: Problem| {
        let problem = problem.about(format!("{id} {standing}"));
        problems.push(AccountProblem { standing, problem });
    };
    for (restriction, until) in account.restrictions(now) {
        add(AccountStanding::Restricted(restriction), restricted(db, &id, restriction, until, now));
    }
    if let Some(at) = account.warned_at {
        add(AccountStanding::UtilityWarning, warned(db, &id, at, now));
    }
    problems.sort_by_key(|found| found.problem.severity);
    problems
}

fn restricted(db: &Db, id: &str, restriction: Restriction, until: Option<Time>, now: Time) -> Problem {
    let zone = &db.policy().timezone.0;
    let ends = match until {
        Some(until) if until > now => format!(" until at least {}", until.local(zone)),
        Some(until) => format!(", though probably not since {}", until.local(zone)),
        None => String::new(),
    };
    let code = if restriction == Restriction::Miscategorised { " (131064)" } else { "" };
    let what = format!("Account {id}: {}{code}{ends}.", restriction.name());
    let cure = cure_for(restriction, until.is_some_and(|until| until > now));
    if restriction.stops_everything() {
        Problem::new(ProblemKind::AccountRestricted, Danger, format!("{what} Nothing is sent."), cure)
    } else {
        Problem::new(
            ProblemKind::UtilityRestricted,
            Warning,
            format!("{what} Holdover sends no utility message; retries go on."),
            cure,
        )
    }
}

fn cure_for(restriction: Restriction, ends_by_itself: bool) -> &'static str {
    match restriction {
        Restriction::Disabled => "Appeal in WhatsApp Manager.",
        Restriction::Messaging if ends_by_itself => "See WhatsApp Manager. Sending carries on when it ends.",
        Restriction::Messaging | Restriction::Offboarded => {
            "See WhatsApp Manager; once it is over, run `holdover resume`."
        }
        Restriction::UtilityRateLimit | Restriction::UtilitySuspension | Restriction::Miscategorised => {
            if ends_by_itself {
                "Run `holdover templates audit`, and fix what it lists."
            } else {
                "Run `holdover templates audit`. Once WhatsApp Manager shows it lifted, \
                 run `holdover resume --utility`."
            }
        }
    }
}

fn warned(db: &Db, id: &str, at: Time, now: Time) -> Problem {
    let when = at.local(&db.policy().timezone.0);
    let what = format!(
        "Account {id}: warned on {when} for sending marketing as utility. Categories now change without notice."
    );
    let severity = if now - at < WARNING_RECENT { Warning } else { Note };
    let cure = "Run `holdover templates audit` before Meta restricts the account.";
    Problem::new(ProblemKind::UtilityWarning, severity, what, cure)
}
