//! Keeps the templates and numbers in step with Meta, within its call quota.

mod changes;
mod quota;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::{sync::Notify, time::sleep};
use tracing::warn;

use self::quota::{CallQuota, Purpose};
use crate::{
    domain::{
        db::{Db, tables::Templates},
        records::{FIRST_BRAND, Fact, Lane, Template, TemplateStatus},
        rules::planner::Checked,
        types::{BrandId, NumberId, TemplateId, Time, WabaId},
    },
    providers::TemplateQuery,
    service::{
        blocking::Blocking, clock::now, journal_writer::JournalWriter, live_status::LiveStatus,
        settings::CurrentSettings, shutdown::Shutdown, state_access::StateReader,
    },
    text::safe,
    whatsapp::graph::{GraphError, GraphErrorKind},
};

/// Once the hour's calls are running short, a listing this recent will do.
const RECENT: Duration = Duration::from_secs(60);
const FULL_LISTING_EVERY: Duration = Duration::from_secs(15 * 60);
/// The least time between unprompted listings, and how often a template in review is asked after.
const SOONEST: Duration = Duration::from_secs(30);
const LISTED_WITHIN: Duration = Duration::from_secs(3);
const MOST_FOLLOWED: usize = 3;
/// With more templates than this, one listing of them all costs less than one for each.
const MOST_BY_NAME: usize = 4;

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

/// Asks Meta about templates and numbers, and records in the journal whatever has changed.
#[derive(Clone)]
pub struct Catalogue {
    journal: JournalWriter,
    state: StateReader,
    settings: CurrentSettings,
    live: LiveStatus,
    stale: Arc<Notify>,
    reloaded: Arc<Notify>,
    quota: CallQuota,
    /// It is held from asking to recording, so that an older listing never lands after a newer one.
    listings: Arc<tokio::sync::Mutex<Listings>>,
    full_listing: Arc<Mutex<FullListing>>,
}

impl Blocking<Catalogue> {
    /// See [`Catalogue::refresh`].
    pub fn refresh(&self, waba: &str, name: Option<&str>) -> Result<Vec<Template>, GraphError> {
        self.wait(async |catalogue| catalogue.refresh(waba, name).await)
    }

    /// Uploads the sample of a template's header, and returns its handle.
    pub fn upload(&self, waba: &str, media_type: &str, bytes: Vec<u8>) -> Result<String, GraphError> {
        self.wait(async |catalogue| {
            catalogue.settings.get().connections.graph_of(waba)?.upload(media_type, bytes).await
        })
    }

    /// Submits a template for Meta's review, and returns it as Meta took it.
    pub fn submit(&self, waba: &str, submission: serde_json::Value) -> Result<Template, GraphError> {
        self.wait(async |catalogue| {
            catalogue.settings.get().connections.graph_of(waba)?.submit(waba, submission).await
        })
    }
}

impl Catalogue {
    pub fn new(
        journal: JournalWriter,
        state: StateReader,
        settings: CurrentSettings,
        live: LiveStatus,
    ) -> Self {
        Self {
            journal,
            state,
            settings,
            live,
            stale: Arc::default(),
            reloaded: Arc::default(),
            quota: CallQuota::default(),
            listings: Arc::default(),
            full_listing: Arc::default(),
        }
    }

    /// Brings the next full listing forward.
    pub fn mark_stale(&self) {
        self.stale.notify_one();
    }

    /// Lists everything at once, since the token may be another.
    pub fn note_reload(&self) {
        self.reloaded.notify_one();
    }

    pub fn full_listing(&self) -> FullListing {
        self.full_listing.lock().clone()
    }

    /// Returns the configured WABAs. Where `[meta]` lists none, it has those that webhooks have shown to own a number.
    pub fn accounts(&self, db: &Db) -> Vec<String> {
        let config = &self.settings.get().config;
        let mut wabas = config.waba_ids();
        if config.accounts[0].waba_ids.is_empty() {
            let is_firsts = |waba: &WabaId| config.policy.brand_of(*waba) == BrandId::of(FIRST_BRAND);
            let seen: BTreeSet<WabaId> = db.wabas_with_numbers().filter(is_firsts).collect();
            wabas.extend(seen.into_iter().map(|waba| db.text(waba)));
        }
        wabas
    }

