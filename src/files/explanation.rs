//! Text for the user that can point to one of the options for reading a file.
//!
//! The commands offer each option as a flag, and the console offers it as a form field. So an
//! [`Explanation`] carries the option as data, and whoever shows it supplies the name.

/// A choice that the user can make about how a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileOption {
    Columns,
    Country,
    DateOrder,
    Outcome,
    Sheet,
    TimeZone,
}

/// How one user interface refers to the options.
#[derive(Clone, Copy, Debug)]
pub struct OptionWording {
    /// The verb that asks the user for an option, such as "Pass" or "Set".
    pub verb: &'static str,
    pub name: fn(FileOption) -> &'static str,
}

impl OptionWording {
    /// The wording for a caller that has neither flags nor form fields.
    pub const PLAIN: Self = Self {
        verb: "Give",
        name: |option| match option {
            FileOption::Columns => "the column choice",
            FileOption::Country => "the country",
            FileOption::DateOrder => "the date order",
            FileOption::Outcome => "the outcome",
            FileOption::Sheet => "the sheet's name",
            FileOption::TimeZone => "the time zone",
        },
    };
}

/// Says what is wrong with a file or what was assumed about it, and which option changes that.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation(Vec<Fragment>);

#[derive(Clone, Debug, PartialEq)]
enum Fragment {
    Text(String),
    /// The option's name.
    Name(FileOption),
    /// The interface's verb and the option's name, as in "Set Country".
    Request(FileOption),
}

impl Explanation {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self(vec![Fragment::Text(text.into())])
    }

    /// Appends more text.
    pub(super) fn text(mut self, text: impl Into<String>) -> Self {
        self.0.push(Fragment::Text(text.into()));
        self
    }

    /// Appends the name of an option.
    pub(super) fn option(mut self, option: FileOption) -> Self {
        self.0.push(Fragment::Name(option));
        self
    }

    /// Appends a request for an option, which starts a sentence.
    pub(super) fn ask_for(mut self, option: FileOption) -> Self {
        self.0.push(Fragment::Request(option));
        self
    }

    /// Puts text in front, such as the cell or the column that this is about.
    pub(super) fn prefixed(mut self, text: impl Into<String>) -> Self {
        self.0.insert(0, Fragment::Text(text.into()));
        self
    }

    /// Returns the whole text, with the options named as `wording` names them.
    pub fn worded(&self, wording: OptionWording) -> String {
        let mut text = String::new();
        for fragment in &self.0 {
            match fragment {
                Fragment::Text(words) => text.push_str(words),
                Fragment::Name(option) => text.push_str((wording.name)(*option)),
                Fragment::Request(option) => {
                    text.push_str(wording.verb);
                    text.push(' ');
                    text.push_str((wording.name)(*option));
                }
            }
        }
        text
    }
}

impl From<String> for Explanation {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Explanation {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<std::io::Error> for Explanation {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}
