//! Who may be sent what, and when. Each rule exists once, here.

pub mod batch_brake;
pub mod clock_skew;
pub mod copies;
pub mod daily_limit;
pub mod derive_holds;
pub mod draft_review;
pub mod eligibility;
pub mod gateway_guard;
pub mod halts;
pub mod identity;
pub mod import_matching;
pub mod misfiled;
pub mod opt_out_words;
pub mod outage;
pub mod person_in_text;
pub mod personal_values;
pub mod planner;
mod same_offer;
pub mod send_checks;
pub mod sending_hours;
pub mod stop_replies;
pub mod stop_wording;
pub mod template_fill;
mod token_bucket;
pub mod tombstones;
pub mod wait_24h;
