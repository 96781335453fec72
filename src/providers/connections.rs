//! Every account's way to its provider, and choosing among them.

use std::{sync::Arc, time::Duration};

use axum::http::request::Parts;

use super::{
    Provider,
    api::{Api, TemplateQuery},
    dialog360::{Dialog360, Dialog360Access},
    gupshup::{Gupshup, GupshupAccess},
    interakt::{Interakt, InteraktAccess},
    meta::MetaAccess,
    twilio::{Twilio, TwilioAccess},
};
use crate::{
    domain::{
        apply::Outgoing,
        rules::routes::{Routes, Served},
        types::{BrandId, NumberId},
    },
    whatsapp::graph::{Dated, Graph, GraphError},
};

/// An account's provider, with its credentials.
#[derive(Clone, Debug)]
pub enum Access {
    Meta(MetaAccess),
    Dialog360(Dialog360Access),
    Twilio(TwilioAccess),
    Gupshup(GupshupAccess),
    Interakt(InteraktAccess),
}

/// One account of the config.
#[derive(Clone, Debug)]
pub struct AccountAccess {
    pub name: String,
    /// The WABAs whose templates are listed.
    pub waba_ids: Vec<String>,
    pub access: Access,
}

/// An account that has credentials.
struct Connection {
    brand: BrandId,
    provider: Provider,
    served: Served,
    /// There is one for the whole account, or one for each number in `served`.
    apis: Vec<Arc<dyn Api>>,
}

/// The clients for all of the config's accounts.
pub struct Connections {
    /// The first brand comes first.
    accounts: Vec<AccountAccess>,
    connections: Vec<Connection>,
    /// This is `[meta]`'s host with no credential, where the gateway passes whatever is no provider's.
    meta: Arc<dyn Api>,
}

impl Connections {
    pub fn new(accounts: Vec<AccountAccess>, meta: &MetaAccess, timeout: Duration) -> Result<Self, String> {
        let mut connections = Vec::new();
        for account in &accounts {
            connections.extend(Connection::new(account, timeout)?);
        }
        let meta = MetaAccess { access_token: None, ..meta.clone() }.graph(timeout)?;
        Ok(Self { accounts, connections, meta: Arc::new(meta) })
    }

    pub fn has_credential(&self) -> bool {
        !self.connections.is_empty()
    }

    pub fn routes(&self) -> Routes {
        Routes(self.connections.iter().map(|it| (it.brand, it.served.clone())).collect())
    }

    fn of_brand(&self, brand: BrandId) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.brand == brand)
    }

    /// Returns an account's client, by the account's name.
    pub fn for_account(&self, name: &str) -> Option<&dyn Api> {
        Some(&**self.of_brand(BrandId::of(name))?.apis.first()?)
    }

    /// Returns the client that can list a WABA. One that no account lists is the first account's.
    pub fn for_waba(&self, waba: &str) -> Option<&dyn Api> {
        let owner = self.accounts.iter().find(|account| account.waba_ids.iter().any(|id| id == waba));
        self.for_account(&owner.or(self.accounts.first())?.name)
    }

    /// Returns the client that sends from a message's own number, and never another number's.
    pub fn for_send(&self, outgoing: &Outgoing) -> Option<&dyn Api> {
        let Connection { served, apis, .. } = self.of_brand(outgoing.brand)?;
        let place = match served {
            Served::Any | Served::TheOnlyOne => 0,
            Served::Only(numbers) => numbers.iter().position(|it| *it == NumberId::of(&outgoing.number))?,
        };
        apis.get(place).or(apis.first()).map(|api| &**api)
    }

    /// Returns where the gateway passes a call. A provider's call is never passed to Meta, since it has
    /// that provider's credentials in it.
    pub fn for_call(&self, provider: Provider, head: &Parts) -> Option<Arc<dyn Api>> {
        let theirs = || self.connections.iter().filter(|it| it.provider == provider).flat_map(|it| &it.apis);
        let found = || theirs().find(|api| api.is_called_by(head)).or_else(|| theirs().next()).cloned();
        match provider {
            Provider::Meta => Some(self.meta.clone()),
            // `meta.base_url` may be 360dialog's.
            Provider::Dialog360 => found().or_else(|| Some(self.meta.clone())),
            Provider::Twilio | Provider::Gupshup | Provider::Interakt => found(),
        }
    }

    /// Makes any call, for the time on its answer. Even a refusal is dated.
    pub async fn ask_the_time(&self) -> Option<Result<Dated<()>, GraphError>> {
        let api = self.connections.first()?.apis.first()?;
        let date = match api.graph() {
            Some(graph) => graph.get("me", "", &[]).await.map(|answer| answer.date),
            None => {
                let query = TemplateQuery { waba: "", name: None, may_call: &|| true };
                api.templates(query).await.map(|answer| answer.date)
            }
        };
        Some(date.map(|date| Dated { value: (), date }))
    }

    /// Returns the Graph API behind a WABA, or why there is none.
    pub fn graph_of(&self, waba: &str) -> Result<&Graph, GraphError> {
        let api = self.for_waba(waba).ok_or_else(GraphError::no_token)?;
        api.graph().ok_or_else(|| GraphError::local("this can be done only in the provider's own dashboard"))
    }
}

impl Connection {
    /// Returns `None` for an account with no credentials.
    fn new(account: &AccountAccess, timeout: Duration) -> Result<Option<Self>, String> {
        let only = |numbers: &[String]| Served::Only(numbers.iter().map(|id| NumberId::of(id)).collect());
        let (provider, served, apis): (_, _, Vec<Arc<dyn Api>>) = match &account.access {
            Access::Meta(access) if access.access_token.is_none() => return Ok(None),
            Access::Meta(access) => (Provider::Meta, Served::Any, vec![Arc::new(access.graph(timeout)?)]),
            Access::Dialog360(access) => {
                let numbers = &access.phone_number_ids;
                let mut apis: Vec<Arc<dyn Api>> = Vec::new();
                for key in &access.api_keys {
                    apis.push(Arc::new(Dialog360::new(&access.base_url, key, timeout)?));
                }
                (
                    Provider::Dialog360,
                    if numbers.is_empty() { Served::TheOnlyOne } else { only(numbers) },
                    apis,
                )
            }
            Access::Twilio(access) => {
                (Provider::Twilio, only(&access.numbers), vec![Arc::new(Twilio::new(access, timeout)?)])
            }
            Access::Gupshup(access) => {
                let served = only(std::slice::from_ref(&access.number));
                (Provider::Gupshup, served, vec![Arc::new(Gupshup::new(access, timeout)?)])
            }
            Access::Interakt(access) => {
                let served = only(std::slice::from_ref(&access.number));
                (Provider::Interakt, served, vec![Arc::new(Interakt::new(access, timeout)?)])
            }
        };
        Ok(Some(Self { brand: BrandId::of(&account.name), provider, served, apis }))
    }
}
