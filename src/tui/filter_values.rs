//! The fields and values with which a filter can be completed.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::{
    context::Cx,
    query::Query,
    ui::{Completions, FilterBox},
};
use crate::{
    domain::records::{Block, HoldState, Wait},
    protocol::{
        feed::EventKind,
        filter::{Field, STATE_GROUPS},
        holds::ListBatches,
        report::ListCampaigns,
        templates::ListTemplates,
    },
    tui::held::BATCHES,
};

/// The lists that a filter's values come from. Each is fetched only once its field has been typed.
#[derive(Default)]
pub struct FilterValues {
    campaigns: Query<ListCampaigns>,
    templates: Query<ListTemplates>,
    batches: Query<ListBatches>,
}

impl FilterValues {
    /// Tells the box how its last word could go on.
    pub fn suggest(&mut self, filter: &mut FilterBox, fields: &[(&str, Field)], cx: &mut Cx) {
        if !filter.editing {
            return;
        }
        let text = filter.typed_text();
        let term = text.rsplit(' ').next().unwrap_or_default().trim_start_matches('!');
        filter.completions = match term.split_once(':') {
            None => Completions::new(&text, term, fields.iter().map(|(name, _)| format!("{name}:"))),
            Some((name, values)) => {
                let field = fields.iter().find(|(known, _)| *known == name);
                let candidates = field.map(|(_, field)| self.values(*field, cx)).unwrap_or_default();
                let quoted = |value: String| if value.contains(' ') { format!("\"{value}\"") } else { value };
                let value = values.rsplit(',').next().unwrap_or_default();
                Completions::new(&text, value, candidates.into_iter().map(quoted))
            }
        };
    }

    fn values(&mut self, field: Field, cx: &mut Cx) -> Vec<String> {
        let owned = |names: Vec<&str>| names.into_iter().map(String::from).collect();
        match field {
            Field::State => {
                owned(STATE_GROUPS.into_iter().chain(HoldState::ALL.map(HoldState::name)).collect())
            }
            Field::Reason => {
                let blocks = Block::VARIANTS.iter().map(|block| block.into());
                owned(blocks.chain(Wait::VARIANTS.iter().map(|wait| wait.into())).collect())
            }
            Field::Kind => owned(EventKind::VARIANTS.iter().map(|kind| kind.name()).collect()),
            Field::Campaign => {
                self.campaigns.sync(cx, 0, ListCampaigns);
                let campaigns = self.campaigns.value.iter().flat_map(|all| &all.campaigns);
                campaigns.map(|summary| summary.campaign.clone()).collect()
            }
            Field::Template => {
                self.templates.sync(cx, 0, ListTemplates { refresh: false });
                let rows = self.templates.value.iter().flat_map(|all| &all.templates);
                let names: BTreeSet<_> = rows.map(|row| row.template.name.clone()).collect();
                names.into_iter().collect()
            }
            Field::Batch => {
                self.batches.sync(cx, 0, BATCHES);
                self.batches.value.iter().flatten().map(|row| row.batch.to_string()).collect()
            }
            Field::Any | Field::Person | Field::Country | Field::Account | Field::Number | Field::Code => {
                Vec::new()
            }
        }
    }
}
