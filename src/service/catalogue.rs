//! Keeps the templates and numbers in step with Meta, within its call quota.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::{sync::Notify, time::sleep};
use tracing::warn;

use super::core::{Core, now};
use crate::{
    domain::{
        account::Number,
        attempt::Kind,
        book::Book,
        catalogue::TemplateRef,
        clock::Reference,
        dispatch::Checked,
        fact::{Fact, ListedNumber},
        gate,
        hold::Lane,
        ids::Name,
        tables::{Numbers, Templates},
        template::Template,
        text::safe,
        time::Time,
    },
    whatsapp::graph::{Dated, GraphError, GraphErrorKind},
};

/// Meta allows 5,000 an hour to an account with a number, shared with the business's other tools.
const CALLS_AN_HOUR: usize = 2000;
/// Once half of those are used, a listing this recent will do for a retry.
const RECENT: Duration = Duration::from_secs(60);
const FULL_LISTING_EVERY: Duration = Duration::from_secs(15 * 60);
/// The least time between unprompted listings, and how often a template in review is asked after.
const SOONEST: Duration = Duration::from_secs(30);
const MOST_FOLLOWED: usize = 3;

/// When the latest listing of each account and name began, and what it gave.
type Listings = FxHashMap<(String, Option<String>), (Instant, Result<Vec<Template>, GraphError>)>;

/// How old a listing may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    /// Begun after it was asked for.
    Fresh,
    /// The same, unless calls are running short.
    Recent,
}

#[derive(Default)]
pub struct Catalogue {
    stale: Notify,
    calls: Mutex<FxHashMap<String, VecDeque<Instant>>>,
    /// Held from asking to recording, so that an older listing never lands after a newer one.
    listing: tokio::sync::Mutex<Listings>,
    /// When every account was last listed whole, and why the latest try failed.
    pub last: Mutex<(Option<Time>, Option<String>)>,
}

impl Catalogue {
    pub fn mark_stale(&self) {
        self.stale.notify_one();
    }

    fn is_running_short(&self, waba: &str) -> bool {
        self.calls.lock().get(waba).is_some_and(|calls| calls.len() > CALLS_AN_HOUR / 2)
    }

    fn may_call(&self, waba: &str) -> bool {
        let mut calls = self.calls.lock();
        let calls = calls.entry(waba.to_owned()).or_default();
        calls.retain(|at| at.elapsed() < Duration::from_secs(3600));
        let may = calls.len() < CALLS_AN_HOUR;
        calls.extend(may.then(Instant::now));
        may
    }
}

/// The configured accounts; with none configured, those that webhooks have shown to own a number.
pub fn accounts(core: &Core, book: &Book) -> Vec<String> {
    let configured = core.settings().config.meta.waba_ids.clone();
    if !configured.is_empty() {
        return configured;
    }
    let seen: BTreeSet<Name> = Number::owners(book).collect();
    seen.into_iter().map(|waba| book.text(waba)).collect()
}

/// The account that a number belongs to, or while that is unknown, every account.
pub fn accounts_of(core: &Core, book: &Book, number: Option<Name>) -> Vec<String> {
    number
        .and_then(|number| Number::account(book, number))
        .map_or_else(|| accounts(core, book), |waba| vec![book.text(waba)])
}

fn local(what: impl ToString) -> GraphError {
    GraphError { what: what.to_string(), code: None, kind: GraphErrorKind::Silent, date: None }
}

/// Takes Meta's clock from any answer.
fn heed<T>(core: &Core, answer: Result<Dated<T>, GraphError>) -> Result<T, GraphError> {
    if let Some(date) = answer.as_ref().map_or_else(|error| error.date, |answer| answer.date) {
        let reading = Some(Reference::new(date, core.ticks()));
        *core.live.metas_time.lock() = reading;
        *core.live.metas_last_time.lock() = reading;
    }
    answer.map(|answer| answer.value)
}

/// Lists an account's templates, or those of one name, and records what is news. Callers who ask
/// at about the same time share one listing.
pub async fn refresh(
    core: &Core,
    waba: &str,
    name: Option<&str>,
    age: Age,
) -> Result<Vec<Template>, GraphError> {
    let (asked, key) = (Instant::now(), (waba.to_owned(), name.map(str::to_owned)));
    let mut listings = core.catalogue.listing.lock().await;
    listings.retain(|_, (began, _)| began.elapsed() < RECENT);
    let thrifty = age == Age::Recent && core.catalogue.is_running_short(waba);
    if let Some((_, listed)) =
        listings.get(&key).filter(|(began, listed)| *began >= asked || (thrifty && listed.is_ok()))
    {
        return listed.clone();
    }
    let began = Instant::now();
    let listed = list(core, waba, name).await;
    listings.insert(key, (began, listed.clone()));
    listed
}

async fn list(core: &Core, waba: &str, name: Option<&str>) -> Result<Vec<Template>, GraphError> {
    let listed =
        heed(core, core.settings().graph.templates(waba, name, || core.catalogue.may_call(waba)).await)?;
    core.catch_up().await.map_err(local)?;
    if let Some(news) = core.read_stale(|book| news_in(book, waba, name, &listed)).map_err(local)? {
        core.append_and_apply(&news).await.map_err(local)?;
    }
    Ok(listed)
}

