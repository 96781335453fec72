//! `[[accounts]]`: the business's brands beside the one in `[meta]`.

use super::{ConfigError, section::ConfigSection};
use crate::domain::records::{Brand, FIRST_BRAND};

const LONGEST_NAME: usize = 40;

/// Reads the brands. `first_wabas` are those of `[meta]`.
pub fn brands(top: &ConfigSection, first_wabas: &[String]) -> Result<Vec<Brand>, ConfigError> {
    let mut brands: Vec<Brand> = Vec::new();
    for section in top.sections("accounts")? {
        let section = section.allow(&["name", "waba_ids"], &[])?;
        let name = section.text("name", "letters, digits, - or _ in quotes, such as \"shoes\"", |name| {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
            (is_plain && (1..=LONGEST_NAME).contains(&name.chars().count())).then(|| name.to_owned())
        })?;
        let name = name.ok_or_else(|| section.error("name", "is missing. Give each account a name"))?;
        if name == FIRST_BRAND || brands.iter().any(|brand| brand.name == name) {
            return Err(section.error("name", "is that of another account. Give each its own"));
        }
        let waba_ids = waba_ids(&section)?;
        let mut taken = first_wabas.iter().chain(brands.iter().flat_map(|brand| &brand.waba_ids));
        if taken.any(|id| waba_ids.contains(id)) {
            return Err(section.error("waba_ids", "has an id that another account lists. Keep it in one"));
        }
        brands.push(Brand { name, waba_ids });
    }
    Ok(brands)
}

pub fn waba_ids(section: &ConfigSection) -> Result<Vec<String>, ConfigError> {
    section.list("waba_ids", "a list of ids in quotes, such as [\"204810000000101\"]", |id| {
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())).then(|| id.to_owned())
    })
}
