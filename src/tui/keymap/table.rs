//! Every key. Within a scope, the footer offers them in this order.

use super::{Binding, Needs};
use crate::tui::view::Tab;

/// What a key asks for. The view in front decides what that means there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum KeyAction {
    Go(Tab), NextTab, PreviousTab, Help, Palette, Mask, Fold, Theme, Repaint, Suspend, Quit,
    FindPerson, Person, Recovery, Orders, Audience, SavePage, Pause, Resume, PauseThis, Replies, Reload,
    Up, Down, Left, Right, PageUp, PageDown, Top, Bottom, Open, Back, Next, Previous, Confirm,
    Filter, Complete, MoreFields, Copy, Freeze, Refresh, Sort, Reverse, ShowClosed, Mark, MarkRange, MarkAll,
    Approve, Standing, Resend, Cancel, Dismiss, RetryByFile, OfferEnd, Suppress, Consent, Batches, Report,
    Import, Imports, Undo, Export, Options,
    Compare, Cohorts, HeldPeople, Note, Rename, Merge, Split,
    Discard, OtherHalf, ValuesFile, NextValue,
}

/// A set of keys that work together, such as those of one screen or dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum KeyScope {
    Always, NotTyping, Screens, Moving, Linked,
    Feed, Deciding, HeldCampaigns, People, Batches, Imports, Templates, Account, Audit,
    Campaigns, CampaignReport, Managing, Cohorts,
    Filter, Palette, Reader, Details, Help, Form, Question, Confirm, ConfirmByName, Outcome,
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
            Self::NotTyping => "Outside text fields",
            Self::Linked => "From an event, a hold, a batch or an audit entry",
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
            Self::Cohorts => "Campaigns: groups of people",
            Self::Templates => "Templates",
            Self::Account => "Account",
            Self::Audit => "Audit",
            Self::Filter => "Typing a filter",
            Self::Palette => "The command palette",
            Self::Reader => "Reading",
            Self::Details => "Details",
            Self::Help => "Help",
            Self::Question => "Questions",
            Self::Form => "Forms and questions",
            Self::Confirm => "Confirming a decision",
            Self::ConfirmByName => "Confirming a standing approval",
            Self::Outcome => "After a decision",
            Self::Choosing => "Utility message: choosing a way",
            Self::Filling => "Utility message: filling in a template",
            Self::Drafting => "Utility message: writing a template",
            Self::Following => "Utility message: Meta's review",
        }
    }

    /// Returns the scopes whose keys also work in this one.
    pub fn inherits(self) -> &'static [Self] {
        match self {
            Self::Always
            | Self::NotTyping
            | Self::Screens
            | Self::Moving
            | Self::Linked
            | Self::Deciding
            | Self::Managing
            | Self::Filter
            | Self::Palette
            | Self::Form
            | Self::ConfirmByName
            | Self::Filling
            | Self::Drafting => &[],
            Self::Confirm | Self::Following => &[Self::NotTyping],
            Self::Question => &[Self::Form, Self::NotTyping],
            Self::Templates | Self::Account => &[Self::Moving, Self::Screens, Self::NotTyping],
            Self::Feed | Self::Batches | Self::Imports | Self::Cohorts | Self::Audit => {
                &[Self::Linked, Self::Moving, Self::Screens, Self::NotTyping]
            }
            Self::HeldCampaigns | Self::People => {
                &[Self::Deciding, Self::Linked, Self::Moving, Self::Screens, Self::NotTyping]
            }
            Self::Campaigns | Self::CampaignReport => {
                &[Self::Managing, Self::Moving, Self::Screens, Self::NotTyping]
            }
            Self::Details => &[Self::Reader, Self::Linked, Self::Moving, Self::NotTyping],
            Self::Reader | Self::Outcome | Self::Choosing => &[Self::Moving, Self::NotTyping],
            Self::Help => &[Self::Moving],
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
        ["e"] Replies, Nothing, "Replies", "Read the replies that may be asking to stop";
        ["L"] Recovery, Nothing, "", "See what retries recover: by wait, hour, country and more";
        ["A"] Audience, Files, "", "Check an audience before a send, and save whom to send to";
        ["O"] Orders, OperatorAndFiles, "", "Import a shop's orders, to leave buyers out and count revenue";
        ["P"] Pause, Operator, "Pause", "Pause all sending";
        ["U"] Resume, CaughtUp, "", "Resume sending after a pause, a halt or a brake";
        ["m"] Mask, Nothing, "", "Mask or show phone numbers";
        ["d"] Fold, Nothing, "", "Hide or show the pane of details";
        ["T"] Theme, Nothing, "", "Switch to the next theme";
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
    Linked {
        ["w"] Person, Nothing, "Who", "Show the person, and all that happened to them";
        ["r"] Report, Nothing, "Reach", "See the campaign's reach";
        ["b"] Batches, Nothing, "Batches", "Follow or stop approved batches";
        ["C"] Consent, Operator, "Is it a stop?", "Settle whether this person asked to stop";
        ["B"] Suppress, Operator, "Suppress", "Suppress this person, or take them off that list";
    }
    NotTyping {
        ["?"] Help, Nothing, "Help", "Help for this screen";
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
        ["f"] Freeze, Nothing, "Freeze/follow", "Freeze this view, or follow new events again";
        ["y"] Copy, Nothing, "Copy", "Copy the event's line";
        ["Esc"] Back, Nothing, "Clear", "Clear the filter, or follow again";
    }
    HeldCampaigns {
        ["a"] Approve, CaughtUp, "Approve retries", "Approve the campaign's one retry, after a preview";
        ["Enter"] Open, Nothing, "People", "List the campaign's held people";
        ["s"] Standing, CaughtUp, "", "Give a standing approval: retry this campaign's holds as they fall due";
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
    }
    Deciding {
        ["u"] Resend, CaughtUp, "Utility", "Send a utility message instead, if the capped one has such a version";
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
        ["F"] RetryByFile, OperatorAndFiles, "Save file", "Save a retry file again";
        ["I"] Import, OperatorAndFiles, "Import report", "Import the provider's report on a retry file";
        ["y"] Copy, Nothing, "", "Copy the batch's id";
        ["Esc"] Back, Nothing, "Back", "Go back";
    }
    Imports {
        ["u"] Undo, CaughtUp, "Undo", "Take the import back, after showing what changes";
        ["I"] Import, OperatorAndFiles, "Import", "Import a provider's report or a send log";
        ["y"] Copy, Nothing, "", "Copy the import's id";
        ["Esc"] Back, Nothing, "Back", "Go back";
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
        ["Esc"] Back, Nothing, "Back", "Go back";
        ["y"] Copy, Nothing, "", "Copy this page";
    }
    Managing {
        ["w"] Cohorts, Nothing, "Who", "See who was capped, unreached, recovered or engaged";
        ["X"] Export, Files, "Export", "Export a group of the campaign's people as CSV";
        ["W"] SavePage, Files, "", "Save the report as a web page";
        ["H"] HeldPeople, Nothing, "Held", "Go to the campaign's holds";
        ["N"] Note, Operator, "Note", "Set the campaign's note and audience size";
        ["E"] OfferEnd, Operator, "End", "Set when the campaign's offer ends";
        ["R"] Rename, Operator, "Rename", "Rename the campaign";
        ["M"] Merge, Operator, "Merge", "Merge the campaign into another";
        ["S"] Split, Operator, "Split", "Split the campaign at a time";
    }
    Cohorts {
        ["→" "l"] Next, Nothing, "Next group", "Next group";
        ["←" "h"] Previous, Nothing, "", "Previous group";
        ["X"] Export, Files, "Export", "Export this group as CSV";
        ["Enter"] Open, Nothing, "Timeline", "Show the person's whole timeline";
        ["Esc"] Back, Nothing, "Back", "Back to the campaign";
        ["R"] Refresh, Nothing, "Refresh", "Read the group again";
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
        ["R"] Reload, Operator, "Reload config", "Have the service read its config file again";
        ["y"] Copy, Nothing, "Copy", "Copy this page";
    }
    Audit {
        ["Enter"] Open, Nothing, "Details", "Show the whole entry, and whom it touched";
        ["/"] Filter, Nothing, "Person", "Show only the entries that touched one phone number";
        ["Esc"] Back, Nothing, "Clear", "Clear the filter";
    }
    Filter {
        ["Enter"] Open, Nothing, "Keep", "Keep the filter, and return to the list";
        ["Tab"] Complete, Nothing, "Complete", "Complete a field's name or its value";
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
    Help {
        ["Esc" "Enter" "q" "?"] Back, Nothing, "Close", "Close the help";
    }
    Form {
        ["Enter"] Confirm, Nothing, "Continue", "Submit the form, or press the button in focus";
        ["Tab"] Complete, Nothing, "Next", "Complete a file's path, or go to the next field or button";
        ["↓"] Next, Nothing, "", "Next field or button";
        ["Ctrl-o"] MoreFields, Nothing, "More options", "Show the fields that are seldom needed";
        ["Shift-Tab" "↑"] Previous, Nothing, "", "Previous field or button";
        ["Esc"] Back, Nothing, "Go back", "Close, changing nothing";
    }
    Question {
        ["PgDn"] PageDown, Nothing, "", "A page down, in a long question";
        ["PgUp"] PageUp, Nothing, "", "A page up";
    }
    Confirm {
        ["Tab"] Next, Nothing, "Switch button", "Move between the buttons";
        ["←"] Left, Nothing, "", "Move to Go back";
        ["→"] Right, Nothing, "", "Move to the button that goes ahead";
        ["Enter"] Confirm, Nothing, "Choose", "Press the button in focus, or confirm a typed count";
        ["Esc"] Back, Nothing, "Go back", "Close, changing nothing";
        ["o"] Options, Nothing, "Options", "Set a limit, a delay, a budget, lists of people or a holdout";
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
        ["Enter"] Open, CaughtUp, "Preview", "Check every person's message, and preview the sending";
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
        ["Enter"] Open, Nothing, "Fill it in", "Go on to send it, once Meta has approved it as utility";
        ["M"] OtherHalf, Operator, "Submit the marketing half", "Submit the split's promotion as a marketing template";
        ["R"] Refresh, Nothing, "Ask Meta", "Ask Meta for its status now";
        ["Esc"] Back, Nothing, "Back", "Back to the choices; the review carries on";
    }
}
