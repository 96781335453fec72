//! What one row of a preview would send.

use super::{category_gate, exclusions::ExclusionCause};
use crate::{
    domain::{
        db::{Db, tables::Messages},
        records::{Content, Hold},
        rules::eligibility::{self, Verb},
        types::{Category, Key, Time},
    },
    whatsapp::{message_request, signed_link},
};

/// What an eligible row would send.
#[derive(Default)]
pub struct RowContent {
    pub revision: u32,
    pub components: Option<String>,
    /// A hash of the text that the components show.
    pub shown: Option<Key>,
    pub link_expires_at: Option<Time>,
    pub judged_utility: bool,
    pub message: Option<Content>,
}

impl RowContent {
    /// Returns what a retry would send, or why the capped message may not go again as it is.
    pub fn of_retry(db: &Db, hold: &Hold, verb: Verb) -> Result<Self, ExclusionCause> {
        let request = db.get::<Messages>(&hold.source).and_then(|content| content.request);
        let category = db.template_category(hold.template, hold.number);
        let judged_utility = category == Some(Category::Utility);
        if judged_utility {
            let template = hold.template.and_then(|template| db.template(template, hold.number));
            let (template, request) =
                template.zip(request.as_ref()).ok_or_else(category_gate::cannot_check)?;
            category_gate::check_retry(&template.content.with_values(&message_request::values(request)))?;
        }
        eligibility::category_allows(category, judged_utility)?;
        // A provider that sends a retry file brings its own media.
        let own_request = request.filter(|_| verb == Verb::Retry);
        Ok(Self {
            revision: hold.template.map_or(0, |template| db.template_revision(template, hold.number)),
            link_expires_at: own_request.as_deref().and_then(signed_link::first_expiry),
            judged_utility,
            ..Self::default()
        })
    }
}
