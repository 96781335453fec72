//! A template that someone is still writing.

use serde::{Deserialize, Serialize};

use crate::domain::records::{Button, Content};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub name: String,
    pub language: String,
    pub header: String,
    pub body: String,
    pub footer: String,
    /// Each variable's key and its pattern, such as `1` and `{order_id}`.
    pub vars: Vec<(String, String)>,
    /// `image`, `video` or `document`, when the header is not text.
    pub media: Option<String>,
    pub buttons: Vec<Button>,
}

impl Draft {
    pub fn content(&self) -> Content {
        Content {
            header: self.header.trim().to_owned(),
            body: self.body.trim().to_owned(),
            footer: self.footer.trim().to_owned(),
            media: self.media.clone(),
            buttons: self.buttons.clone(),
            ..Content::default()
        }
    }
}
