//! What Tab does with the ways in which some text could go on.

use std::{fs, path::Path};

use crate::tui::dialogs::parse_path;

/// A folder is read between two keys, so only this many of its names are looked at.
const MOST_NAMES: usize = 5000;
/// Several paths in one field are set apart by this.
pub const BETWEEN_PATHS: char = ';';

/// The ways in which the last word of a text could go on.
#[derive(Default)]
pub struct Completions {
    /// The text before that word.
    head: String,
    word: String,
    candidates: Vec<String>,
}

impl Completions {
    /// Keeps the candidates that start with `word`, whatever their case. A word that is whole needs none.
    pub fn new(text: &str, word: &str, candidates: impl IntoIterator<Item = String>) -> Self {
        let plain = |text: &str| text.trim_start_matches('"').to_lowercase();
        let start = plain(word);
        let mut candidates: Vec<_> =
            candidates.into_iter().filter(|it| plain(it).starts_with(&start)).collect();
        if candidates.iter().any(|it| it == word) {
            candidates.clear();
        }
        Self { head: text[..text.len() - word.len()].to_owned(), word: word.to_owned(), candidates }
    }

    /// Completes the last name of the last path in `text`. A new file's name is the person's own to choose.
    pub fn of_path(text: &str, only_folders: bool) -> Self {
        let path = text.rsplit(BETWEEN_PATHS).next().unwrap_or(text).trim_start();
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if path.is_empty() {
            return Self::default();
        }
        let folder = parse_path(folder).unwrap_or_else(|_| ".".into());
        let mut names = names_in(&folder);
        names.retain(|it| {
            (name.starts_with('.') || !it.starts_with('.')) && (!only_folders || it.ends_with('/'))
        });
        Self::new(text, name, names)
    }

    /// Returns the text with its last word taken as far as all the candidates agree, or else made the first.
    pub fn completed(&self) -> Option<String> {
        let first = self.candidates.first()?;
        let mut shared = first.as_str();
        while !self.candidates.iter().all(|candidate| candidate.starts_with(shared)) {
            shared = &shared[..shared.char_indices().next_back().map_or(0, |(last, _)| last)];
        }
        let word = if shared.len() > self.word.len() { shared } else { first };
        Some(format!("{}{word}", self.head))
    }

    /// Lists the first few candidates, for a hint.
    pub fn hint(&self) -> Option<String> {
        let shown = self.candidates.iter().take(16).map(String::as_str).collect::<Vec<_>>();
        (!shown.is_empty()).then(|| format!("Tab completes: {}", shown.join("  ")))
    }
}

/// Lists a folder in order, with a slash after each folder in it. One that cannot be read is empty.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_NAMES);
    let name = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        Some(if entry.path().is_dir() { name + "/" } else { name })
    };
    let mut names: Vec<_> = entries.filter_map(name).collect();
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_as_far_as_its_names_agree_and_a_whole_one_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["Report-é1.csv", "Report-è2.csv", "orders.csv"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        fs::create_dir(folder.path().join("out")).unwrap();
        let root = format!("a.csv; {}/", folder.path().display());
        let after_tab = |name: &str, only_folders| {
            let completed = Completions::of_path(&format!("{root}{name}"), only_folders).completed();
            completed.map(|text| text.replace(&root, ""))
        };
        assert_eq!(after_tab("re", false).unwrap(), "Report-");
        assert_eq!(after_tab("or", false).unwrap(), "orders.csv");
        assert_eq!(after_tab("o", true).unwrap(), "out/");
        assert_eq!(after_tab("orders.csv", false), None);
    }
}