    /// Returns the account that a number belongs to, or while that is unknown, every account.
    pub fn accounts_of(&self, db: &Db, number: Option<NumberId>) -> Vec<String> {
        match number.and_then(|number| db.waba_of(number)) {
            Some(waba) => vec![db.text(waba)],
            None => self.accounts(db),
        }
    }

    /// Lists an account's templates, or those of one name, and records what has changed.
    pub async fn refresh(&self, waba: &str, name: Option<&str>) -> Result<Vec<Template>, GraphError> {
        self.refresh_for(Purpose::Other, waba, name).await
    }

    /// Does the same for several names, in as few calls as will do.
    pub async fn refresh_names(&self, waba: &str, names: &[String]) -> Result<(), GraphError> {
        self.refresh_names_for(Purpose::Other, waba, names).await
    }

    async fn refresh_names_for(
        &self,
        purpose: Purpose,
        waba: &str,
        names: &[String],
    ) -> Result<(), GraphError> {
        if names.len() > MOST_BY_NAME {
            return self.refresh_for(purpose, waba, None).await.map(drop);
        }
        for name in names {
            self.refresh_for(purpose, waba, Some(name)).await?;
        }
        Ok(())
    }

    /// Callers who ask at about the same time share one listing. Once calls are running short, one listing
    /// of the whole account serves everyone for a minute.
    async fn refresh_for(
        &self,
        purpose: Purpose,
        waba: &str,
        name: Option<&str>,
    ) -> Result<Vec<Template>, GraphError> {
        let asked = Instant::now();
        let mut listings = self.listings.lock().await;
        listings.retain(|_, listing| listing.began.elapsed() < RECENT);
        let saves_calls = self.quota.is_running_short(waba);
        let listed_name = name.filter(|_| !saves_calls);
        let key = (waba.to_owned(), listed_name.map(str::to_owned));
        let will_do =
            |listing: &CachedListing| listing.result.is_ok() && (listing.began >= asked || saves_calls);
        let has_just_failed = |listing: &CachedListing| listing.began >= asked && purpose == Purpose::Other;
        if !listings.get(&key).is_some_and(|listing| will_do(listing) || has_just_failed(listing)) {
            let began = Instant::now();
            let result = self.list(purpose, waba, listed_name).await;
            listings.insert(key.clone(), CachedListing { began, result });
        }
        let listed = listings[&key].result.as_ref().map_err(GraphError::clone)?;
        Ok(listed
            .iter()
            .filter(|template| name.is_none_or(|name| template.name.contains(name)))
            .cloned()
            .collect())
    }

    async fn list(
        &self,
        purpose: Purpose,
        waba: &str,
        name: Option<&str>,
    ) -> Result<Vec<Template>, GraphError> {
        let settings = self.settings.get();
        let api = settings.connections.for_waba(waba).ok_or_else(GraphError::no_token)?;
        let answer = api
            .templates(TemplateQuery { waba, name, may_call: &|| self.quota.try_call(waba, purpose) })
            .await;
        let listed = self.journal.clock().read_date(answer)?;
        self.state.catch_up().await.map_err(GraphError::local)?;
        self.record_change(|db| changes::in_templates(db, waba, name, &listed)).await?;
        Ok(listed)
    }

    async fn refresh_numbers(&self, waba: &str) -> Result<(), GraphError> {
        let settings = self.settings.get();
        let answer = settings
            .connections
            .graph_of(waba)?
            .numbers(waba, || self.quota.try_call(waba, Purpose::Other))
            .await;
        let numbers = self.journal.clock().read_date(answer)?;
        self.record_change(|db| changes::in_numbers(db, waba, numbers)).await
    }

    async fn record_change(&self, find: impl FnOnce(&Db) -> Option<Fact>) -> Result<(), GraphError> {
        if let Some(fact) = self.state.read_stale(find).map_err(GraphError::local)? {
            self.journal.append_and_apply(&fact).await.map_err(GraphError::local)?;
        }
        Ok(())
    }

