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

use super::{
    blocking::Blocking,
    clock::{ClockCheck, now},
    journal_writer::JournalWriter,
    settings::CurrentSettings,
    shutdown::Shutdown,
    state_access::StateReader,
};
use crate::{
    domain::{
        db::{
            Db,
            tables::{Numbers, Templates},
        },
        records::{
            AttemptKind, Fact, Lane, ListedNumber, Template, TemplateName, TemplateRef, TemplateStatus,
        },
        rules::{daily_limit, planner::Checked},
        types::{NumberId, TemplateId, Time, WabaId},
    },
    text::safe,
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

/// The latest listing of an account's templates, or of those with one name.
struct CachedListing {
    began: Instant,
    result: Result<Vec<Template>, GraphError>,
}

/// The key is the account, and the name if only one was listed.
type Listings = FxHashMap<(String, Option<String>), CachedListing>;

/// How listing every account has gone.
#[derive(Clone, Default)]
pub struct FullListing {
    pub succeeded_at: Option<Time>,
    /// Why the latest try failed.
    pub failure: Option<String>,
}

/// How old a listing may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    /// Begun after it was asked for.
    Fresh,
    /// The same, unless calls are running short.
    Recent,
}

/// Asks Meta about templates and numbers, and records in the journal whatever has changed.
#[derive(Clone)]
pub struct Catalogue {
    journal: JournalWriter,
    state: StateReader,
    settings: CurrentSettings,
    clock: ClockCheck,
    stale: Arc<Notify>,
    /// A sliding window of the last hour's calls, for each account.
    calls: Arc<Mutex<FxHashMap<String, VecDeque<Instant>>>>,
    /// It is held from asking to recording, so that an older listing never lands after a newer one.
    listings: Arc<tokio::sync::Mutex<Listings>>,
    full_listing: Arc<Mutex<FullListing>>,
}

impl Blocking<Catalogue> {
    /// See [`Catalogue::refresh`].
    pub fn refresh(&self, waba: &str, name: Option<&str>, age: Age) -> Result<Vec<Template>, GraphError> {
        self.wait(async |catalogue| catalogue.refresh(waba, name, age).await)
    }

    /// Submits a template for Meta's review, and returns it as Meta took it.
    pub fn submit(&self, waba: &str, submission: serde_json::Value) -> Result<Template, GraphError> {
        self.wait(async |catalogue| catalogue.settings.get().graph.submit(waba, submission).await)
    }
}

impl Catalogue {
    pub fn new(
        journal: JournalWriter,
        state: StateReader,
        settings: CurrentSettings,
        clock: ClockCheck,
    ) -> Self {
        Self {
            journal,
            state,
            settings,
            clock,
            stale: Arc::default(),
            calls: Arc::default(),
            listings: Arc::default(),
            full_listing: Arc::default(),
        }
    }

    /// Brings the next full listing forward.
    pub fn mark_stale(&self) {
        self.stale.notify_one();
    }

    pub fn full_listing(&self) -> FullListing {
        self.full_listing.lock().clone()
    }

    fn is_running_short(&self, waba: &str) -> bool {
        self.calls.lock().get(waba).is_some_and(|calls| calls.len() > CALLS_AN_HOUR / 2)
    }

    fn may_call(&self, waba: &str) -> bool {
        let mut calls = self.calls.lock();
        let calls = calls.entry(waba.to_owned()).or_default();
        calls.retain(|at| at.elapsed() < Duration::from_secs(3600));
        if calls.len() >= CALLS_AN_HOUR {
            return false;
        }
        calls.push_back(Instant::now());
        true
    }

    /// The configured accounts; with none configured, those that webhooks have shown to own a number.
    pub fn accounts(&self, db: &Db) -> Vec<String> {
        let configured = self.settings.get().config.meta.waba_ids.clone();
        if !configured.is_empty() {
            return configured;
        }
        let seen: BTreeSet<WabaId> = db.wabas_with_numbers().collect();
        seen.into_iter().map(|waba| db.text(waba)).collect()
    }

