//! Going from one thing to another, and back.

use super::{
    campaigns::CampaignsScreen,
    held,
    keymap::KeyAction,
    view::{Tab, View},
};
use crate::{
    domain::types::{Address, BatchId},
    protocol::holds::HoldRow,
};

/// A person who keeps following links can go back this many steps.
const LONGEST_TRAIL: usize = 20;

/// A screen that opens over the one that led to it. Esc goes back.
#[derive(Clone, Debug)]
pub enum Place {
    Report(String),
    /// The people who are held in one campaign, or in all.
    People(Option<String>),
    /// The same for all, with the filter ready for typing.
    Search,
    PeopleOfBatch(BatchId),
    PossibleStops,
    /// The list of batches, with the cursor on this one.
    Batches(Option<BatchId>),
    Imports,
}

impl Place {
    fn screen(self) -> Box<dyn View> {
        match self {
            Self::Report(campaign) => Box::new(CampaignsScreen::visiting(campaign)),
            Self::People(campaign) => held::screen(held::PeopleList::of_campaign(campaign)),
            Self::Search => held::screen(held::PeopleList::searching()),
            Self::PeopleOfBatch(batch) => held::screen(held::PeopleList::of_batch(batch)),
            Self::PossibleStops => held::screen(held::PeopleList::of_possible_stops()),
            Self::Batches(batch) => held::screen(held::BatchList::at(batch)),
            Self::Imports => held::screen(held::ImportList::default()),
        }
    }
}

/// What the row under the cursor, or the subject of a dialog, leads to.
#[derive(Clone, Debug, Default)]
pub struct Links {
    pub person: Option<Address>,
    pub campaign: Option<String>,
    pub batch: Option<BatchId>,
    /// The person's own page is what is showing.
    pub shows_person: bool,
}

impl Links {
    pub fn of_hold(hold: &HoldRow) -> Self {
        Self {
            person: hold.recipient.clone(),
            campaign: Some(hold.campaign.clone()),
            batch: hold.batch,
            shows_person: false,
        }
    }

    /// Returns why an action that follows a link has nowhere to go.
    pub fn lacks(&self, action: KeyAction) -> Option<&'static str> {
        match action {
            KeyAction::Person if self.shows_person => Some("This is their page."),
            KeyAction::Person | KeyAction::Suppress | KeyAction::Consent if self.person.is_none() => {
                Some("No one person is named here. Press p to find somebody.")
            }
            KeyAction::Report if self.campaign.is_none() => Some("No campaign is named here."),
            _ => None,
        }
    }
}

/// A screen, and the dialogs that are open over it.
pub struct Stop {
    pub screen: Box<dyn View>,
    pub dialogs: Vec<Box<dyn View>>,
}

impl Stop {
    fn at(screen: Box<dyn View>) -> Self {
        Self { screen, dialogs: Vec::new() }
    }

    /// Returns the view that takes the keys.
    pub fn top(&self) -> &dyn View {
        self.dialogs.last().unwrap_or(&self.screen).as_ref()
    }

    pub fn top_mut(&mut self) -> &mut dyn View {
        self.dialogs.last_mut().unwrap_or(&mut self.screen).as_mut()
    }
}

/// A tab's own screen, and the places that were visited from it. Each is kept as it was left.
pub struct Trail {
    start: Stop,
    visits: Vec<Stop>,
}

impl Trail {
    pub fn of(tab: Tab) -> Self {
        Self { start: Stop::at(tab.screen()), visits: Vec::new() }
    }

    pub fn here(&self) -> &Stop {
        self.visits.last().unwrap_or(&self.start)
    }

    pub fn here_mut(&mut self) -> &mut Stop {
        self.visits.last_mut().unwrap_or(&mut self.start)
    }

    pub fn visit(&mut self, place: Place) {
        if self.visits.len() == LONGEST_TRAIL {
            self.visits.remove(0);
        }
        self.visits.push(Stop::at(place.screen()));
    }

    pub fn go_back(&mut self) {
        self.visits.pop();
    }

    pub fn go_to_start(&mut self) {
        self.visits.clear();
        self.start.dialogs.clear();
    }
}
