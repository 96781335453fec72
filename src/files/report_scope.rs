//! Which rows of a file are the campaign's own messages. A log may cover other campaigns, and a list may have
//! nothing but replies or opt-outs.

use std::collections::{BTreeSet, HashMap};

use super::{
    cell::key,
    columns::{filled, listed},
    explanation::{Explanation, FileOption},
    fields::{ColumnField, has_any, words},
    people_table::PeopleTable,
    row::TableRow,
};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum ReportScope {
    AllRows,
    /// The rows whose campaign column has this name, as [`key`] spells it.
    Campaign(String),
    /// Every row is a person's own message.
    OnlyReplies,
    /// The rows say who replied or opted out, and nothing of any message.
    OnlyWords,
}

impl ReportScope {
    /// Judges a file that tells of messages, and notes what the user should know.
    pub fn of_report(people: &mut PeopleTable) -> Self {
        let column = people.mapping.first(ColumnField::Campaign);
        let names: BTreeSet<&str> = column.into_iter().flat_map(|it| filled(&people.sample, it)).collect();
        let names: Vec<String> = names.into_iter().map(str::to_owned).collect();
        let wanted = people.options.campaign.as_deref().map(key);
        let own = wanted.filter(|wanted| names.iter().any(|name| key(name) == *wanted));
        let note = match (&own, names.len()) {
            (_, ..=1) => None,
            (Some(_), _) => Some(Explanation::new(format!(
                "It is a log of several campaigns: {}. Of the others' rows, only replies and opt-outs are read; ",
                listed(&names)
            )).option(FileOption::Columns).text(" campaign= imports them all as one.")),
            (None, _) => Some(Explanation::new(format!(
                "Warning: it is a log of several campaigns, and they all count as one: {}. \
                 Import it under one of those names to take only that campaign's rows.",
                listed(&names)
            ))),
        };
        people.table.notes.extend(note);
        own.map_or(Self::AllRows, Self::Campaign)
    }

    /// Judges a file that gives no outcome, by its name and its headers.
    pub fn of_list(people: &PeopleTable) -> Option<Self> {
        let time = people.mapping.first(ColumnField::SentAt).map(|column| &*people.table.headers[column]);
        let file = people.table.name.rsplit('/').next();
        let says_incoming =
            |name: &str| has_any(&words(name), "received replied replies inbox inbound incoming");
        if people.mapping.has_any(&[ColumnField::Text]) && time.into_iter().chain(file).any(says_incoming) {
            return Some(Self::OnlyReplies);
        }
        let telling = [ColumnField::Reply, ColumnField::RepliedAt, ColumnField::OptedOut];
        let is_filled = |column| !filled(&people.sample, column).is_empty();
        telling
            .into_iter()
            .flat_map(|field| people.mapping.all(field))
            .any(is_filled)
            .then_some(Self::OnlyWords)
    }

    pub fn has_message(&self, people: &PeopleTable, row: &TableRow) -> bool {
        match self {
            Self::AllRows => true,
            Self::Campaign(own) => ["", own].contains(&&*key(people.cell(row, ColumnField::Campaign))),
            Self::OnlyReplies | Self::OnlyWords => false,
        }
    }
}

/// Returns a warning if these rows send one person different texts, and no template tells them apart.
pub(super) fn mixed_texts<'a>(
    people: &PeopleTable,
    rows: impl Iterator<Item = &'a TableRow>,
) -> Option<Explanation> {
    if people.mapping.has_any(&[ColumnField::Template]) {
        return None;
    }
    let mut texts = HashMap::new();
    let mut sent = rows.filter(|row| !people.cell(row, ColumnField::Text).is_empty());
    let other = sent.find(|row| {
        let text = people.cell(row, ColumnField::Text);
        *texts.entry(people.cell(row, ColumnField::Phone)).or_insert(text) != text
    })?;
    Some(Explanation::new(format!(
        "Warning: line {} sends a person a second, different text. Every row counts as this campaign's message, \
         so filter the log to that message first.",
        other.line
    )))
}
