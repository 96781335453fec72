//! The words of every language, and finding what a spelling is in each.

mod file;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::pattern::{FIRST_WORD, Pattern, TermId};
use super::signal::Signal;

/// A language's number is its place here.
const FILES: [(&str, &str); 11] = [
    ("en.txt", include_str!("en.txt")),
    ("any.txt", include_str!("any.txt")),
    ("es.txt", include_str!("es.txt")),
    ("pt.txt", include_str!("pt.txt")),
    ("hi.txt", include_str!("hi.txt")),
    ("hi-latn.txt", include_str!("hi-latn.txt")),
    ("id.txt", include_str!("id.txt")),
    ("ar.txt", include_str!("ar.txt")),
    ("fr.txt", include_str!("fr.txt")),
    ("it.txt", include_str!("it.txt")),
    ("de.txt", include_str!("de.txt")),
];

/// A place in `FILES`.
pub type Language = usize;
pub const LANGUAGES: usize = FILES.len();
pub const ENGLISH: Language = 0;
/// Emoji, links and the tell-tale words of languages that have no file.
pub const ANY: Language = 1;

/// A set of languages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Languages(u32);

impl Languages {
    pub fn has(self, language: Language) -> bool {
        self.0 >> language & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn add(&mut self, language: Language) {
        self.0 |= 1 << language;
    }
}

/// One pattern of a vocabulary file, and what a match of it shows.
pub struct VocabularyEntry {
    pub pattern: Pattern,
    pub signal: Signal,
    pub language: Language,
}

#[derive(Default)]
struct TermFacts {
    language: Language,
    /// The entries whose pattern can begin with this term.
    begins: Vec<u32>,
    role: WordRole,
}

/// What is special about a word, apart from the patterns that it is in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WordRole {
    #[default]
    Plain,
    /// A full stop after it does not end the sentence.
    Abbreviation,
    /// It means something else in English, whose entries must leave it alone.
    FalseFriend,
    /// A day or a month, which `#` matches.
    Value,
    /// A few letters such as `*ed`, too few to show that a word is of this language.
    Fragment,
}

/// Spellings, each with its term in every language that has it.
type Index = FxHashMap<Box<str>, Vec<TermId>>;

/// The pieces that one language attaches to its words: plural endings, articles, pronouns.
#[derive(Default)]
struct Affixes {
    prefixes: Vec<String>,
    suffixes: Vec<String>,
}

/// The patterns of all languages, indexed by their words.
#[derive(Default)]
pub struct Vocabulary {
    entries: Vec<VocabularyEntry>,
    terms: Vec<TermFacts>,
    words: Index,
    starts: Index,
    ends: Index,
    affixes: Vec<Affixes>,
    /// Words that persuade on their own.
    persuasive: rustc_hash::FxHashSet<TermId>,
}

/// What is left of a word without its affixes is at least this many bytes.
const SHORTEST_STEM: usize = 3;
const LONGEST_STEM: usize = 36;

impl Vocabulary {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Vocabulary> =
            LazyLock::new(|| Vocabulary::load(&FILES).expect("a test loads the embedded vocabulary"));
        &BUILT_IN
    }

    fn load(files: &[(&str, &str)]) -> Result<Self, String> {
        let mut vocabulary = Self::default();
        vocabulary
            .terms
            .resize_with(FIRST_WORD as usize, || TermFacts { language: ANY, ..TermFacts::default() });
        for (name, text) in files {
            file::add(&mut vocabulary, text).map_err(|problem| format!("{name}, {problem}"))?;
        }
        Ok(vocabulary)
    }

    /// Returns whether some file has exactly this word.
    pub fn lists(&self, word: &str) -> bool {
        self.words.contains_key(word)
    }

    /// Returns whether some file has this word in any form.
    pub fn knows(&self, word: &str) -> bool {
        let mut terms = Vec::new();
        self.find(word, &mut terms);
        terms.iter().any(|&term| self.role(term) != WordRole::Fragment)
    }

    /// Returns whether this word persuades on its own.
    pub fn persuades(&self, word: &str) -> bool {
        self.words.get(word).is_some_and(|terms| terms.iter().any(|term| self.persuasive.contains(term)))
    }

    /// Adds the terms of exactly this spelling.
    pub fn find_exact(&self, word: &str, found: &mut Vec<TermId>) {
        found.extend_from_slice(self.terms_spelt(word));
    }

    fn terms_spelt(&self, word: &str) -> &[TermId] {
        self.words.get(word).map_or(&[], Vec::as_slice)
    }

    /// Adds every term that the word answers to.
    pub fn find(&self, word: &str, found: &mut Vec<TermId>) {
        self.find_exact(word, found);
        found.extend(self.terms_starting(word));
        let cuts = word.len().saturating_sub(LONGEST_STEM).max(SHORTEST_STEM)..word.len();
        // `*termin` matches "Termin" itself, as well as "Arzttermin".
        found.extend(cuts.chain([0]).filter_map(|cut| self.ends.get(word.get(cut..)?)).flatten());
        for (language, affixes) in self.affixes.iter().enumerate() {
            let is_own = |term: &&TermId| self.language(**term) == language;
            let unprefixed = affixes.prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix.as_str()));
            for stem in unprefixed.clone().filter(|stem| stem.len() >= SHORTEST_STEM) {
                found.extend(self.terms_spelt(stem).iter().filter(is_own));
                found.extend(self.terms_starting(stem).filter(is_own));
            }
            for stem in unprefixed.chain([word]) {
                let bare_stems =
                    affixes.suffixes.iter().filter_map(|suffix| stem.strip_suffix(suffix.as_str()));
                for bare in bare_stems.filter(|bare| bare.len() >= SHORTEST_STEM) {
                    found.extend(self.terms_spelt(bare).iter().filter(is_own));
                }
            }
        }
    }

    /// Returns the terms such as `ship*` that the word starts with.
    fn terms_starting(&self, word: &str) -> impl Iterator<Item = &TermId> {
        let cuts = 2..=word.len().min(LONGEST_STEM);
        cuts.filter_map(|cut| self.starts.get(word.get(..cut)?)).flatten()
    }

    pub fn language(&self, term: TermId) -> Language {
        self.terms[term as usize].language
    }

    pub fn role(&self, term: TermId) -> WordRole {
        self.terms[term as usize].role
    }

    pub fn entries_beginning_with(&self, term: TermId) -> impl Iterator<Item = &VocabularyEntry> {
        self.terms[term as usize].begins.iter().map(|&entry| &self.entries[entry as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_loads() {
        assert_eq!(Vocabulary::load(&FILES).err(), None);
    }

    #[test]
    fn a_mistake_names_its_file_line_and_cause() {
        for (text, problem) in [
            ("sale", "line 1: put a [section] above the first entry"),
            ("[ofer]\nsale", "line 1: there is no section [ofer]"),
            (
                "[offer]\n\npre-approved",
                "line 3: \"pre-approved\" is not one word; write a hyphen as a space",
            ),
            ("[offer]\n.. off", "line 2: a pattern must begin with a word that it requires"),
            ("[offer]\nfree @gift", "line 2: no [gift] above this line"),
            (
                "[offer]\na|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q|r|s|t|on sale",
                "line 2: a long list of words runs into a phrase; put a comma between them",
            ),
            ("[offer]\n*sale*", "line 2: \"*sale*\" may have a * at one end only"),
        ] {
            assert_eq!(Vocabulary::load(&[("xx.txt", text)]).err(), Some(format!("xx.txt, {problem}")));
        }
    }
}
