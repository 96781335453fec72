//! Everything that opens over a screen.

mod confirm;
mod export;
mod form;
mod import;
mod outcome;
mod palette;
mod person;
mod preview;
mod reader;
mod settings;

use std::{env, path::PathBuf};

pub use confirm::{Confirm, Target};
pub use export::{export, save_retry_file};
pub use form::{Form, Step};
pub use import::{FIELD_NAMES, import, open_source};
pub use palette::{Palette, help};
pub use person::{find_person, person, suppress, timeline};
pub use reader::{Lookup, Reader};
pub use settings::{offer_end, pause, quit_anyway, resume};

use super::{
    theme::Role,
    ui::{Text, muted, styled},
};

/// The usual width of a dialog's text.
const WIDTH: u16 = 72;

/// Two buttons. The way out comes first, and starts with the focus. `None` means that a field has it.
fn buttons(go_ahead: &str, on_go_ahead: Option<bool>) -> Text {
    let button = |label: &str, focused: bool| match focused {
        true => styled(Role::Selected, format!("›[ {label} ]")),
        false => format!(" [ {label} ]").into(),
    };
    button("Go back", on_go_ahead == Some(false))
        + "  "
        + button(go_ahead, on_go_ahead == Some(true))
        + muted("   Tab switches")
}

/// A path as a person types it, with `~/` for their home.
fn path(typed: &str) -> Result<PathBuf, String> {
    // Dropping a file on a terminal types its path in quotes.
    let typed = typed.trim_matches(['\'', '"']);
    if typed.is_empty() || typed == "-" {
        return Err("File: type a file's path on the machine that the console runs on.".into());
    }
    let at_home = typed.strip_prefix("~/").zip(env::home_dir()).map(|(rest, home)| home.join(rest));
    Ok(at_home.unwrap_or_else(|| typed.into()))
}