    /// The account that a number belongs to, or while that is unknown, every account.
    pub fn accounts_of(&self, db: &Db, number: Option<NumberId>) -> Vec<String> {
        number
            .and_then(|number| db.waba_of(number))
            .map_or_else(|| self.accounts(db), |waba| vec![db.text(waba)])
    }

    /// Takes Meta's clock from any answer.
    fn read_date<T>(&self, answer: Result<Dated<T>, GraphError>) -> Result<T, GraphError> {
        if let Some(date) = answer.as_ref().map_or_else(|error| error.date, |answer| answer.date) {
            self.clock.set_metas_time(date);
        }
        answer.map(|answer| answer.value)
    }

    /// Lists an account's templates, or those of one name, and records what is news. Callers who ask
    /// at about the same time share one listing.
    pub async fn refresh(
        &self,
        waba: &str,
        name: Option<&str>,
        age: Age,
    ) -> Result<Vec<Template>, GraphError> {
        let asked = Instant::now();
        let key = (waba.to_owned(), name.map(str::to_owned));
        let mut listings = self.listings.lock().await;
        listings.retain(|_, listing| listing.began.elapsed() < RECENT);
        let saves_calls = age == Age::Recent && self.is_running_short(waba);
        if let Some(listing) = listings.get(&key)
            && (listing.began >= asked || (saves_calls && listing.result.is_ok()))
        {
            return listing.result.clone();
        }
        let began = Instant::now();
        let result = self.list(waba, name).await;
        listings.insert(key, CachedListing { began, result: result.clone() });
        result
    }

    async fn list(&self, waba: &str, name: Option<&str>) -> Result<Vec<Template>, GraphError> {
        let listed =
            self.read_date(self.settings.get().graph.templates(waba, name, || self.may_call(waba)).await)?;
        self.state.catch_up().await.map_err(local_error)?;
        if let Some(news) =
            self.state.read_stale(|db| news_in(db, waba, name, &listed)).map_err(local_error)?
        {
            self.journal.append_and_apply(&news).await.map_err(local_error)?;
        }
        Ok(listed)
    }

    async fn refresh_numbers(&self, waba: &str) -> Result<(), GraphError> {
        let numbers =
            self.read_date(self.settings.get().graph.numbers(waba, || self.may_call(waba)).await)?;
        let is_known = |db: &Db, listed: &ListedNumber| {
            let known = db.get::<Numbers>(&NumberId::of(&listed.id)).unwrap_or_default();
            (known.waba(), &known.display, &known.quality)
                == (Some(WabaId::of(waba)), &listed.display, &listed.quality)
                && listed.limit.is_none_or(|limit| limit == daily_limit::limit(db).unwrap_or(u64::MAX))
        };
        if !self
            .state
            .read_stale(|db| numbers.iter().all(|listed| is_known(db, listed)))
            .map_err(local_error)?
        {
            self.journal
                .append_and_apply(&Fact::Numbers { waba: waba.to_owned(), numbers })
                .await
                .map_err(local_error)?;
        }
        Ok(())
    }

    /// Lists every account whole. One that fails does not stop the others.
    pub async fn refresh_all(&self) -> Result<(), String> {
        self.state.catch_up().await.map_err(|fault| fault.to_string())?;
        let accounts = self.state.read_stale(|db| self.accounts(db)).map_err(|fault| fault.to_string())?;
        let mut failure = accounts.is_empty().then(|| "no account is known; set meta.waba_ids".to_owned());
        for waba in &accounts {
            if let Err(error) = self.refresh(waba, None, Age::Fresh).await {
                failure = Some(format!("account {waba}: {error}"));
            }
            // Numbers only add detail, and a relay may not list them.
            _ = self.refresh_numbers(waba).await;
        }
        let mut full_listing = self.full_listing.lock();
        if failure.is_none() {
            full_listing.succeeded_at = Some(now());
        }
        full_listing.failure.clone_from(&failure);
        failure.map_or(Ok(()), Err)
    }

