//! Tells people what needs them, through Slack-compatible URLs: once, and again when it clears.
//!
//! Each channel has its own task and file. A post is noted after it is answered, so a crash
//! between the two repeats an alert and never loses one.

mod alerter;
mod channel;
mod conditions;
mod slack;
mod tracker;

pub use self::{alerter::Alerter, channel::Channel, slack::post};
