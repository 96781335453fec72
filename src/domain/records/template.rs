//! Message templates: their text and their variables.

use std::{collections::BTreeMap, ops::Range};

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Quality, TemplateStatus},
    types::{Category, LanguageId, TemplateId},
};

/// Returns a language code in the API's spelling. Webhooks write `en-US` where the API writes `en_US`.
pub fn normalise_language(code: &str) -> String {
    match code.trim().split_once(['-', '_']) {
        Some((language, region)) => format!("{}_{}", language.to_lowercase(), region.to_uppercase()),
        None => code.trim().to_lowercase(),
    }
}

/// A template's name and language, as they are written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateName {
    pub name: String,
    pub language: String,
}

/// The ids of a template's name and language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TemplateRef {
    pub name: TemplateId,
    pub language: LanguageId,
}

impl TemplateRef {
    pub fn of(name: &str, language: &str) -> Self {
        Self { name: TemplateId::of(name), language: LanguageId::of(&normalise_language(language)) }
    }
}

/// One template in one language, as Meta has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub id: String,
    pub name: String,
    pub language: String,
    pub status: TemplateStatus,
    pub category: Category,
    /// The category that Meta has said it will become.
    pub pending_category: Option<Category>,
    pub quality: Option<Quality>,
    pub rejected_reason: Option<String>,
    pub content: Content,
}

/// What a recipient sees, with placeholders or with their values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub header: String,
    /// `image`, `video`, `document` or `location`, when the header is not text.
    pub media: Option<String>,
    pub body: String,
    pub footer: String,
    pub buttons: Vec<Button>,
    /// The text of carousel cards and timed offers.
    pub extras: Vec<String>,
    /// The link or the id of the header's media, once that is filled in.
    #[serde(default)]
    pub attachment: Option<String>,
}

/// A button under a message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Button {
    /// Meta's word: `URL`, `QUICK_REPLY`, `COPY_CODE` and so on.
    pub kind: String,
    pub label: String,
    pub url: Option<String>,
    /// The number that a `PHONE_NUMBER` button calls.
    #[serde(default)]
    pub phone: Option<String>,
}

impl Button {
    /// Returns the link that it opens, or the number that it calls.
    pub fn target(&self) -> Option<&str> {
        self.url.as_deref().or(self.phone.as_deref())
    }
}

/// Finds the `{{…}}` in a text, in order: each one's bytes and its name.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find("{{")?;
        from = start + 2 + text[start + 2..].find("}}")? + 2;
        Some((start..from, text[start + 2..from - 2].trim()))
    })
}

/// Replaces each placeholder that `value` has a value for.
fn substitute<'a>(text: &str, value: impl Fn(&str) -> Option<&'a String>) -> String {
    let mut filled = String::new();
    let mut from = 0;
    for (span, name) in placeholders(text) {
        filled.push_str(&text[from..span.start]);
        filled.push_str(value(name).map_or(&text[span.clone()], String::as_str));
        from = span.end;
    }
    filled + &text[from..]
}

/// A place in a template that a send must fill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    Header(String),
    Media(String),
    Body(String),
    /// The end of a URL button's link, by the button's index.
    Link(usize),
    Coupon(usize),
}

impl Slot {
    /// Returns the key by which an operator gives it a value: `1`, `name`, `header.1`, `header.image`, `button.0`.
    pub fn key(&self) -> String {
        match self {
            Self::Body(name) => name.clone(),
            Self::Header(name) | Self::Media(name) => format!("header.{name}"),
            Self::Link(index) | Self::Coupon(index) => format!("button.{index}"),
        }
    }
}

impl Content {
    /// Returns its slots, in the order that a request lists them.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots: Vec<_> = variable_names(&self.header).map(Slot::Header).collect();
        if let Some(kind) = &self.media {
            slots.push(Slot::Media(kind.clone()));
        }
        slots.extend(variable_names(&self.body).map(Slot::Body));
        for (index, button) in self.buttons.iter().enumerate() {
            if button.url.as_ref().is_some_and(|url| placeholders(url).next().is_some()) {
                slots.push(Slot::Link(index));
            } else if button.kind == "COPY_CODE" {
                slots.push(Slot::Coupon(index));
            }
        }
        slots
    }

    /// Puts values in, by [`Slot::key`]. A placeholder with no value stays.
    pub fn with_values(&self, values: &BTreeMap<String, String>) -> Self {
        let button = |(index, button): (usize, &Button)| {
            let value = values.get(&format!("button.{index}"));
            Button {
                label: match value {
                    Some(code) if button.kind == "COPY_CODE" => format!("{} {code}", button.label),
                    _ => button.label.clone(),
                },
                url: button.url.as_ref().map(|url| substitute(url, |_| value)),
                ..button.clone()
            }
        };
        Self {
            header: substitute(&self.header, |name| values.get(&format!("header.{name}"))),
            body: substitute(&self.body, |name| values.get(name)),
            buttons: self.buttons.iter().enumerate().map(button).collect(),
            media: self.media.clone(),
            footer: self.footer.clone(),
            extras: self.extras.clone(),
            attachment: self
                .media
                .as_ref()
                .and_then(|kind| values.get(&Slot::Media(kind.clone()).key()))
                .cloned(),
        }
    }

    /// Returns whether this differs from an earlier record of the same template. A record of format 1 has no
    /// phone numbers, and learning them is no edit.
    pub fn is_edit_of(&self, earlier: &Self) -> bool {
        let mut comparable = self.clone();
        for (button, before) in comparable.buttons.iter_mut().zip(&earlier.buttons) {
            button.phone.take_if(|_| before.phone.is_none());
        }
        comparable != *earlier
    }

    /// Says what the header's media is, as in `(image) https://example.com/a.png`.
    pub fn media_line(&self) -> Option<String> {
        let kind = self.media.as_ref()?;
        Some(
            self.attachment
                .as_ref()
                .map_or_else(|| format!("({kind})"), |source| format!("({kind}) {source}")),
        )
    }

    /// Returns the message as plain lines, top to bottom.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.media_line());
        for text in [&self.header, &self.body].into_iter().chain(&self.extras).chain([&self.footer]) {
            lines.extend(text.lines().map(str::to_owned));
        }
        for button in &self.buttons {
            lines.push(match button.target() {
                Some(target) => format!("[{}] {target}", button.label),
                None => format!("[{}]", button.label),
            });
        }
        lines
    }
}

/// Returns each variable of a text once. Numbered ones are in number order, and named ones as they come.
fn variable_names(text: &str) -> impl Iterator<Item = String> {
    let mut names = Vec::new();
    for (_, name) in placeholders(text) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.sort_by_key(|name| name.parse::<u32>().unwrap_or(0));
    names.into_iter().map(str::to_owned)
}
