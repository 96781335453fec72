//! Promise 5: no promotion goes out as utility. And what is sent must be something that Meta can deliver.

use super::{Case, OracleVerdict, latest, require};
use crate::simulation::ledger::InputMeaning;

/// A listing is fresh for this many seconds.
const FRESH: i64 = 300;

pub(super) fn check(case: &Case) -> OracleVerdict {
    let message = case.message;
    let is_utility =
        case.world.templates.is_utility(message.sender, message.template["name"].as_str().unwrap());
    require(!(is_utility || case.is_resend()) || !is_restricted(case), "of the utility restriction")?;
    if case.is_resend() {
        return require(
            is_listed_as_utility(case),
            "5: sent as utility without Meta's fresh word that it is",
        );
    }
    require(!(is_utility && message.offer.is_promotional), "5: a promotion went out as utility")?;
    require(
        message.link_expires_at.is_none_or(|at| message.at < at),
        "of keeping the retry when a link has run out",
    )?;
    require(!message.to.to_string().starts_with("+1202"), "of no marketing to the US")
}

fn is_listed_as_utility(case: &Case) -> bool {
    let listing = case.about_sender().into_iter().rev().find_map(|input| match input.meaning {
        InputMeaning::Listed { utility, at } => Some(utility && case.message.at - at < FRESH),
        _ => None,
    });
    listing == Some(true)
}

fn is_restricted(case: &Case) -> bool {
    let turned = |wanted| {
        latest(&case.about_sender(), |meaning| match meaning {
            InputMeaning::UtilityRestricted { on, at } if *on == wanted => Some(*at),
            _ => None,
        })
    };
    turned(true).is_some() && turned(true) >= turned(false)
}
