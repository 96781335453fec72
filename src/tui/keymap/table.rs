//! Every key. Within a scope, the footer offers them in this order.

use super::{Binding, Needs};
use crate::tui::view::Tab;

/// What a key asks for. The view in front decides what that means there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum KeyAction {
    Go(Tab), NextTab, PreviousTab, Help, Palette, Mask, Fold, Theme, Repaint, Suspend, Quit,
    FindPerson, Person, Recovery, Orders, Audience, SavePage, Pause, Resume, PauseThis,
    Up, Down, Left, Right, PageUp, PageDown, Top, Bottom, Open, Back, Next, Previous, Confirm,
    Filter, Copy, Freeze, Refresh, Sort, Reverse, ShowClosed, Mark, MarkRange, MarkAll,
    Approve, Resend, Cancel, Dismiss, RetryByFile, OfferEnd, Suppress, Consent, Batches, Report,
    Import, Imports, Undo, Export, Options,
    Compare, Cohorts, HeldPeople, Note, Rename, Merge, Split,
    Discard, OtherHalf, ValuesFile, NextValue,
}

/// A set of keys that work together, such as those of one screen or dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum KeyScope {
    Always, Screens, Moving,
    Feed, Deciding, HeldCampaigns, People, Batches, Imports, Templates, Account, Audit,
    Campaigns, CampaignReport, Managing, Cohorts,
    Filter, Palette, Reader, Person, Form, Confirm, ConfirmByName, Outcome,
    Choosing, Filling, Drafting, Following,
}

impl KeyScope {
    pub fn takes_text(self) -> bool {
        matches!(
            self,
            Self::Filter | Self::Palette | Self::Form | Self::ConfirmByName | Self::Filling | Self::Drafting
        )
    }

    /// Returns the scope's heading in the help and in `docs/keys.md`.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Always => "Everywhere",
            Self::Screens => "On every screen",
            Self::Moving => "In lists and long text",
            Self::Feed => "Feed",
            Self::Deciding => "Held: deciding",
            Self::HeldCampaigns => "Held: campaigns",
            Self::People => "Held: people",
            Self::Batches => "Held: batches",
            Self::Imports => "Held: imports",
            Self::Campaigns => "Campaigns: the list",
            Self::CampaignReport => "Campaigns: a report",
            Self::Managing => "Campaigns: the chosen one",
            Self::Cohorts => "Campaigns: cohorts",
            Self::Templates => "Templates",
            Self::Account => "Account",
            Self::Audit => "Audit",
            Self::Filter => "Typing a filter",
            Self::Palette => "The command palette",
            Self::Reader => "Details and help",
            Self::Person => "A person",
            Self::Form => "Forms and questions",
            Self::Confirm => "Confirming a decision",
            Self::ConfirmByName => "Confirming a standing approval",
            Self::Outcome => "After a decision",
            Self::Choosing => "Re-send: choosing a way",
            Self::Filling => "Re-send: filling in a template",
            Self::Drafting => "Re-send: writing a template",
            Self::Following => "Re-send: Meta's review",
        }
    }

    /// Returns the scopes whose keys also work in this one.
    pub fn inherits(self) -> &'static [Self] {
        match self {
            Self::Always
            | Self::Screens
            | Self::Moving
            | Self::Deciding
            | Self::Managing
            | Self::Filter
            | Self::Palette
            | Self::Form
            | Self::Confirm
            | Self::ConfirmByName
            | Self::Filling
            | Self::Drafting
            | Self::Following => &[],
            Self::Feed
            | Self::Batches
            | Self::Imports
            | Self::Cohorts
            | Self::Templates
            | Self::Account
            | Self::Audit => &[Self::Moving, Self::Screens],
            Self::HeldCampaigns | Self::People => &[Self::Deciding, Self::Moving, Self::Screens],
            Self::Campaigns | Self::CampaignReport => &[Self::Managing, Self::Moving, Self::Screens],
            Self::Person => &[Self::Reader, Self::Moving],
            Self::Reader | Self::Outcome | Self::Choosing => &[Self::Moving],
        }
    }
}

macro_rules! bindings {
    ($($scope:ident { $([$($key:literal)+] $action:expr, $needs:ident, $label:literal, $help:literal;)+ })+) => {
        pub const BINDINGS: &[Binding] = {
            use KeyAction::*;
            &[$($(Binding {
                scope: KeyScope::$scope,
                keys: &[$($key),+],
                action: $action,
                needs: Needs::$needs,
                label: $label,
                help: $help,
            },)+)+]
        };
    };
}

