//! Checks for ways of sending that cause caps, or avoid them.

use std::collections::BTreeSet;

use super::{
    evidence::{Diagnosis, ENOUGH_TO_COMPARE, is_capped_more},
    finding::{Finding, RouteComparison, RouteInUse},
};
use crate::domain::{
    records::Endpoint,
    reports::{breakdown::by_first_message, summary::PeopleCounts},
    types::Category,
};

/// Fewer early retries than this are no habit.
const FEWEST_RETRIED: u64 = 5;

impl Diagnosis<'_> {
    pub(super) fn blind_retries(&self) -> Option<Finding> {
        let retried = self.people_with(|traits| traits.retried_early && !traits.us);
        if retried.sent < FEWEST_RETRIED {
            return None;
        }
        Some(Finding::BlindRetries { people: retried.sent, delivered: retried.delivered })
    }

    pub(super) fn test_sends(&self) -> Option<Finding> {
        match self.people_with(|traits| traits.tested).sent {
            0 => None,
            phones => Some(Finding::TestSends { phones }),
        }
    }

    pub(super) fn transactional_text(&self) -> Option<Finding> {
        let mut names = BTreeSet::new();
        for template in self.templates_used() {
            if template.category == Category::Marketing && (self.is_transactional)(&template.content) {
                names.insert(template.name);
            }
        }
        if names.is_empty() {
            return None;
        }
        Some(Finding::TransactionalText { templates: names.into_iter().collect() })
    }

    pub(super) fn routes(&self) -> Option<Finding> {
        let routes = by_first_message(self.figures, |first| first.route);
        let cloud_api = routes.get(&Some(Endpoint::Messages)).copied();
        let marketing_api = routes.get(&Some(Endpoint::MarketingMessages)).copied();
        let billed = self.people_with(|traits| traits.billed_lite).sent;
        let route = match (cloud_api, marketing_api) {
            (Some(cloud_api), Some(marketing_api)) if !self.totals.failures_only => {
                let comparison = compare_routes(cloud_api, marketing_api);
                return Some(Finding::BothRoutes { cloud_api, marketing_api, comparison });
            }
            (_, Some(counts)) => RouteInUse::MarketingApi { people: counts.sent },
            (_, None) if billed > 0 => RouteInUse::OnlyBilled { people: billed },
            (Some(_), None) => RouteInUse::CloudApi,
            (None, None) => return None,
        };
        Some(Finding::OneRoute(route))
    }
}

fn compare_routes(cloud_api: PeopleCounts, marketing_api: PeopleCounts) -> RouteComparison {
    if cloud_api.sent.min(marketing_api.sent) < ENOUGH_TO_COMPARE {
        RouteComparison::TooFewToCompare
    } else if is_capped_more(cloud_api, marketing_api) {
        RouteComparison::FewerCapsOn(Endpoint::MarketingMessages)
    } else if is_capped_more(marketing_api, cloud_api) {
        RouteComparison::FewerCapsOn(Endpoint::Messages)
    } else {
        RouteComparison::Alike
    }
}
