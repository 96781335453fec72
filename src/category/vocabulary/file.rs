//! Reads one vocabulary file: `[sections]` of patterns, separated by commas or lines.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Affixes, Language, TermFacts, Vocabulary, VocabularyEntry, WordRole};
use crate::category::{
    letters,
    pattern::{FIRST_WORD, Pattern, TermId, TermTable, WordPattern},
    signal::{Signal, Strength},
};

/// A stem of at most this many bytes is a [`WordRole::Fragment`].
const LONGEST_FRAGMENT: usize = 3;

#[derive(Clone, Copy)]
enum SectionKind {
    Patterns(Signal),
    /// Words separated by spaces, which mean nothing until a pattern names their list.
    Words(WordRole),
    Prefixes,
    Suffixes,
}

/// Adds the file as the next language.
pub fn add(vocabulary: &mut Vocabulary, text: &str) -> Result<(), String> {
    let language = vocabulary.affixes.len();
    vocabulary.affixes.push(Affixes::default());
    let mut file = FileParser {
        vocabulary,
        language,
        section: None,
        members: FxHashMap::default(),
        sorted: FxHashMap::default(),
    };
    for (line, number) in text.lines().zip(1..) {
        file.line(line.trim()).map_err(|problem| format!("line {number}: {problem}"))?;
    }
    Ok(())
}

struct FileParser<'a> {
    vocabulary: &'a mut Vocabulary,
    language: Language,
    section: Option<(&'a str, SectionKind)>,
    /// The one-word entries of each section so far, which `@name` stands for.
    members: FxHashMap<&'a str, Vec<TermId>>,
    sorted: FxHashMap<&'a str, Arc<[TermId]>>,
}

impl<'a> FileParser<'a> {
    fn line(&mut self, line: &'a str) -> Result<(), String> {
        if line.is_empty() || line.starts_with("//") {
            return Ok(());
        }
        if let Some(heading) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            self.section = Some((heading.trim_start_matches("list "), section(heading)?));
            return Ok(());
        }
        let (name, section) = self.section.ok_or("put a [section] above the first entry")?;
        let affixes = &mut self.vocabulary.affixes[self.language];
        match section {
            SectionKind::Prefixes => affixes.prefixes.extend(line.split_whitespace().map(letters::fold)),
            SectionKind::Suffixes => affixes.suffixes.extend(line.split_whitespace().map(letters::fold)),
            SectionKind::Words(role) => {
                for word in line.split_whitespace() {
                    let pattern = Pattern::parse(word, self)?;
                    self.add_member(name, &pattern);
                    if role == WordRole::Plain {
                        continue;
                    }
                    for &term in pattern.first_terms() {
                        self.vocabulary.terms[term as usize].role = role;
                    }
                }
            }
            SectionKind::Patterns(signal) => {
                for source in line.split(',').map(str::trim).filter(|source| !source.is_empty()) {
                    let pattern = Pattern::parse(source, self)?;
                    self.add_member(name, &pattern);
                    self.add_entry(pattern, signal);
                }
            }
        }
        Ok(())
    }

    fn add_member(&mut self, section: &'a str, pattern: &Pattern) {
        if pattern.is_one_word() {
            self.members.entry(section).or_default().extend(pattern.first_terms());
            self.sorted.remove(section);
        }
    }

    fn add_entry(&mut self, pattern: Pattern, signal: Signal) {
        let vocabulary = &mut *self.vocabulary;
        for &term in pattern.first_terms() {
            vocabulary.terms[term as usize].begins.push(vocabulary.entries.len() as u32);
            if term >= FIRST_WORD && pattern.is_one_word() && signal.strength() > Some(Strength::Hint) {
                vocabulary.persuasive.insert(term);
            }
        }
        vocabulary.entries.push(VocabularyEntry { pattern, signal, language: self.language });
    }
}

fn section(heading: &str) -> Result<SectionKind, String> {
    Ok(match heading {
        "prefixes" => SectionKind::Prefixes,
        "suffixes" => SectionKind::Suffixes,
        "abbreviations" => SectionKind::Words(WordRole::Abbreviation),
        "values" => SectionKind::Words(WordRole::Value),
        "false friends" => SectionKind::Words(WordRole::FalseFriend),
        _ if heading == "common" || heading.starts_with("list ") => SectionKind::Words(WordRole::Plain),
        _ => SectionKind::Patterns(
            Signal::of_section(heading).ok_or_else(|| format!("there is no section [{heading}]"))?,
        ),
    })
}

impl TermTable for FileParser<'_> {
    fn term(&mut self, spelling: WordPattern) -> TermId {
        let Vocabulary { words, starts, ends, terms, .. } = &mut *self.vocabulary;
        let role = match &spelling {
            WordPattern::Start(stem) | WordPattern::End(stem) if stem.len() <= LONGEST_FRAGMENT => {
                WordRole::Fragment
            }
            _ => WordRole::Plain,
        };
        let (index, word) = match spelling {
            WordPattern::Exact(word) => (words, word),
            WordPattern::Start(word) => (starts, word),
            WordPattern::End(word) => (ends, word),
        };
        let known = index.entry(word.into()).or_default();
        match known.last() {
            Some(&term) if terms[term as usize].language == self.language => term,
            _ => {
                let term = terms.len() as TermId;
                terms.push(TermFacts { language: self.language, role, begins: Vec::new() });
                known.push(term);
                term
            }
        }
    }

    fn section(&mut self, name: &str) -> Option<Arc<[TermId]>> {
        let (&name, members) = self.members.get_key_value(name)?;
        let sorted = self.sorted.entry(name).or_insert_with(|| {
            let mut members = members.clone();
            members.sort_unstable();
            members.dedup();
            members.into()
        });
        Some(Arc::clone(sorted))
    }
}
