//! Everything that opens over a screen.

mod audience;
mod confirm;
mod export;
mod file_fields;
mod form;
mod help;
mod import;
mod options;
mod orders;
mod outcome;
mod pager;
mod palette;
mod pausing;
mod person;
mod preview;
mod recovery;
mod retry_file;
mod retry_options;
mod settings;
mod standing;

pub use audience::check_audience;
pub use confirm::{Confirm, DecisionTarget, RetryLists};
pub use export::{export, save_page};
pub use file_fields::{CountryField, FIELD_NAMES, open_input, parse_path};
pub use form::{Form, FormProgress};
pub use help::help;
pub use import::import;
pub use orders::import_orders;
pub use pager::{Lookup, Pager};
pub use palette::Palette;
pub use pausing::{pause, pause_or_resume, resume, what_stops};
pub use person::{find_person, person, settle_consent, suppress, timeline};
pub use recovery::recovery;
pub use retry_file::save_retry_file;
pub use settings::{offer_end, quit_anyway, reload};
pub use standing::standing_approval;

use super::{
    theme::StyleRole,
    ui::{Text, muted, styled},
};

/// The usual width of a dialog's text.
const WIDTH: u16 = 72;

/// One of a dialog's two buttons. The way out is drawn first, and starts with the focus.
#[derive(Clone, Copy, Debug, PartialEq)]
enum DialogButton {
    GoBack,
    GoAhead,
}

/// Draws both buttons. `focus` is `None` while a field has the focus.
fn buttons(go_ahead: &str, focus: Option<DialogButton>) -> Text {
    let button = |label: &str, which: DialogButton| {
        if focus == Some(which) {
            styled(StyleRole::Selected, format!("›[ {label} ]"))
        } else {
            Text::from(format!(" [ {label} ]"))
        }
    };
    button("Go back", DialogButton::GoBack)
        + "  "
        + button(go_ahead, DialogButton::GoAhead)
        + muted("   Tab switches")
}
