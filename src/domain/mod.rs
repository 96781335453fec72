//! The rules. Nothing here does I/O or reads a clock: `now` is always an argument.

/// Lets serde store a type as the text that its `FromStr` and `Display` use.
macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;
            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    )*};
}

pub mod account;
pub mod address;
pub mod attempt;
pub mod audience;
pub mod audit;
pub mod batch;
pub mod book;
pub mod campaign;
pub mod catalogue;
pub mod clock;
pub mod codes;
pub mod cohort;
pub mod consent;
pub mod control;
pub mod country;
pub mod dispatch;
pub mod engagement;
pub mod event;
pub mod fact;
pub mod fold;
pub mod forgotten;
pub mod gate;
pub mod guard;
pub mod hold;
pub mod ids;
pub mod import;
#[cfg(test)]
pub mod layout;
pub mod mention;
pub mod message;
pub mod moves;
pub mod outage;
pub mod person;
pub mod policy;
pub mod preflight;
pub mod pricing;
pub mod report;
#[cfg(test)]
pub mod shop;
pub mod state;
pub mod tables;
pub mod tally;
pub mod template;
pub mod text;
pub mod time;