    /// Lists every account whole. One that fails does not stop the others.
    pub async fn refresh_all(&self) -> Result<(), String> {
        self.state.catch_up().await.map_err(|fault| fault.to_string())?;
        let accounts = self.state.read_stale(|db| self.accounts(db)).map_err(|fault| fault.to_string())?;
        let mut failure = accounts.is_empty().then(|| "no account is known; set meta.waba_ids".to_owned());
        let mut unreadable = BTreeMap::new();
        let settings = self.settings.get();
        for waba in accounts.iter().filter(|waba| settings.connections.for_waba(waba).is_some()) {
            if let Err(error) = self.refresh(waba, None).await {
                if error.kind == GraphErrorKind::Lasting {
                    unreadable.insert(waba.clone(), error.to_string());
                }
                failure = Some(format!("account {waba}: {error}"));
            }
            // Numbers only add detail, and a relay may not list them.
            _ = self.refresh_numbers(waba).await;
        }
        self.live.set_unreadable_accounts(unreadable);
        let mut full_listing = self.full_listing.lock();
        if failure.is_none() {
            full_listing.succeeded_at = Some(now());
        }
        full_listing.failure.clone_from(&failure);
        failure.map_or(Ok(()), Err)
    }

    /// Finds a template by a provider's own id for it. One that is new is worth a short wait for a listing.
    pub async fn find_by_id(&self, id: &str, waba: Option<&str>) -> Option<Template> {
        let find = || self.state.read_stale(|db| db.template_with_id(id)).ok().flatten();
        if let (None, Some(waba)) = (find(), waba) {
            _ = tokio::time::timeout(LISTED_WITHIN, self.refresh(waba, None)).await;
        }
        find()
    }

    /// Asks Meta about these lanes' templates, which also gives Meta's time.
    pub async fn check(&self, mut lanes: Vec<Lane>) -> Vec<(Lane, Checked)> {
        lanes.sort_by_key(|lane| lane.number);
        let mut results = Vec::new();
        for of_one_number in lanes.chunk_by(|a, b| a.number == b.number) {
            let templates = of_one_number.iter().map(|lane| lane.template.name).collect();
            let checked = self.check_number(of_one_number[0].number, templates).await;
            results.extend(of_one_number.iter().map(|lane| (*lane, checked)));
        }
        results
    }

    async fn check_number(&self, number: NumberId, templates: BTreeSet<TemplateId>) -> Checked {
        let look_up = |db: &Db| {
            let names: Vec<String> = templates.into_iter().map(|template| db.text(template)).collect();
            (self.accounts_of(db, Some(number)), names, db.text(number))
        };
        let Ok((accounts, names, number)) = self.state.read_stale(look_up) else { return Checked::Silent };
        let mut failure = None;
        for waba in &accounts {
            if let Err(error) = self.refresh_names_for(Purpose::Sending, waba, &names).await {
                failure = Some(error.kind);
            }
        }
        if accounts.is_empty() {
            // There is nothing to list, but any call tells whether Meta answers, and what its time is.
            let settings = self.settings.get();
            let Ok(graph) = settings.connections.graph_of("") else { return Checked::Silent };
            let answer = graph.get(&number, "", &[]).await;
            failure = match self.journal.clock().read_date(answer) {
                Ok(_) => Some(GraphErrorKind::Lasting),
                Err(error) => Some(error.kind),
            };
        }
        match failure {
            None => Checked::Listed,
            Some(GraphErrorKind::Lasting) => Checked::Answered,
            Some(_) => Checked::Silent,
        }
    }

    /// Lists every account regularly, and sooner once something is stale, until the service stops.
    pub async fn keep_in_step(self, shutdown: Shutdown) {
        shutdown.run_until(self.list_regularly()).await;
    }

    async fn list_regularly(&self) {
        loop {
            let listed = if self.settings.get().connections.has_credential() {
                self.refresh_all().await
            } else {
                Ok(())
            };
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
                () = self.reloaded.notified() => {}
                () = self.follow_reviews() => {}
            }
        }
    }

    /// Polls the templates that are in review, since a callback override carries no template webhooks.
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
                _ = self.refresh(&waba, Some(&name)).await;
            }
        }
    }
}
