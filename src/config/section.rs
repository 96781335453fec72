//! Reads one TOML table key by key. Errors give the line and never quote it, since it may hold a secret.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    fmt::Display,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use secrecy::SecretString;
use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::ConfigError;
use crate::text::{clip, safe};

/// Every variable that sets a key begins with this.
pub const VARIABLE_PREFIX: &str = "HOLDOVER_";

/// A config file's text, with what is needed to resolve its paths and secrets.
pub struct ConfigText<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub base_dir: &'a Path,
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// This records where the secrets were read from.
    pub secret_places: RefCell<BTreeSet<SecretPlace>>,
    /// This records the variables that could have set something.
    pub known_variables: RefCell<BTreeSet<String>>,
}

/// Where on disk a secret is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SecretPlace {
    /// It is in the config file itself.
    Inline,
    File(PathBuf),
}

impl<'a> ConfigText<'a> {
    pub fn new(
        name: &'a str,
        text: &'a str,
        base_dir: &'a Path,
        env: &'a dyn Fn(&str) -> Option<String>,
    ) -> Self {
        Self {
            name,
            text,
            base_dir,
            env,
            secret_places: RefCell::default(),
            known_variables: RefCell::default(),
        }
    }

    fn error(&self, offset: Option<usize>, message: impl Display) -> ConfigError {
        let line = |offset| 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let place = offset.map(|offset| format!(", line {}", line(offset))).unwrap_or_default();
        ConfigError(format!("{}{place}: {message}", self.name))
    }
}

/// One table of the config. A section that the file leaves out reads as an empty one.
pub struct ConfigSection<'a> {
    source: &'a ConfigText<'a>,
    /// This goes before a key in messages, as in `webhook.`. It is empty at the top level.
    prefix: String,
    /// This does the same for the name of a key's variable.
    variable_prefix: String,
    /// A variable sets one of its keys that is not a secret.
    is_in_environment: bool,
    /// The byte offset of the heading. The top level has none, and nor has a section that is left out.
    heading: Option<usize>,
    table: DeTable<'a>,
}

impl<'a> ConfigSection<'a> {
    pub fn root(source: &'a ConfigText<'a>) -> Result<Self, ConfigError> {
        let table = DeTable::parse(source.text).map_err(|error| {
            let message = format!("{}. Write each setting once, as key = \"value\".", error.message());
            source.error(error.span().map(|span| span.start), message)
        })?;
        Ok(Self::top(source, table.into_inner()))
    }

    /// Reads as much of a broken file as can be read, provided that this key is not what is broken.
    pub fn salvage(source: &'a ConfigText<'a>, key: &str) -> Result<Self, ConfigError> {
        let (table, errors) = DeTable::parse_recoverable(source.text);
        let line_of = |offset: usize| source.text.get(..offset).and_then(|before| before.rsplit('\n').next());
        let is_of_key = |line: &str| line.trim_start().starts_with(key);
        let is_broken = errors.iter().filter_map(|error| line_of(error.span()?.start)).any(is_of_key);
        let is_lost = !table.get_ref().contains_key(key) && source.text.lines().any(is_of_key);
        if is_broken || is_lost { Self::root(source) } else { Ok(Self::top(source, table.into_inner())) }
    }

    fn top(source: &'a ConfigText<'a>, table: DeTable<'a>) -> Self {
        Self {
            source,
            prefix: String::new(),
            variable_prefix: String::new(),
            is_in_environment: false,
            heading: None,
            table,
        }
    }

    fn inner(&self, key: &str, heading: Option<usize>, table: DeTable<'a>) -> Self {
        let prefix = format!("{}{key}.", self.prefix);
        Self {
            source: self.source,
            variable_prefix: prefix.clone(),
            prefix,
            is_in_environment: false,
            heading,
            table,
        }
    }

    /// Gives an entry of a list its own variables, as in `HOLDOVER_ACCOUNTS_SHOES_ACCESS_TOKEN`.
    pub fn named(self, name: &str) -> Self {
        Self { variable_prefix: format!("{}{name}.", self.prefix), ..self }
    }

