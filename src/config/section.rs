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

/// A config file's text, with what is needed to resolve its paths and secrets.
pub struct ConfigText<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub base_dir: &'a Path,
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// This records where the secrets were read from.
    pub secret_places: RefCell<BTreeSet<SecretPlace>>,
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
        Self { name, text, base_dir, env, secret_places: RefCell::default() }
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
        Ok(Self { source, prefix: String::new(), heading: None, table: table.into_inner() })
    }

    /// Refuses any key but these, and the `_file` forms of `secrets`.
    pub fn allow(self, plain: &[&str], secrets: &[&str]) -> Result<Self, ConfigError> {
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
        let prefix = format!("{}{key}.", self.prefix);
        let heading = self.offset(key);
        Ok(Self { source: self.source, prefix, heading, table: table.unwrap_or_default() })
    }

    /// Reads the entries under `[[key]]` headings.
    pub fn sections(&self, key: &str) -> Result<Vec<Self>, ConfigError> {
        let entry = |item: &Spanned<DeValue<'a>>| {
            let table = item.get_ref().as_table()?.clone();
            let prefix = format!("{}{key}.", self.prefix);
            Some(Self { source: self.source, prefix, heading: Some(item.span().start), table })
        };
        let wanted = format!("entries that each begin with the heading [[{key}]]");
        Ok(self.value(key, &wanted, |v| v.as_array()?.iter().map(entry).collect())?.unwrap_or_default())
    }

    pub fn is_present(&self) -> bool {
        self.heading.is_some()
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

    /// Reads a string that `read` accepts. `wanted` describes it for the error.
    pub fn text<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        self.value(key, wanted, |value| read(value.as_str()?))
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
        Ok(self.value(key, "true or false, without quotes", DeValue::as_bool)?.unwrap_or(false))
    }

    pub fn number(&self, key: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, ConfigError> {
        let wanted = format!("a whole number from {} to {}, without quotes", range.start(), range.end());
        self.value(key, &wanted, |value| {
            let integer = value.as_integer()?;
            u32::from_str_radix(integer.as_str(), integer.radix()).ok().filter(|n| range.contains(n))
        })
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
        format!("HOLDOVER_{}{key}", self.prefix).replace('.', "_").to_uppercase()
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
        if let Some(text) = (self.source.env)(&variable) {
            let problem = format!("comes from {variable}, which is empty or garbled. Fill it in or unset it");
            return lines(&text).ok_or_else(|| self.error(key, problem));
        }
        if let Some(path) = self.path(&file_key)? {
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