    /// Asks Meta about a lane's template, which also gives Meta's time.
    pub async fn check(&self, lane: Lane) -> Checked {
        let names = |db: &Db| {
            (self.accounts_of(db, Some(lane.number)), db.text(lane.template.name), db.text(lane.number))
        };
        let Ok((accounts, name, number)) = self.state.read_stale(names) else { return Checked::Silent };
        let (mut failure, age) =
            (None, if lane.kind == AttemptKind::Resend { Age::Fresh } else { Age::Recent });
        for waba in &accounts {
            failure = self.refresh(waba, Some(&name), age).await.err().or(failure);
        }
        if accounts.is_empty() {
            let answer = self.read_date(self.settings.get().graph.get(&number, "", &[]).await);
            failure = Some(answer.err().unwrap_or(GraphError {
                kind: GraphErrorKind::Lasting,
                ..local_error("no account is known")
            }));
        }
        match failure {
            None => Checked::Listed,
            Some(error) if error.kind == GraphErrorKind::Lasting => Checked::Answered,
            Some(_) => Checked::Silent,
        }
    }

    /// Lists every account regularly, and sooner once something is stale, until the service stops.
    pub async fn keep_in_step(self, shutdown: Shutdown) {
        shutdown.run_until(self.list_regularly()).await;
    }

    async fn list_regularly(&self) {
        loop {
            let listed =
                if self.settings.get().graph.has_credential() { self.refresh_all().await } else { Ok(()) };
            if let Err(why) = &listed {
                warn!("could not list the templates: {}", safe(why));
            }
            let next = sleep(if listed.is_ok() { FULL_LISTING_EVERY } else { 2 * SOONEST });
            let stale = async {
                sleep(SOONEST).await;
                self.stale.notified().await;
            };
            tokio::select! {
                () = next => {}
                () = stale => {}
                () = self.follow_reviews() => {}
            }
        }
    }

    /// A callback override carries no template webhooks, so a review's end may have to be asked for.
    async fn follow_reviews(&self) {
        loop {
            sleep(SOONEST).await;
            let in_review = self.state.read_stale(|db| {
                let entries = db
                    .all::<Templates>(&())
                    .into_iter()
                    .filter(|(_, entry)| entry.current("", "").status == TemplateStatus::Pending);
                entries
                    .take(MOST_FOLLOWED)
                    .map(|((template, waba), _)| (db.text(waba), db.text(template.name)))
                    .collect::<Vec<_>>()
            });
            for (waba, name) in in_review.unwrap_or_default() {
                _ = self.refresh(&waba, Some(&name), Age::Recent).await;
            }
        }
    }
}

fn local_error(what: impl ToString) -> GraphError {
    GraphError { what: what.to_string(), code: None, kind: GraphErrorKind::Silent, date: None }
}

fn news_in(db: &Db, waba: &str, name: Option<&str>, listed: &[Template]) -> Option<Fact> {
    let account = WabaId::of(waba);
    let key = |template: &Template| TemplateRef::of(&template.name, &template.language);
    let is_news = |template: &&Template| {
        db.get::<Templates>(&(key(template), account)).is_none_or(|entry| entry.differs_from(template))
    };
    let templates: Vec<_> = listed.iter().filter(is_news).cloned().collect();
    let present: FxHashSet<_> = listed.iter().map(key).collect();
    let known =
        name.map_or_else(|| db.all::<Templates>(&()), |name| db.all::<Templates>(&TemplateId::of(name)));
    let missing =
        known.iter().filter(|((template, owner), _)| *owner == account && !present.contains(template));
    let missing = missing
        .filter_map(|(_, entry)| entry.as_listed())
        .filter(|template| template.status != TemplateStatus::Deleted);
    let gone: Vec<_> = missing
        .map(|template| TemplateName { name: template.name.clone(), language: template.language.clone() })
        .collect();
    (!templates.is_empty() || !gone.is_empty()).then(|| Fact::Listed {
        waba: waba.to_owned(),
        templates,
        gone,
    })
}
