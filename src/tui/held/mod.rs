//! Home and the Held screen: campaigns, the people in them, and the batches that were approved.

mod batches;
mod detail;
mod due;
mod home;
mod imports;
mod next_step;
mod overview;
mod people;
mod window;

use ratatui::layout::Rect;

use self::overview::CampaignOverview;
pub use self::{
    batches::{BATCHES, BatchList, batch_target, cannot_stop, describe_batch},
    home::HomeScreen,
    imports::ImportList,
    people::PeopleList,
};
use super::{
    context::Cx,
    dialogs::{self, Confirm, DecisionTarget},
    keymap::{KeyAction, KeyScope},
    places::{Links, Place},
    resend::ChooseStep,
    session::ConsoleSession,
    ui::{Canvas, Text, Typed},
    view::View,
};
use crate::{domain::records::PauseTarget, protocol::decide::HoldAction};

const NO_TOKEN: &str = "The service has no token to send with. Press F to retry by file.";

/// A list on whose rows a decision can be made.
pub trait Level: View {
    /// Returns what a decision made now would cover.
    fn target(&self) -> Option<DecisionTarget>;

    /// Returns the hold under the cursor, whose message stands for the target's in a re-send.
    fn example(&self) -> Option<&str> {
        None
    }

    /// Returns whether Esc has something to clear here, before it goes back.
    fn clears(&self) -> bool {
        false
    }

    /// Hears that a key has acted on the row under the cursor.
    fn acted(&mut self) {}
}

/// A list, with the keys that decide about its rows.
#[derive(Default)]
pub struct Deciding<L>(L);

pub type HeldScreen = Deciding<CampaignOverview>;

pub fn screen(level: impl Level + 'static) -> Box<dyn View> {
    Box::new(Deciding(level))
}

impl<L: Level> View for Deciding<L> {
    fn scope(&self) -> KeyScope {
        self.0.scope()
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.0.sync(cx);
    }

    fn unavailable(&self, action: KeyAction, session: &ConsoleSession) -> Option<String> {
        use KeyAction::*;
        match action {
            Approve | Standing | Resend if !session.status.can_send => Some(NO_TOKEN.into()),
            Approve | Standing | Resend | Cancel | Dismiss | RetryByFile if self.0.target().is_none() => {
                Some("There is nothing here to act on.".into())
            }
            OfferEnd | Export | PauseThis if self.links().campaign.is_none() => {
                Some("There is no campaign here.".into())
            }
            _ => self.0.unavailable(action, session),
        }
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        let level = &mut self.0;
        let on_batches = level.scope() == KeyScope::Batches;
        match (action, level.target(), level.links().campaign) {
            (KeyAction::Back, ..) if !level.clears() => cx.go_back(),
            (KeyAction::Imports, ..) => cx.visit(Place::Imports),
            (KeyAction::RetryByFile | KeyAction::Import | KeyAction::PauseThis, ..) if on_batches => {
                level.act(action, cx);
            }
            (KeyAction::Approve, Some(target), _) => {
                cx.open(
                    Confirm::new(target, HoldAction::Retry { not_before: None }).keeping_lists(&cx.session),
                );
            }
            (KeyAction::Cancel, Some(target), _) => cx.open(Confirm::new(target, HoldAction::Cancel)),
            (KeyAction::Dismiss, Some(target), _) => cx.open(Confirm::new(target, HoldAction::Dismiss)),
            (KeyAction::RetryByFile, Some(target), _) => {
                cx.open(Confirm::new(target, HoldAction::RetryByFile).keeping_lists(&cx.session));
            }
            (KeyAction::Resend, Some(target), _) => cx.open(ChooseStep::new(target, level.example())),
            (KeyAction::PauseThis, _, Some(campaign)) => {
                cx.open(dialogs::pause_or_resume(PauseTarget::Campaign(campaign), &cx.session));
            }
            (KeyAction::OfferEnd, _, Some(campaign)) => cx.open(dialogs::offer_end(campaign, &cx.session)),
            (KeyAction::Export, _, Some(campaign)) => cx.open(dialogs::export(campaign, None)),
            (KeyAction::Import, ..) => cx.open(dialogs::import("", None, &cx.session)),
            _ => return level.act(action, cx),
        }
        level.acted();
    }

    fn typed(&mut self, typed: &Typed, cx: &mut Cx) {
        self.0.typed(typed, cx);
    }

    fn links(&self) -> Links {
        self.0.links()
    }

    fn advice(&self, session: &ConsoleSession) -> Option<Text> {
        self.0.advice(session)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.0.draw(canvas, area, session);
    }
}