    /// Refuses any key but these, and the `_file` forms of `secrets`.
    pub fn allow(mut self, plain: &[&str], secrets: &[&str]) -> Result<Self, ConfigError> {
        self.is_in_environment = plain.iter().any(|key| (self.source.env)(&self.variable(key)).is_some());
        let known = [plain, secrets].concat();
        let is_known = |key: &str| {
            known.contains(&key) || key.strip_suffix("_file").is_some_and(|key| secrets.contains(&key))
        };
        let unknown = self.table.keys().filter(|key| !is_known(key.get_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(self) };
        let name = safe(clip(key.get_ref(), 40));
        let message = format!("unknown key `{}{name}`. Use one of: {}.", self.prefix, known.join(", "));
        Err(self.source.error(Some(key.span().start), message))
    }

    pub fn section(&self, key: &str) -> Result<Self, ConfigError> {
        let table = self.value(key, "a section, under a [heading] of its own", |v| v.as_table().cloned())?;
        Ok(self.inner(key, self.offset(key), table.unwrap_or_default()))
    }

    /// Reads the entries under `[[key]]` headings.
    pub fn sections(&self, key: &str) -> Result<Vec<Self>, ConfigError> {
        let entry = |item: &Spanned<DeValue<'a>>| {
            Some(self.inner(key, Some(item.span().start), item.get_ref().as_table()?.clone()))
        };
        let wanted = format!("entries that each begin with the heading [[{key}]]");
        Ok(self.value(key, &wanted, |v| v.as_array()?.iter().map(entry).collect())?.unwrap_or_default())
    }

    pub fn is_present(&self) -> bool {
        self.heading.is_some() || self.is_in_environment
    }

    fn offset(&self, key: &str) -> Option<usize> {
        self.table.get_key_value(key).map(|(key, _)| key.span().start)
    }

    /// Makes an error about a key. `problem` continues a sentence that starts with the key.
    pub fn error(&self, key: &str, problem: impl Display) -> ConfigError {
        self.source.error(self.offset(key).or(self.heading), format!("`{}{key}` {problem}.", self.prefix))
    }

    fn value<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl FnOnce(&DeValue<'a>) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        let wrong = || self.error(key, format!("must be {wanted}"));
        self.table.get(key).map(|value| read(value.get_ref()).ok_or_else(wrong)).transpose()
    }

