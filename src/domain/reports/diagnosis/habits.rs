//! Ways of sending that cause caps, or avoid them.

use std::collections::BTreeSet;

use super::{COMPARABLE, Case, Finding, Severity, finding, fraction, is_capped_more, people};
use crate::{
    domain::{
        records::Endpoint,
        reports::{Counts, breakdown::route_name, participation::TEST_BURST},
        types::Category,
    },
    text::{count, counted},
};

const FEWEST_RETRIED: u64 = 5;

impl Case<'_> {
    pub(super) fn blind_retries(&self) -> Option<Finding> {
        let retried = self.with(|traits| traits.retried_early && !traits.us);
        let evidence = format!(
            "{} were sent to within 24 h of a cap, and it arrived for {}. Meta can block delivery to people \
             who are retried like this for up to another day; other recipients are not affected.",
            people(retried.sent),
            count(retried.delivered),
        );
        let next = "Switch off your sender's own retry for 131049, and approve Holdover's one retry instead.";
        (retried.sent >= FEWEST_RETRIED).then(|| {
            finding("blind_retries", Severity::Warning, "Capped people were retried too soon", evidence, next)
        })
    }

    pub(super) fn test_sends(&self) -> Option<Finding> {
        let phones = self.with(|traits| traits.tested).sent;
        let evidence = format!(
            "{} had this campaign {TEST_BURST} or more times in a day. A test phone meets the cap like anyone \
             else, so its 131049 says nothing about the template or the account.",
            counted(phones, "phone", "phones"),
        );
        let next = "Spread tests over several phones, or reply from the phone first: marketing inside an open \
                    24 h window does not count towards the cap.";
        (phones > 0)
            .then(|| finding("test_sends", Severity::Note, "Repeated sends to one phone", evidence, next))
    }

    pub(super) fn transactional_text(&self) -> Option<Finding> {
        let used = self.by_source(|source| Some((source.template?, source.number))).into_keys();
        let names: BTreeSet<_> = used
            .filter_map(|(template, number)| self.db.template(template, number))
            .filter(|it| it.category == Category::Marketing && (self.is_transactional)(&it.content))
            .map(|template| template.name)
            .collect();
        let names = names.into_iter().reduce(|all, name| format!("{all}, {name}"))?;
        Some(finding(
            "transactional_text",
            Severity::Warning,
            "A transactional message goes out as marketing",
            format!(
                "The text of {names} reads as utility, but its category is marketing, so it uses up the cap for nothing."
            ),
            "Submit the text as a utility template, which the cap does not touch. Only Meta can approve it.",
        ))
    }

    pub(super) fn routes(&self) -> Option<Finding> {
        let routes = self.by_source(|source| source.route);
        let (cloud, marketing) = (Endpoint::Messages, Endpoint::MarketingMessages);
        let billed_lite = self.with(|traits| traits.billed_lite).sent;
        let (title, evidence, next) = match (routes.get(&cloud), routes.get(&marketing)) {
            (Some(a), Some(b)) if !self.summary.failures_only => {
                return Some(compare([(cloud, *a), (marketing, *b)]));
            }
            (_, Some(counts)) => (
                "Sends use the Marketing Messages API",
                format!(
                    "It carried the messages of {}. The cap applies on that route too.",
                    people(counts.sent)
                ),
                "Nothing to change.",
            ),
            _ if billed_lite > 0 => (
                "Sends use the Marketing Messages API",
                format!(
                    "Meta billed the messages of {} under it, but the sends do not name their route.",
                    people(billed_lite)
                ),
                "Give `endpoint` in each send that you register, to compare the routes.",
            ),
            (Some(_), None) => (
                "Sends do not use the Marketing Messages API",
                "Every registered send went through the Cloud API. The cap applies on both routes.".into(),
                "To learn whether the other does better for you, send a random half of a campaign through it.",
            ),
            (None, None) => return None,
        };
        Some(finding("one_route", Severity::Note, title, evidence, next))
    }
}

fn compare(routes: [(Endpoint, Counts); 2]) -> Finding {
    let [(a_route, a), (b_route, b)] = routes;
    let each = routes.map(|(route, it)| {
        let (delivered, capped) = (fraction(it.delivered, it.sent), fraction(it.capped, it.sent));
        format!("{}: {delivered} delivered, {capped} capped.", route_name(route))
    });
    let better =
        [(is_capped_more(a, b), b_route), (is_capped_more(b, a), a_route)].into_iter().find(|it| it.0);
    let (title, next) = match better {
        Some((_, route)) => (
            format!("The {} met fewer caps", route_name(route)),
            "Prefer it, if the two audiences were alike. The cap applies on both routes.",
        ),
        None if a.sent.min(b.sent) < COMPARABLE => {
            ("Both routes were used".into(), "One of them carried too few to compare.")
        }
        None => {
            ("Both routes did about as well".into(), "Nothing to change: the difference could be chance.")
        }
    };
    finding("both_routes", Severity::Note, &title, each.join(" "), next)
}