bindings! {
    Screens {
        ["0"] Go(Tab::Home), Nothing, "", "Go to Home: what is held, what is going out, and the latest events";
        ["1"] Go(Tab::Feed), Nothing, "", "Go to Feed: every event, as it arrives";
        ["2"] Go(Tab::Held), Nothing, "", "Go to Held: capped messages that await a decision";
        ["3"] Go(Tab::Campaigns), Nothing, "", "Go to Campaigns: reach, cost and causes";
        ["4"] Go(Tab::Templates), Nothing, "", "Go to Templates: categories and risks";
        ["5"] Go(Tab::Account), Nothing, "", "Go to Account: problems, limits and alerts";
        ["6"] Go(Tab::Audit), Nothing, "", "Go to Audit: who decided what";
        ["Tab"] NextTab, Nothing, "", "Next screen";
        ["Shift-Tab"] PreviousTab, Nothing, "", "Previous screen";
        [":"] Palette, Nothing, "Commands", "Search every command by name";
        ["p"] FindPerson, Nothing, "Find person", "Look a person up by phone number";
        ["L"] Recovery, Nothing, "", "See what retries recover: by wait, hour, country and more";
        ["A"] Audience, Files, "", "Check an audience before a send (preflight), and save whom to send to";
        ["O"] Orders, OperatorAndFiles, "", "Import a shop's orders, to leave buyers out and count revenue";
        ["P"] Pause, Operator, "Pause", "Pause all sending";
        ["U"] Resume, CaughtUp, "", "Resume sending after a pause, a halt or a brake";
        ["m"] Mask, Nothing, "", "Mask or show phone numbers";
        ["d"] Fold, Nothing, "", "Hide or show the pane of details";
        ["T"] Theme, Nothing, "", "Switch to the next theme";
        ["?"] Help, Nothing, "Help", "Help for this screen";
        ["q"] Quit, Nothing, "Quit", "Quit; the service keeps running";
    }
    Moving {
        ["↑" "k"] Up, Nothing, "", "Up";
        ["↓" "j"] Down, Nothing, "", "Down";
        ["PgUp" "Ctrl-b"] PageUp, Nothing, "", "A page up";
        ["PgDn" "Ctrl-f"] PageDown, Nothing, "", "A page down";
        ["g" "Home"] Top, Nothing, "", "To the top";
        ["G" "End"] Bottom, Nothing, "", "To the bottom";
    }
    Always {
        ["F1"] Help, Nothing, "Help", "Help, even while typing";
        ["Ctrl-l"] Repaint, Nothing, "", "Repaint the screen";
        ["Ctrl-z"] Suspend, Nothing, "", "Suspend to the shell";
        ["Ctrl-c"] Quit, Nothing, "", "Quit, asking first if a draft is unsaved";
    }
    Feed {
        ["Enter"] Open, Nothing, "Details", "Show the event's meaning and raw body";
        ["/"] Filter, Nothing, "Filter", "Filter by words, kind:, code:, campaign: or person:";
        ["w"] Person, Nothing, "Who", "Show the event's person, to read or to act on";
        ["r"] Report, Nothing, "", "See the reach of the event's campaign";
        ["f"] Freeze, Nothing, "Freeze/follow", "Freeze this view, or follow new events again";
        ["y"] Copy, Nothing, "Copy", "Copy the event's line";
        ["Esc"] Back, Nothing, "Clear", "Clear the filter, or follow again";
    }
    HeldCampaigns {
        ["a"] Approve, CaughtUp, "Approve retries", "Approve the campaign's one retry, after a preview";
        ["Enter"] Open, Nothing, "People", "List the campaign's held people";
        ["/"] Filter, Nothing, "", "Search the holds of every campaign";
    }
    People {
        ["a"] Approve, CaughtUp, "Approve", "Approve the one retry for this row or the marked ones";
        ["Space"] Mark, Nothing, "Mark", "Mark or unmark this row";
        ["*"] MarkAll, Nothing, "All", "Mark all that match the filter, or none";
        ["/"] Filter, Nothing, "Filter", "Filter by words, state:, reason:, country:, person: or batch:";
        ["Esc"] Back, Nothing, "Back", "Clear the marks, then the filter, then go back";
        ["v"] MarkRange, Nothing, "", "Mark from the last marked row to this one";
        ["Enter"] Open, Nothing, "", "Show the whole message, the timeline and what is allowed";
        ["s"] Sort, Nothing, "", "Sort by the next column";
        ["S"] Reverse, Nothing, "", "Reverse the order";
        ["."] ShowClosed, Nothing, "", "Show or hide closed holds";
        ["y"] Copy, Nothing, "", "Copy the phone number";
        ["B"] Suppress, Operator, "", "Suppress this person, or take them off that list";
        ["C"] Consent, Operator, "", "Settle whether this person asked to stop";
    }
    Deciding {
        ["u"] Resend, CaughtUp, "Utility", "Re-send as a utility template, if the message has such a version";
        ["r"] Report, Nothing, "Reach", "See the campaign's reach";
        ["b"] Batches, Nothing, "Batches", "Follow or stop approved batches";
        ["c"] Cancel, Operator, "Cancel", "Cancel approvals that have not left yet";
        ["z"] PauseThis, Operator, "", "Pause or resume this campaign alone";
        ["D"] Dismiss, CaughtUp, "", "Dismiss holds, so that nothing more is sent for them";
        ["F"] RetryByFile, OperatorAndFiles, "", "Retry by file, to upload to a provider's dashboard";
        ["E"] OfferEnd, Operator, "", "Set when the campaign's offer ends";
        ["I"] Import, OperatorAndFiles, "", "Import a provider's report or a send log";
        ["i"] Imports, Nothing, "", "List the imports, or take one back";
        ["X"] Export, Files, "", "Export a group of the campaign's people as CSV";
    }
    Batches {
        ["c"] Cancel, Operator, "Stop batch", "Stop the batch: cancel what has not left yet";
        ["z"] PauseThis, Operator, "Pause/resume", "Pause or resume this batch alone, or release its brake";
        ["Enter"] Open, Nothing, "People", "List the batch's people";
        ["r"] Report, Nothing, "Reach", "See the campaign's reach";
        ["F"] RetryByFile, OperatorAndFiles, "Save file", "Save a retry file again";
        ["I"] Import, OperatorAndFiles, "Import report", "Import the provider's report on a retry file";
        ["y"] Copy, Nothing, "", "Copy the batch's id";
        ["Esc"] Back, Nothing, "Back", "Back to the campaigns";
    }
    Imports {
        ["u"] Undo, CaughtUp, "Undo", "Take the import back, after showing what changes";
        ["I"] Import, OperatorAndFiles, "Import", "Import a provider's report or a send log";
        ["y"] Copy, Nothing, "", "Copy the import's id";
        ["Esc"] Back, Nothing, "Back", "Back to the campaigns";
    }
    Campaigns {
        ["Enter"] Open, Nothing, "Report", "Open the report: reach, diagnosis, charts, breakdown and cost";
        ["c"] Compare, Nothing, "Compare", "Compare with the marked campaigns, or else the earlier ones";
        ["Space"] Mark, Nothing, "", "Mark or unmark this campaign for comparing";
        ["Esc"] Back, Nothing, "Unmark", "Clear the marks";
    }
    CampaignReport {
        ["→" "l"] Next, Nothing, "Next page", "Next page of the report";
        ["←" "h"] Previous, Nothing, "", "Previous page of the report";
        ["Esc"] Back, Nothing, "Back", "Back to the list";
        ["y"] Copy, Nothing, "", "Copy this page";
    }
    Managing {
        ["w"] Cohorts, Nothing, "Who", "See who was capped, unreached, recovered or engaged";
        ["X"] Export, Files, "Export", "Export a cohort of the campaign's people as CSV";
        ["W"] SavePage, Files, "", "Save the report as a web page";
        ["H"] HeldPeople, Nothing, "Held", "Go to the campaign's holds";
        ["N"] Note, Operator, "Note", "Set the campaign's note and audience size";
        ["E"] OfferEnd, Operator, "End", "Set when the campaign's offer ends";
        ["R"] Rename, Operator, "Rename", "Rename the campaign";
        ["M"] Merge, Operator, "Merge", "Merge the campaign into another";
        ["S"] Split, Operator, "Split", "Split the campaign at a time";
    }
    Cohorts {
        ["→" "l"] Next, Nothing, "Next cohort", "Next cohort";
        ["←" "h"] Previous, Nothing, "", "Previous cohort";
        ["X"] Export, Files, "Export", "Export this cohort as CSV";
        ["Enter"] Open, Nothing, "Timeline", "Show the person's whole timeline";
        ["Esc"] Back, Nothing, "Back", "Back to the campaign";
        ["R"] Refresh, Nothing, "Refresh", "Read the cohort again";
        ["y"] Copy, Nothing, "", "Copy the phone number";
    }
    Templates {
        ["Enter"] Open, Nothing, "Details", "Show the template's text, verdict and remedy";
        ["/"] Filter, Nothing, "Filter", "Filter by name, language, category or status";
        ["R"] Refresh, Nothing, "Ask Meta", "Fetch the list from Meta now";
        ["y"] Copy, Nothing, "Copy", "Copy the template's text";
        ["Esc"] Back, Nothing, "Clear", "Clear the filter";
    }
    Account {
        ["y"] Copy, Nothing, "Copy", "Copy this page";
    }
    Audit {
        ["Enter"] Open, Nothing, "Details", "Show the whole entry, and whom it touched";
        ["/"] Filter, Nothing, "Person", "Show only the entries that touched one phone number";
        ["Esc"] Back, Nothing, "Clear", "Clear the filter";
    }
    Filter {
        ["Enter"] Open, Nothing, "Keep", "Keep the filter, and return to the list";
        ["Esc"] Back, Nothing, "Clear", "Clear the filter";
    }
    Palette {
        ["Enter"] Open, Nothing, "Run", "Run the command";
        ["↓" "Tab"] Down, Nothing, "Next", "Next command";
        ["↑" "Shift-Tab"] Up, Nothing, "", "Previous command";
        ["Esc"] Back, Nothing, "Close", "Close the palette";
    }
    Reader {
        ["Esc" "Enter" "q"] Back, Nothing, "Close", "Close";
        ["y"] Copy, Nothing, "Copy", "Copy the text";
        ["m"] Mask, Nothing, "", "Mask or show phone numbers";
    }
    Person {
        ["C"] Consent, Operator, "Settle a stop", "Settle whether this person asked to stop";
        ["B"] Suppress, Operator, "Suppress", "Suppress this person, or take them off that list";
    }
    Form {
        ["Enter"] Confirm, Nothing, "Continue", "Submit the form, or press the button in focus";
        ["Tab" "↓"] Next, Nothing, "Next", "Next field or button";
        ["Shift-Tab" "↑"] Previous, Nothing, "", "Previous field or button";
        ["Esc"] Back, Nothing, "Go back", "Close, changing nothing";
    }
    Confirm {
        ["Tab"] Next, Nothing, "Switch button", "Move between the buttons";
        ["←"] Left, Nothing, "", "Move to Go back";
        ["→"] Right, Nothing, "", "Move to the button that goes ahead";
        ["Enter"] Confirm, Nothing, "Choose", "Press the button in focus, or confirm a typed count";
        ["Esc"] Back, Nothing, "Go back", "Close, changing nothing";
        ["o"] Options, Nothing, "Options", "Set a limit, a delay, a budget, a holdout or a standing approval";
        ["↓" "PgDn"] Down, Nothing, "", "Scroll down";
        ["↑" "PgUp"] Up, Nothing, "", "Scroll up";
    }
    ConfirmByName {
        ["Enter"] Confirm, Nothing, "Confirm", "Confirm the template's name, once it is typed";
        ["Esc"] Back, Nothing, "Go back", "Close, changing nothing";
        ["Ctrl-o"] Options, Nothing, "Options", "Change the limit, the budget or the holdout";
        ["↓" "PgDn"] Down, Nothing, "", "Scroll down";
        ["↑" "PgUp"] Up, Nothing, "", "Scroll up";
    }
    Outcome {
        ["c"] Cancel, Operator, "Stop batch", "Stop this batch: cancel what has not left yet";
        ["P"] Pause, Operator, "Pause", "Pause all sending";
        ["U"] Resume, CaughtUp, "", "Resume sending after a pause, a halt or a brake";
        ["r"] Report, Nothing, "See the reach", "See the campaign's reach";
        ["Esc" "Enter"] Back, Nothing, "Close", "Close; the batch carries on";
    }
    Choosing {
        ["Enter"] Open, Nothing, "Choose", "Take the way under the cursor";
        ["Esc"] Back, Nothing, "Close", "Close, sending nothing";
    }
    Filling {
        ["Enter"] Open, CaughtUp, "Preview the re-send", "Check every person's message, and preview the re-send";
        ["Tab" "↓"] Next, Nothing, "Next", "Next variable";
        ["Shift-Tab" "↑"] Previous, Nothing, "", "Previous variable";
        ["Ctrl-n"] NextValue, Nothing, "Pick a value", "Give this variable the next of the send's own values";
        ["Ctrl-o"] ValuesFile, Files, "Values file", "Take values from a CSV keyed by phone";
        ["Esc"] Back, Nothing, "Back", "Back to the choices";
    }
    Drafting {
        ["Ctrl-s"] Open, Operator, "Submit to Meta", "Submit the draft for Meta's review";
        ["Tab"] Next, Nothing, "Next field", "Next field";
        ["Shift-Tab"] Previous, Nothing, "", "Previous field";
        ["Esc"] Back, Nothing, "Back", "Back to the choices; the draft is kept";
        ["Ctrl-n"] NextValue, Nothing, "Pick a value", "Give this variable the next of the send's own values";
        ["Ctrl-x"] Discard, Operator, "Discard", "Discard the draft";
    }
    Following {
        ["Enter"] Open, Nothing, "Fill it in", "Go on to the re-send, once Meta has approved it as utility";
        ["M"] OtherHalf, Operator, "Submit the marketing half", "Submit the split's promotion as a marketing template";
        ["R"] Refresh, Nothing, "Ask Meta", "Ask Meta for its status now";
        ["Esc"] Back, Nothing, "Back", "Back to the choices; the review carries on";
    }
}
