//! The Graph API's paged lists: an account's templates and its numbers.

use reqwest::Method;

use super::{Dated, Graph, GraphError, GraphErrorKind};
use crate::{
    domain::records::{ListedNumber, Quality, Template},
    whatsapp::{account, lenient_json::Object, templates},
};

const MOST_PAGES: usize = 400;

impl Graph {
    /// Returns every item of every page, or an error. Pages follow the cursor, never Meta's `next` URL, so
    /// the token goes to the configured host alone. `may_call` is asked before each page.
    async fn pages<T>(
        &self,
        node: &str,
        edge: &str,
        query: &[(&str, &str)],
        may_call: impl Fn() -> bool,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Dated<Vec<T>>, GraphError> {
        let mut items = Vec::new();
        let mut after: Option<String> = None;
        let mut date = None;
        let mut why = "Meta's list does not end";
        for _ in 0..MOST_PAGES {
            if !may_call() {
                why = "this hour's calls to Meta are used up; try again later";
                break;
            }
            let cursor = after.as_deref().map(|after| ("after", after));
            let answer = self
                .call(self.request(Method::GET, node, edge)?.query(query).query(cursor.as_slice()))
                .await?;
            let page = Object::of(&answer.value);
            date = answer.date;
            if page.raw("data").is_none() {
                why = "Meta's answer is not a list";
                break;
            }
            items.extend(page.list("data").into_iter().filter_map(&read));
            let paging = page.object("paging");
            if paging.text("next").is_none() {
                return Ok(Dated { value: items, date });
            }
            let next = paging.object("cursors").string("after");
            if next.is_none() || next == after {
                break;
            }
            after = next;
        }
        Err(GraphError { what: why.into(), code: None, kind: GraphErrorKind::Passing, date })
    }

    /// Lists all of an account's templates, or those whose names contain `name`.
    pub async fn list_templates(
        &self,
        waba: &str,
        name: Option<&str>,
        may_call: impl Fn() -> bool,
    ) -> Result<Dated<Vec<Template>>, GraphError> {
        let mut query = vec![("fields", templates::FIELDS), ("limit", "250")];
        if let Some(name) = name {
            query.push(("name", name));
        }
        self.pages(waba, "message_templates", &query, may_call, templates::read).await
    }

    /// Lists an account's sending numbers.
    pub async fn numbers(
        &self,
        waba: &str,
        may_call: impl Fn() -> bool,
    ) -> Result<Dated<Vec<ListedNumber>>, GraphError> {
        let query =
            [("fields", "id,display_phone_number,quality_rating,whatsapp_business_manager_messaging_limit")];
        self.pages(waba, "phone_numbers", &query, may_call, |json| {
            let number = Object::of(json);
            Some(ListedNumber {
                id: number.string("id")?,
                display: number.string("display_phone_number"),
                quality: number.string("quality_rating").map(Quality::from),
                limit: number
                    .text("whatsapp_business_manager_messaging_limit")
                    .and_then(|tier| account::limit(&tier)),
            })
        })
        .await
    }
}