    /// Reads a key's variable, which outranks the file.
    pub fn overriding<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        let variable = self.variable(key);
        let wanted = wanted.replace(" in quotes", "").replace(", without quotes", "");
        let wrong = || ConfigError(format!("the variable {variable} must be {wanted}."));
        self.read_variable(&variable).map(|text| read(text.trim()).ok_or_else(wrong)).transpose()
    }

    fn read_variable(&self, variable: &str) -> Option<String> {
        self.source.known_variables.borrow_mut().insert(variable.to_owned());
        (self.source.env)(variable)
    }

    /// Reads a string that `read` accepts. `wanted` describes it for the error.
    pub fn text<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        let in_file = self.value(key, wanted, |value| read(value.as_str()?))?;
        Ok(self.overriding(key, wanted, read)?.or(in_file))
    }

    /// Reads a list of strings. One string alone counts as a list.
    pub fn list<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>, ConfigError> {
        let items = self.value(key, wanted, |value| match value.as_array() {
            Some(items) => items.iter().map(|item| read(item.get_ref().as_str()?)).collect(),
            None => Some(vec![read(value.as_str()?)?]),
        });
        Ok(items?.unwrap_or_default())
    }

    pub fn flag(&self, key: &str) -> Result<bool, ConfigError> {
        let wanted = "true or false, without quotes";
        let in_file = self.value(key, wanted, DeValue::as_bool)?;
        Ok(self.overriding(key, wanted, |text| text.parse().ok())?.or(in_file).unwrap_or(false))
    }

    pub fn number(&self, key: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, ConfigError> {
        let wanted = format!("a whole number from {} to {}, without quotes", range.start(), range.end());
        let in_file = self.value(key, &wanted, |value| {
            let integer = value.as_integer()?;
            u32::from_str_radix(integer.as_str(), integer.radix()).ok().filter(|n| range.contains(n))
        })?;
        Ok(self.overriding(key, &wanted, |text| text.parse().ok().filter(|n| range.contains(n)))?.or(in_file))
    }

    /// Reads a path. A relative one starts from the config file's folder.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>, ConfigError> {
        self.text(key, "a path in quotes, written out in full with no ~", |path| {
            (!path.trim().is_empty() && !path.starts_with('~')).then(|| self.source.base_dir.join(path))
        })
    }

    /// Reads the whole section through serde. Its errors quote values, so this is not for sections with
    /// secrets.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        let start = self.heading.unwrap_or(0);
        let table = Spanned::new(start..start, DeValue::Table(self.table.clone()));
        T::deserialize(ValueDeserializer::from(table)).map_err(|error| {
            let section = self.prefix.trim_end_matches('.');
            let message = format!("in [{section}], {}.", safe(error.message()));
            self.source.error(error.span().map(|span| span.start), message)
        })
    }

    /// Returns the name of the environment variable that overrides a key.
    fn variable(&self, key: &str) -> String {
        format!("{VARIABLE_PREFIX}{}{key}", self.variable_prefix).replace(['.', '-'], "_").to_uppercase()
    }

    /// Reads secrets from the environment, or else from `KEY_file`, or else from the key. A variable or a
    /// file holds one on each line.
    pub fn secrets(&self, key: &str) -> Result<Vec<SecretString>, ConfigError> {
        let file_key = format!("{key}_file");
        if self.table.contains_key(key) && self.table.contains_key(file_key.as_str()) {
            return Err(self.error(key, format!("is set beside `{file_key}`. Keep one of the two")));
        }
        let lines = |text: &str| -> Option<Vec<_>> {
            let secrets = text.lines().filter(|line| !line.trim().is_empty()).map(secret);
            secrets.collect::<Option<Vec<_>>>().filter(|secrets| !secrets.is_empty())
        };
        let variable = self.variable(key);
        let in_file = self.path(&file_key)?;
        if let Some(text) = self.read_variable(&variable) {
            let problem = format!("comes from {variable}, which is empty or garbled. Fill it in or unset it");
            return lines(&text).ok_or_else(|| self.error(key, problem));
        }
        if let Some(path) = in_file {
            self.source.secret_places.borrow_mut().insert(SecretPlace::File(path.clone()));
            // The path stays out of the message: a secret is easily pasted here by mistake.
            let text = std::fs::read_to_string(path).map_err(|error| {
                let cure = "Check the path, and that the service's user may read it";
                self.error(&file_key, format!("names a file that cannot be read: {error}. {cure}"))
            })?;
            let problem = "names a file that is empty or garbled. Put the secret in it, alone on a line";
            return lines(&text).ok_or_else(|| self.error(&file_key, problem));
        }
        if self.table.contains_key(key) {
            self.source.secret_places.borrow_mut().insert(SecretPlace::Inline);
        }
        self.list(key, "filled in with the secret, in quotes", secret)
    }

    pub fn secret(&self, key: &str) -> Result<Option<SecretString>, ConfigError> {
        let mut secrets = self.secrets(key)?;
        if secrets.len() > 1 {
            return Err(self.error(key, "takes one secret, on one line"));
        }
        Ok(secrets.pop())
    }

    pub fn missing_secret(&self, key: &str, purpose: &str) -> ConfigError {
        let variable = self.variable(key);
        self.error(key, format!("is missing: {purpose}. Set it, `{key}_file` or {variable}"))
    }
}

fn secret(text: &str) -> Option<SecretString> {
    let text = text.trim_start_matches('\u{feff}').trim();
    (!text.is_empty() && !text.contains(char::is_control)).then(|| text.into())
}
