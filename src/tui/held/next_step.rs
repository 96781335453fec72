//! The "Next:" line: the one thing that is most worth doing about a campaign.

use super::overview::holds;
use crate::{
    domain::records::HoldState,
    protocol::holds::HeldCampaign,
    text::counted,
    tui::{
        keymap::Needs,
        session::ConsoleSession,
        ui::{Text, accent, muted, strong},
    },
};

pub fn of(campaign: &HeldCampaign, has_standing: bool, session: &ConsoleSession) -> Text {
    let status = &session.status;
    let name = strong(&campaign.campaign).cut(24);
    let press = |key: &str| muted("Next: ") + "press " + accent(key);
    let held = holds(campaign, &[HoldState::Held]);
    if session.lacks(Needs::Operator).is_some() {
        return press("Enter") + " to see the people in " + name + ".";
    }
    if has_standing && campaign.due == 0 {
        return muted("Next: ")
            + "nothing. "
            + name
            + " has a standing approval; "
            + accent("b")
            + " shows it.";
    }
    if held > 0 && status.can_send {
        let retries = counted(held, "retry", "retries");
        return press("a") + format!(" to review and approve {retries} for ") + name + ".";
    }
    if held > 0 {
        return press("F") + " for a file of the people in " + name + " who are due.";
    }
    if campaign.due_by_file > 0 {
        let people = counted(campaign.due_by_file, "person", "people");
        return press("F") + format!(" to review a retry file of up to {people} in ") + name + ".";
    }
    if let Some(due) = campaign.next_due.filter(|_| campaign.by_file > 0) {
        return muted("Next: ")
            + format!("wait until {}, then press ", session.local(due))
            + accent("F")
            + " for a retry file.";
    }
    if status.possible_stops > 0 {
        return press("e") + " to read the replies that may be asking to stop.";
    }
    if holds(campaign, &[HoldState::Blocked]) > 0 && campaign.holds.len() == 1 {
        return press("Enter") + " to see why nobody in " + name + " can be retried.";
    }
    if status.due > 0 {
        return press("r") + " for its reach, or " + accent("↑ ↓") + " to pick a campaign that is due.";
    }
    press("r") + " to see how many people " + name + " reached."
}