fn news_in(book: &Book, waba: &str, name: Option<&str>, listed: &[Template]) -> Option<Fact> {
    let account = Name::of(waba);
    let key = |template: &Template| TemplateRef::of(&template.name, &template.language);
    let is_news = |template: &&Template| {
        book.get::<Templates>(&(key(template), account)).is_none_or(|entry| entry.differs_from(template))
    };
    let templates: Vec<_> = listed.iter().filter(is_news).cloned().collect();
    let present: FxHashSet<_> = listed.iter().map(key).collect();
    let known =
        name.map_or_else(|| book.all::<Templates>(&()), |name| book.all::<Templates>(&Name::of(name)));
    let missing =
        known.iter().filter(|((template, owner), _)| *owner == account && !present.contains(template));
    let missing =
        missing.filter_map(|(_, entry)| entry.as_listed()).filter(|template| template.status != "DELETED");
    let gone: Vec<_> = missing.map(|template| (template.name.clone(), template.language.clone())).collect();
    (!templates.is_empty() || !gone.is_empty()).then(|| Fact::Listed {
        waba: waba.to_owned(),
        templates,
        gone,
    })
}

async fn refresh_numbers(core: &Core, waba: &str) -> Result<(), GraphError> {
    let numbers = heed(core, core.settings().graph.numbers(waba, || core.catalogue.may_call(waba)).await)?;
    let is_known = |book: &Book, listed: &ListedNumber| {
        let known = book.get::<Numbers>(&Name::of(&listed.id)).unwrap_or_default();
        (known.waba.map(|(_, waba)| waba), &known.display, &known.quality)
            == (Some(Name::of(waba)), &listed.display, &listed.quality)
            && listed.limit.is_none_or(|limit| limit == gate::daily_limit(book).unwrap_or(u64::MAX))
    };
    if !core.read_stale(|book| numbers.iter().all(|listed| is_known(book, listed))).map_err(local)? {
        core.append_and_apply(&Fact::Numbers { waba: waba.to_owned(), numbers }).await.map_err(local)?;
    }
    Ok(())
}

/// Lists every account whole. One that fails does not stop the others.
pub async fn refresh_all(core: &Core) -> Result<(), String> {
    core.catch_up().await.map_err(|fault| fault.to_string())?;
    let accounts = core.read_stale(|book| accounts(core, book)).map_err(|fault| fault.to_string())?;
    let mut failure = accounts.is_empty().then(|| "no account is known; set meta.waba_ids".to_owned());
    for waba in &accounts {
        if let Err(error) = refresh(core, waba, None, Age::Fresh).await {
            failure = Some(format!("account {waba}: {error}"));
        }
        // Numbers only add detail, and a relay may not list them.
        _ = refresh_numbers(core, waba).await;
    }
    let mut last = core.catalogue.last.lock();
    *last = (failure.is_none().then(now).or(last.0), failure.clone());
    failure.map_or(Ok(()), Err)
}

/// Asks Meta about a lane's template, which also gives Meta's time.
pub async fn check(core: &Core, lane: Lane) -> Checked {
    let names = |book: &Book| {
        (accounts_of(core, book, Some(lane.number)), book.text(lane.template.name), book.text(lane.number))
    };
    let Ok((accounts, name, number)) = core.read_stale(names) else { return Checked::Silent };
    let (mut failure, age) = (None, if lane.kind == Kind::Resend { Age::Fresh } else { Age::Recent });
    for waba in &accounts {
        failure = refresh(core, waba, Some(&name), age).await.err().or(failure);
    }
    if accounts.is_empty() {
        let answer = heed(core, core.settings().graph.get(&number, "", &[]).await);
        failure = Some(
            answer
                .err()
                .unwrap_or(GraphError { kind: GraphErrorKind::Lasting, ..local("no account is known") }),
        );
    }
    match failure {
        None => Checked::Listed,
        Some(error) if error.kind == GraphErrorKind::Lasting => Checked::Answered,
        Some(_) => Checked::Silent,
    }
}

pub async fn keep_in_step(core: Arc<Core>) {
    let job = async {
        loop {
            let listed =
                if core.settings().graph.has_credential() { refresh_all(&core).await } else { Ok(()) };
            if let Err(why) = &listed {
                warn!("could not list the templates: {}", safe(why));
            }
            let next = sleep(if listed.is_ok() { FULL_LISTING_EVERY } else { 2 * SOONEST });
            let stale = async {
                sleep(SOONEST).await;
                core.catalogue.stale.notified().await;
            };
            tokio::select! {
                () = next => {}
                () = stale => {}
                () = follow_reviews(&core) => {}
            }
        }
    };
    core.until_stopped(job).await;
}

/// A callback override carries no template webhooks, so a review's end may have to be asked for.
async fn follow_reviews(core: &Core) {
    loop {
        sleep(SOONEST).await;
        let in_review = core.read_stale(|book| {
            let entries = book
                .all::<Templates>(&())
                .into_iter()
                .filter(|(_, entry)| entry.current("", "").status == "PENDING");
            entries
                .take(MOST_FOLLOWED)
                .map(|((template, waba), _)| (book.text(waba), book.text(template.name)))
                .collect::<Vec<_>>()
        });
        for (waba, name) in in_review.unwrap_or_default() {
            _ = refresh(core, &waba, Some(&name), Age::Recent).await;
        }
    }
}
