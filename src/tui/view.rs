//! What a screen or a dialog must do.
//!
//! To add a screen: implement [`View`], give it a [`Tab`], and list its keys in `keymap::table`.

use ratatui::layout::Rect;

use super::{
    account::AccountScreen,
    audit::AuditScreen,
    campaigns::CampaignsScreen,
    context::Cx,
    feed::FeedScreen,
    held::{HeldScreen, HomeScreen},
    keymap::{KeyAction, KeyScope},
    places::Links,
    session::ConsoleSession,
    templates::TemplatesScreen,
    ui::{Canvas, Text, Typed},
};

/// A screen or a dialog.
pub trait View {
    /// Returns which keys work now.
    fn scope(&self) -> KeyScope;

    /// Returns whether typing goes into a text field now.
    fn takes_text(&self) -> bool {
        self.scope().takes_text()
    }

    /// Runs after every message while the view is showing: takes answers in, and asks for what it lacks.
    fn sync(&mut self, _cx: &mut Cx) {}

    /// Returns why one of the scope's actions cannot be done now. The footer then leaves it out.
    fn unavailable(&self, _action: KeyAction, _session: &ConsoleSession) -> Option<String> {
        None
    }

    /// Carries out the action of a key that was pressed.
    fn act(&mut self, action: KeyAction, cx: &mut Cx);

    /// Takes a paste, or a key that the scope does not bind.
    fn typed(&mut self, _typed: &Typed, _cx: &mut Cx) {}

    /// Returns the person, the campaign and the batch that the keys of [`KeyScope::Linked`] lead to.
    fn links(&self) -> Links {
        Links::default()
    }

    /// Returns what to do next, which the header shows when nothing is wrong.
    fn advice(&self, _session: &ConsoleSession) -> Option<Text> {
        None
    }

    /// Returns what quitting now would lose.
    fn unsaved(&self) -> Option<&'static str> {
        None
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession);
}

/// The screens, in the order of their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Tab {
    Home,
    Feed,
    Held,
    Campaigns,
    Templates,
    Account,
    Audit,
}

impl Tab {
    pub fn screen(self) -> Box<dyn View> {
        match self {
            Self::Home => Box::<HomeScreen>::default(),
            Self::Feed => Box::<FeedScreen>::default(),
            Self::Held => Box::<HeldScreen>::default(),
            Self::Campaigns => Box::<CampaignsScreen>::default(),
            Self::Templates => Box::<TemplatesScreen>::default(),
            Self::Account => Box::<AccountScreen>::default(),
            Self::Audit => Box::<AuditScreen>::default(),
        }
    }
}
