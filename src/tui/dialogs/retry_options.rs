//! The form fields that choose whom to retry, and how.

use super::{FIELD_NAMES, open_input};
use crate::{
    client::amounts,
    domain::records::Endpoint,
    files::{PhoneList, RankedList, ReadOptions},
    protocol::{Fault, decide::RetryOptions},
    text::counted,
    tui::{
        keymap::Needs,
        session::ConsoleSession,
        ui::{Choice, ChoiceField, Fields, TextField},
    },
};

/// What was entered. It is kept as typed, so that the form opens again as it was left.
#[derive(Clone, Default)]
pub struct RetryAnswers {
    budget: String,
    best_first: bool,
    standing_template: String,
    holdout: String,
    waits: String,
    only: String,
    rank_by: String,
    except: String,
    country: String,
    include_buyers: bool,
    route: Option<Endpoint>,
    bid: String,
}

pub struct RetryFields {
    budget: TextField,
    best_first: ChoiceField<bool>,
    standing_template: TextField,
    holdout: TextField,
    waits: TextField,
    only: TextField,
    rank_by: TextField,
    except: TextField,
    country: TextField,
    include_buyers: ChoiceField<bool>,
    route: ChoiceField<Option<Endpoint>>,
    bid: TextField,
}

impl RetryFields {
    pub fn add(fields: &mut Fields, before: &RetryAnswers, session: &ConsoleSession) -> Self {
        // Completing a path lists a folder, which a login without file access must not do.
        let add_path = if session.no_files { Fields::add_line } else { Fields::add_input_path };
        let orders = [
            (false, "the soonest due", "A budget always takes the likeliest to be delivered."),
            (
                true,
                "the likeliest",
                "The likeliest to be delivered, going by this account's earlier retries.",
            ),
        ];
        let buyers = [
            (false, "leave out", "People who have ordered since their cap get no retry."),
            (true, "include", "People who have ordered since their cap get it too."),
        ];
        let routes = [
            (None, "as first sent", "The retry goes through the API that the capped message went through."),
            (Some(Endpoint::Messages), "Cloud API", "The cap applies on both APIs."),
            (Some(Endpoint::MarketingMessages), "Marketing Messages API", "The cap applies on both APIs."),
        ];
        Self {
            budget: fields.add_line(
                "Budget",
                &before.budget,
                "The most to spend, in your currency. Empty for no budget.",
            ),
            best_first: add_choice(fields, "Take first", orders, before.best_first),
            standing_template: fields.add_line(
                "Standing template",
                &before.standing_template,
                "A template's name. The campaign's later holds of it are then approved as they fall due.",
            ),
            holdout: fields.add_line(
                "Hold out, %",
                &before.holdout,
                "Such as 10. That share gets no retry, so that the report can say what the retry earned.",
            ),
            waits: fields.add_line(
                "Compare waits",
                &before.waits,
                "Two waits in hours, such as 24,48. Half get each, at random.",
            ),
            only: add_path(
                fields,
                "Only those in",
                &before.only,
                "A file of phones. Nobody else is retried.",
            ),
            rank_by: fields.add_line(
                "Rank by",
                &before.rank_by,
                "A column of that file. The highest number goes first.",
            ),
            except: add_path(fields, "Except those in", &before.except, "A file of phones to leave out."),
            country: fields.add_line(
                "Country",
                given(&before.country).unwrap_or(&session.country),
                "Such as India, for numbers in those files that lack their code.",
            ),
            include_buyers: add_choice(fields, "Buyers", buyers, before.include_buyers),
            route: add_choice(fields, "Send through", routes, before.route),
            bid: fields.add_line(
                "Bid times",
                &before.bid,
                "Such as 1.5, on the Marketing Messages API. It may not lift the cap.",
            ),
        }
    }

    pub fn read(&self, fields: &Fields) -> RetryAnswers {
        RetryAnswers {
            budget: fields.text(self.budget),
            best_first: fields.picked(&self.best_first),
            standing_template: fields.text(self.standing_template),
            holdout: fields.text(self.holdout),
            waits: fields.text(self.waits),
            only: fields.text(self.only),
            rank_by: fields.text(self.rank_by),
            except: fields.text(self.except),
            country: fields.text(self.country),
            include_buyers: fields.picked(&self.include_buyers),
            route: fields.picked(&self.route),
            bid: fields.text(self.bid),
        }
    }
}

/// Adds a choice that starts on `picked`.
fn add_choice<T: Copy + PartialEq, const N: usize>(
    fields: &mut Fields,
    label: &str,
    choices: [(T, &str, &str); N],
    picked: T,
) -> ChoiceField<T> {
    fields.add_choice_at(label, choices.map(|(value, name, hint)| Choice::new(value, name, hint)), &picked)
}

impl RetryAnswers {
    pub fn standing(budget: String, template: String) -> Self {
        Self { budget, standing_template: template, ..Self::default() }
    }

    /// Returns the answers that name lists of people, and no others.
    pub fn only_lists(&self) -> Self {
        let Self { only, rank_by, except, country, .. } = self.clone();
        Self { only, rank_by, except, country, ..Self::default() }
    }

    /// Returns every option but the two tables, or the first mistake.
    pub fn options(&self, session: &ConsoleSession) -> Result<RetryOptions, String> {
        let names_a_file = !self.only.is_empty() || !self.except.is_empty();
        if names_a_file && let Some(why) = session.lacks(Needs::Files) {
            return Err(why);
        }
        if !self.rank_by.is_empty() && self.only.is_empty() {
            return Err("Rank by: name the file that has this column, under [Only those in].".into());
        }
        Ok(RetryOptions {
            budget: parse("Budget", &self.budget, amounts::amount)?,
            best_first: self.best_first,
            only: None,
            except: Vec::new(),
            include_buyers: self.include_buyers,
            holdout_percent: parse("Hold out", &self.holdout, amounts::percent)?,
            compare_waits: parse("Compare waits", &self.waits, amounts::two_waits)?,
            route: self.route,
            bid_multiplier: parse("Bid times", &self.bid, amounts::amount)?,
            standing_template: given(&self.standing_template).map(String::from),
        })
    }

    /// Reads the two tables into `options`, and words what could not be read. A disk can be slow, so this
    /// belongs on a worker.
    pub fn with_tables(&self, mut options: RetryOptions) -> Result<(RetryOptions, Option<String>), Fault> {
        let country = parse("Country", &self.country, str::parse).map_err(Fault::Invalid)?;
        let reading = ReadOptions { country, ..ReadOptions::default() };
        let mut unread = None;
        if let Some(path) = given(&self.only) {
            let list = RankedList::read(open_input(path)?, given(&self.rank_by), &reading)?;
            let rows = counted(list.rejected.len() as u64, "row", "rows");
            unread = list.rejected.first().map(|first| {
                format!("{rows} of the list could not be read in full, such as {}", first.worded(FIELD_NAMES))
            });
            options.only = Some(list.people);
        }
        if let Some(path) = given(&self.except) {
            options.except = PhoneList::read_whole(open_input(path)?, &reading)?;
        }
        Ok((options, unread))
    }
}

fn given(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn parse<T, E: std::fmt::Display>(
    label: &str,
    text: &str,
    read: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>, String> {
    given(text).map(read).transpose().map_err(|why| format!("{label}: {why}."))
}
