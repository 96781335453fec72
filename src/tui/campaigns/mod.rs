//! The Campaigns screen: what became of each campaign's capped messages.

use ratatui::layout::Rect;

use super::{
    context::Cx,
    keymap::{Action, Scope},
    query::Query,
    session::Session,
    ui::{Canvas, Column, Cursor, Row, Text, ok, strong},
    view::{Tab, View},
};
use crate::{
    domain::{state::State, text::count},
    protocol::holds::{HeldCampaign, ListHeldCampaigns},
};

const COLUMNS: [Column; 3] =
    [Column::new("CAMPAIGN", 14).up_to(32), Column::number("CAPPED", 9), Column::number("RECOVERED", 9)];

#[derive(Default)]
pub struct Campaigns {
    list: Query<ListHeldCampaigns>,
    cursor: Cursor,
    chosen: Option<String>,
}

impl Campaigns {
    fn rows(&self) -> &[HeldCampaign] {
        self.list.value.as_deref().unwrap_or_default()
    }
}

impl View for Campaigns {
    fn scope(&self) -> Scope {
        Scope::Campaigns
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.list.sync(cx, cx.session.holds_revision(), ListHeldCampaigns);
        let found = self.rows().iter().position(|row| Some(&row.campaign) == self.chosen.as_ref());
        self.cursor.follow(found, self.rows().len());
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        self.cursor.act(action, self.rows().len());
        self.chosen = self.rows().get(self.cursor.index).map(|row| row.campaign.clone());
        if action == Action::Open {
            cx.go(Tab::Held, self.chosen.clone());
        }
    }

    fn show_campaign(&mut self, campaign: &str) {
        self.chosen = Some(campaign.to_owned());
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &Session) {
        let inside = canvas.panel(area, strong("Campaigns"));
        match self.list.shown() {
            Err(instead) => canvas.notice(inside, &[instead]),
            Ok(rows) => canvas.table(inside, &COLUMNS, &self.cursor, rows.len(), |index| {
                let HeldCampaign { campaign, holds, .. } = &rows[index];
                let recovered = holds.get(&State::Recovered).copied().unwrap_or(0);
                Row::from([Text::from(campaign), count(holds.values().sum()).into(), ok(count(recovered))])
            }),
        }
    }
}
