//! The Campaigns screen: how many each reached, why not more, and who they are.

mod charts;
mod cohorts;
mod list;
mod pages;
mod settings;

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::{
    context::Cx,
    dialogs,
    keymap::{KeyAction, KeyScope},
    places::{Links, Place},
    query::Query,
    session::ConsoleSession,
    ui::{Canvas, ListCursor, Scroll, Text},
    view::View,
};
use crate::{
    protocol::report::{GetReport, ListCampaigns},
    wording::reports::{CampaignSummary, Report},
};
use cohorts::Cohorts;
pub use list::draw_gist;
use pages::ReportPage;

/// The list of campaigns, and the chosen one's report and cohorts.
#[derive(Default)]
pub struct CampaignsScreen {
    list: Query<ListCampaigns>,
    report: Query<GetReport>,
    cursor: ListCursor,
    /// The cursor follows the name, since new campaigns push the others down.
    chosen: Option<String>,
    marked: BTreeSet<String>,
    /// The open page of the chosen campaign's report; `None` shows the list.
    page: Option<ReportPage>,
    scroll: Scroll,
    /// When this is open, it covers the list or the page.
    cohorts: Option<Cohorts>,
    /// Another screen led to one report, and Esc goes back there.
    is_visit: bool,
}

impl CampaignsScreen {
    /// Opens at a campaign's report, for someone who has come from another screen.
    pub fn visiting(campaign: String) -> Self {
        Self { chosen: Some(campaign), page: Some(ReportPage::Reach), is_visit: true, ..Self::default() }
    }

    fn rows(&self) -> &[CampaignSummary] {
        self.list.value.as_ref().map_or(&[], |all| &all.campaigns)
    }

    fn report(&self) -> Option<&Report> {
        self.report.value.as_ref().filter(|report| Some(&report.summary.campaign) == self.chosen.as_ref())
    }

    /// Returns the chosen campaign's figures. They are the report's own once it has come, so that one screen
    /// never shows two moments.
    fn summary(&self) -> Option<&CampaignSummary> {
        let listed = || self.rows().iter().find(|row| Some(&row.campaign) == self.chosen.as_ref());
        self.report().map(|report| &report.summary).or_else(listed)
    }

    fn turn_to(&mut self, page: Option<ReportPage>) {
        self.page = page;
        self.scroll = Scroll::default();
    }

    fn act_on(&mut self, summary: &CampaignSummary, action: KeyAction, cx: &mut Cx) {
        let campaign = summary.campaign.clone();
        let names = || self.rows().iter().map(|row| row.campaign.clone()).collect();
        match (action, self.page) {
            (KeyAction::Open, None) => self.turn_to(Some(ReportPage::Reach)),
            (KeyAction::Next, Some(page)) => self.turn_to(Some(page.next())),
            (KeyAction::Previous, Some(page)) => self.turn_to(Some(page.previous())),
            (KeyAction::Compare, _) => self.turn_to(Some(ReportPage::Compare)),
            (KeyAction::Back, Some(_)) => self.turn_to(None),
            (KeyAction::Back, None) => self.marked.clear(),
            (KeyAction::Mark, _) => {
                if !self.marked.remove(&campaign) {
                    self.marked.insert(campaign);
                }
            }
            (KeyAction::Copy, Some(page)) => cx.copy(self.copy_of(page, &cx.session)),
            (KeyAction::Cohorts, _) => self.cohorts = Some(Cohorts::of(campaign)),
            (KeyAction::Export, _) => cx.open(dialogs::export(campaign, None)),
            (KeyAction::SavePage, _) => cx.open(dialogs::save_page(campaign)),
            (KeyAction::HeldPeople, _) => cx.visit(Place::People(Some(campaign))),
            (KeyAction::OfferEnd, _) => cx.open(dialogs::offer_end(campaign, &cx.session)),
            (KeyAction::Note, _) => cx.open(settings::note(summary)),
            (KeyAction::Rename, _) => cx.open(settings::rename(campaign, names())),
            (KeyAction::Merge, _) => cx.open(settings::merge(campaign, names())),
            (KeyAction::Split, _) => cx.open(settings::split(campaign, &cx.session)),
            (_, Some(_)) => self.scroll.act(action),
            (_, None) => {
                self.cursor.act(action, self.rows().len());
                self.chosen = self.rows().get(self.cursor.index).map(|row| row.campaign.clone());
            }
        }
    }
}

impl View for CampaignsScreen {
    fn scope(&self) -> KeyScope {
        match (&self.cohorts, self.page) {
            (Some(_), _) => KeyScope::Cohorts,
            (None, Some(_)) => KeyScope::CampaignReport,
            (None, None) => KeyScope::Campaigns,
        }
    }

    fn sync(&mut self, cx: &mut Cx) {
        let revision = cx.session.status.revision;
        let is_news = self.list.sync(cx, revision, ListCampaigns);
        let found = self.rows().iter().position(|row| Some(&row.campaign) == self.chosen.as_ref());
        self.cursor.follow(found, self.rows().len());
        if is_news {
            let names: BTreeSet<_> = self.rows().iter().map(|row| row.campaign.clone()).collect();
            self.marked.retain(|name| names.contains(name));
            if found.is_none() && self.is_visit && cx.navigations.is_empty() {
                cx.go_back();
                return cx.refuse(
                    "That campaign has no report under this name. The Campaigns screen (3) has them all.",
                );
            }
            if found.is_none() {
                self.chosen = self.rows().get(self.cursor.index).map(|row| row.campaign.clone());
                self.page = None;
                self.cohorts = None;
            }
        }
        if let Some(campaign) = self.chosen.clone() {
            self.report.sync(cx, revision, GetReport { campaign });
        }
        if let Some(cohorts) = &mut self.cohorts {
            cohorts.sync(cx);
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        use KeyAction::*;
        let needs_campaign = matches!(
            action,
            Open | Mark
                | Compare
                | Cohorts
                | Export
                | SavePage
                | HeldPeople
                | OfferEnd
                | Note
                | Rename
                | Merge
                | Split
        );
        let is_list = self.scope() == KeyScope::Campaigns;
        let why = match (action, self.summary()) {
            (Back, _) if is_list && !self.is_visit && self.marked.is_empty() => "Nothing is marked.",
            _ if needs_campaign && is_list && self.list.shown().is_err() => "The campaigns have not loaded.",
            (HeldPeople, Some(summary)) if summary.counts.capped == 0 => {
                "Nobody in this campaign was capped."
            }
            (_, None) if needs_campaign => "There is no campaign yet.",
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (&mut self.cohorts, action) {
            (Some(_), KeyAction::Back) => self.cohorts = None,
            (Some(cohorts), _) => cohorts.act(action, cx),
            (None, KeyAction::Back) if self.is_visit => cx.go_back(),
            (None, _) => match self.summary().cloned() {
                Some(summary) => self.act_on(&summary, action, cx),
                None if action == KeyAction::Back => self.turn_to(None),
                None => {}
            },
        }
    }

    fn links(&self) -> Links {
        Links { person: self.cohorts.as_ref().and_then(Cohorts::person), ..Links::default() }
    }

    fn advice(&self, _: &ConsoleSession) -> Option<Text> {
        self.list.value.as_ref().filter(|all| !all.campaigns.is_empty()).map(|all| Text::from(&all.trend))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        match (&self.cohorts, self.page) {
            (Some(cohorts), _) => cohorts.draw(canvas, area, session),
            (None, Some(page)) => self.draw_page(page, canvas, area, session),
            (None, None) => self.draw_list(canvas, area, session),
        }
    }
}
