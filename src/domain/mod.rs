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

pub mod address;
pub mod audience;
pub mod codes;
pub mod country;
pub mod filter;
pub mod ids;
pub mod import;
pub mod policy;
pub mod state;
pub mod template;
pub mod text;
pub mod time;
