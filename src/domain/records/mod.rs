//! What is known and stored, as plain data. Nothing here can reach the database.
//!
//! The journal and the snapshot hold these types as JSON, by the names of their fields and variants.
//! A variant, or a field with a default, can be added freely. A name is never removed or reused.

mod account;
mod archive;
mod attempt;
mod audit;
mod batch;
mod brand;
mod campaign;
mod catalogue;
mod consent;
mod controls;
mod counter;
mod derived;
mod draft;
mod engagement;
mod event;
mod fact;
mod hold;
mod hold_state;
mod import;
mod import_rows;
mod message;
mod message_content;
mod number_changes;
mod person;
mod policy;
mod provenance;
mod reasons;
mod reply;
mod retry_terms;
mod send;
mod sweep;
mod switch;
mod template;
mod template_status;
mod tombstone;
mod trial;
mod wishes;

pub use self::{
    account::*, archive::*, attempt::*, audit::*, batch::*, brand::*, campaign::*, catalogue::*, consent::*,
    controls::*, counter::*, draft::*, engagement::*, event::*, fact::*, hold::*, hold_state::*, import::*,
    import_rows::*, message::*, message_content::*, number_changes::*, person::*, policy::*, provenance::*,
    reasons::*, reply::*, retry_terms::*, send::*, sweep::*, switch::*, template::*, template_status::*,
    tombstone::*, trial::*, wishes::*,
};
