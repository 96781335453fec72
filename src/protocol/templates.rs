//! The template catalogue, and the way from a capped message to a utility template.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::problem::Problem;
use crate::{
    category::{self, Judgement, UtilityVersion},
    domain::{
        records::{Content, Draft, Template},
        types::{Address, Category, Time},
    },
};

/// A template's content, as the category check reads it.
pub fn checkable(content: &Content) -> category::MessageText {
    let body = [&content.body].into_iter().chain(&content.extras);
    category::MessageText {
        header: content.header.clone(),
        body: body.map(String::as_str).collect::<Vec<_>>().join("\n"),
        footer: content.footer.clone(),
        buttons: content.buttons.iter().map(|button| button.label.clone()).collect(),
        links: content.buttons.iter().filter_map(|button| button.url.clone()).collect(),
    }
}

/// Asks for every template, with its category check and its risk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListTemplates {
    /// Asks Meta first. Otherwise gives the catalogue, which webhooks and regular listings keep in step.
    pub refresh: bool,
}

/// The catalogue, and how fresh it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TemplateList {
    /// Those at risk first, worst first; then by name.
    pub templates: Vec<TemplateRow>,
    pub listed_at: Option<Time>,
    /// Why the latest listing failed, so that the rows may be out of date.
    pub could_not_check: Option<String>,
}

/// One template in one language and one account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateRow {
    pub waba_id: String,
    #[serde(flatten)]
    pub template: Template,
    /// The local check of its text, with placeholders left in.
    pub check: Judgement,
    pub risk: Option<Risk>,
}

/// Why a utility template endangers the account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Risk {
    pub level: RiskLevel,
    pub why: String,
    pub remedy: String,
}

/// The kind of risk. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RiskLevel {
    /// Meta has given notice of a change of category.
    Pending,
    /// Meta has moved it out of utility in the last 60 days.
    Recategorised,
    /// Its text reads as marketing or as a passcode.
    Promotional,
    Unclear,
}

/// Asks for what is needed to prepare a utility re-send of one hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenWorkbench {
    pub hold: String,
}

/// Everything that the console's re-send screens show of one hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workbench {
    pub recipient: Option<Address>,
    pub campaign: String,
    pub waba_id: Option<String>,
    /// The capped message's template, when the catalogue has it.
    pub original: Option<TemplateRow>,
    /// Whether the original has a utility version, with its placeholders left in.
    pub utility_version: Option<UtilityVersion>,
    /// What `{field}` and `{original.KEY}` read for this person.
    pub data: BTreeMap<String, String>,
    pub original_values: BTreeMap<String, String>,
    /// The account's usable utility templates, the closest to the original first.
    pub suggestions: Vec<Suggestion>,
    /// This operator's draft for this campaign.
    pub draft: Option<Draft>,
    /// The account's warnings and restrictions.
    pub standing: Vec<Problem>,
    pub cannot_resend: Option<String>,
    pub cannot_retry: Option<String>,
    /// For one delivered message to this person.
    pub resend_cost: Option<String>,
    pub retry_cost: Option<String>,
}

/// A utility template that could be sent in place of the capped one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    pub template: TemplateRow,
    /// A guess at each variable's pattern, by key; empty where there is none.
    pub vars: Vec<(String, String)>,
}

/// Keeps one draft for each operator and campaign. `None` discards it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SaveDraft {
    pub campaign: String,
    pub draft: Option<Draft>,
}

/// Submits a draft for Meta's review. The reply has the status and category that Meta answered
/// with; the catalogue follows it from there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubmitTemplate {
    /// May be left out when there is one account.
    pub waba_id: Option<String>,
    pub draft: Draft,
    /// Utility needs a `utility` verdict, or `unclear` with a reason. Marketing is for a split's other half.
    pub category: Category,
    pub examples: BTreeMap<String, String>,
    pub accept_unclear: Option<String>,
    /// A draft whose header is media needs this.
    #[serde(default)]
    pub sample: Option<HeaderSample>,
}

/// The file that Meta's reviewers see as a template's header.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeaderSample {
    /// `image`, `video` or `document`.
    pub kind: String,
    /// Such as `image/png`.
    pub media_type: String,
    pub base64: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        category::Verdict,
        domain::records::{EventBody, Notification, TemplateNotice},
        whatsapp::webhook,
    };

    #[test]
    fn an_edit_that_adds_an_offer_reads_as_marketing() {
        let body = include_str!("../../tests/data/webhooks/36_template_components.json");
        let event = webhook::read(body).remove(0).event;
        let EventBody::Notification(
            _,
            Notification::Template { notice: TemplateNotice::Edited(content), .. },
        ) = event.body
        else {
            panic!("the example is an edit")
        };
        assert_eq!(category::judge(&checkable(&content)).verdict, Verdict::Marketing);
    }
}
