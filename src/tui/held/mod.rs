//! The Held screen: campaigns, the people in them, and the batches that were approved.

mod batches;
mod detail;
mod home;
mod imports;
mod overview;
mod people;
mod window;

use ratatui::layout::Rect;

pub use batches::{BATCHES, batch_target, cannot_stop, describe_batch};
pub use home::HomeScreen;

use self::{batches::BatchList, imports::ImportList, overview::CampaignOverview, people::PeopleList};
use super::{
    context::Cx,
    dialogs::{self, Confirm, DecisionTarget},
    keymap::{KeyAction, KeyScope},
    resend::ChooseStep,
    session::ConsoleSession,
    ui::{Canvas, Text, Typed},
    view::{Tab, View},
};
use crate::{domain::records::PauseTarget, protocol::decide::HoldAction};

const NO_TOKEN: &str = "The service has no token to send with. Press F to retry by file.";

/// One level of the screen.
trait Level: View {
    /// Returns what a decision made now would cover.
    fn target(&self) -> Option<DecisionTarget>;

    /// Returns the campaign under the cursor.
    fn campaign(&self) -> Option<&str>;

    /// Returns the hold under the cursor, whose message stands for the target's in a re-send.
    fn example(&self) -> Option<&str> {
        None
    }

    /// Returns the level that this action leads to, if it leads to one.
    fn deeper(&self, action: KeyAction) -> Option<Box<dyn Level>>;

    /// Returns whether Esc has something to clear here, before it goes back.
    fn clears(&self) -> bool {
        false
    }
}

/// A stack of levels, with the overview at the bottom.
#[derive(Default)]
pub struct HeldScreen {
    overview: CampaignOverview,
    /// The levels that were opened from the overview, with the deepest last.
    trail: Vec<Box<dyn Level>>,
}

impl HeldScreen {
    fn level(&self) -> &dyn Level {
        self.trail.last().map_or(&self.overview, |level| level.as_ref())
    }

    fn level_mut(&mut self) -> &mut dyn Level {
        match self.trail.last_mut() {
            Some(level) => level.as_mut(),
            None => &mut self.overview,
        }
    }
}

impl View for HeldScreen {
    fn scope(&self) -> KeyScope {
        self.level().scope()
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.level_mut().sync(cx);
    }

    fn unavailable(&self, action: KeyAction, session: &ConsoleSession) -> Option<String> {
        use KeyAction::*;
        let level = self.level();
        match action {
            Approve | Resend if !session.status.can_send => Some(NO_TOKEN.into()),
            Approve | Resend | Cancel | Dismiss | RetryByFile if level.target().is_none() => {
                Some("There is nothing here to act on.".into())
            }
            Report | OfferEnd | Export | PauseThis if level.campaign().is_none() => {
                Some("There is no campaign here.".into())
            }
            _ => level.unavailable(action, session),
        }
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        if self.trail.is_empty() {
            self.overview.stay();
        }
        let level = self.level();
        if let Some(deeper) = level.deeper(action) {
            self.trail.push(deeper);
            return;
        }
        let campaign = level.campaign().map(str::to_owned);
        let on_batches = level.scope() == KeyScope::Batches;
        match (action, level.target(), campaign) {
            (KeyAction::Back, ..) if !level.clears() => {
                self.trail.pop();
            }
            (KeyAction::Batches, ..) => self.trail = vec![Box::<BatchList>::default()],
            (KeyAction::Imports, ..) => self.trail = vec![Box::<ImportList>::default()],
            (KeyAction::RetryByFile | KeyAction::Import | KeyAction::PauseThis, ..) if on_batches => {
                self.level_mut().act(action, cx);
            }
            (KeyAction::Approve, Some(target), _) => {
                cx.open(Confirm::new(target, HoldAction::Retry { not_before: None }));
            }
            (KeyAction::Cancel, Some(target), _) => cx.open(Confirm::new(target, HoldAction::Cancel)),
            (KeyAction::Dismiss, Some(target), _) => cx.open(Confirm::new(target, HoldAction::Dismiss)),
            (KeyAction::RetryByFile, Some(target), _) => {
                cx.open(Confirm::new(target, HoldAction::RetryByFile));
            }
            (KeyAction::Resend, Some(target), _) => cx.open(ChooseStep::new(target, level.example())),
            (KeyAction::Report, _, campaign) => cx.go(Tab::Campaigns, campaign),
            (KeyAction::PauseThis, _, Some(campaign)) => {
                cx.open(dialogs::pause_or_resume(PauseTarget::Campaign(campaign), &cx.session));
            }
            (KeyAction::OfferEnd, _, Some(campaign)) => cx.open(dialogs::offer_end(campaign, &cx.session)),
            (KeyAction::Export, _, Some(campaign)) => cx.open(dialogs::export(campaign, None)),
            (KeyAction::Import, ..) => cx.open(dialogs::import("", None)),
            _ => self.level_mut().act(action, cx),
        }
    }

    fn typed(&mut self, typed: &Typed, cx: &mut Cx) {
        self.level_mut().typed(typed, cx);
    }

    fn show_campaign(&mut self, campaign: &str) {
        self.overview.show_campaign(campaign);
        self.trail = vec![Box::new(PeopleList::of_campaign(campaign))];
    }

    fn advice(&self, session: &ConsoleSession) -> Option<Text> {
        self.level().advice(session)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.level().draw(canvas, area, session);
    }
}
