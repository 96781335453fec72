//! Answering the socket's requests. Roles are checked before a request gets here.

mod audit;
mod batches;
mod candidates;
mod category_gate;
mod cohort;
mod commit;
mod consent;
mod controls;
mod exclusions;
mod feed;
mod holds;
mod import_rows;
mod imports;
mod intake;
mod plans;
mod preview;
mod preview_builder;
mod report;
mod resend;
mod retry_choice;
mod retry_terms;
mod route;
mod row_content;
mod session;
pub mod standing;
mod templates;
mod workbench;

pub use self::{
    plans::Plans,
    session::{ClientSession, RequestContext},
};
