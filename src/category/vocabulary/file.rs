//! Reads one vocabulary file: `[sections]` of patterns, separated by commas or lines.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Affixes, Entry, Language, Role, TermFacts, Vocabulary};
use crate::category::letters;
use crate::category::pattern::{FIRST_WORD, Pattern, Spelling, Term, Terms};
use crate::category::sign::{Force, Sign};

/// In bytes.
const LONGEST_FRAGMENT: usize = 3;

#[derive(Clone, Copy)]
enum Section {
    Patterns(Sign),
    /// Words separated by spaces, which mean nothing until a pattern names their list.
    Words(Role),
    Prefixes,
    Suffixes,
}

/// Adds the file as the next language.
pub fn add(vocabulary: &mut Vocabulary, text: &str) -> Result<(), String> {
    let language = vocabulary.affixes.len();
    vocabulary.affixes.push(Affixes::default());
    let mut file = File {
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

struct File<'a> {
    vocabulary: &'a mut Vocabulary,
    language: Language,
    section: Option<(&'a str, Section)>,
    /// The one-word entries of each section so far, which `@name` stands for.
    members: FxHashMap<&'a str, Vec<Term>>,
    sorted: FxHashMap<&'a str, Arc<[Term]>>,
}

impl<'a> File<'a> {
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
            Section::Prefixes => affixes.prefixes.extend(line.split_whitespace().map(letters::fold)),
            Section::Suffixes => affixes.suffixes.extend(line.split_whitespace().map(letters::fold)),
            Section::Words(role) => {
                for word in line.split_whitespace() {
                    let pattern = Pattern::parse(word, self)?;
                    self.enrol(name, &pattern);
                    for &term in pattern.first_terms().iter().filter(|_| role != Role::Plain) {
                        self.vocabulary.terms[term as usize].role = role;
                    }
                }
            }
            Section::Patterns(sign) => {
                for source in line.split(',').map(str::trim).filter(|source| !source.is_empty()) {
                    let pattern = Pattern::parse(source, self)?;
                    self.enrol(name, &pattern);
                    self.add_entry(pattern, sign);
                }
            }
        }
        Ok(())
    }

    fn enrol(&mut self, section: &'a str, pattern: &Pattern) {
        if pattern.is_one_word() {
            self.members.entry(section).or_default().extend(pattern.first_terms());
            self.sorted.remove(section);
        }
    }

    fn add_entry(&mut self, pattern: Pattern, sign: Sign) {
        let vocabulary = &mut *self.vocabulary;
        for &term in pattern.first_terms() {
            vocabulary.terms[term as usize].begins.push(vocabulary.entries.len() as u32);
            if term >= FIRST_WORD && pattern.is_one_word() && sign.force() > Some(Force::Hint) {
                vocabulary.persuasive.insert(term);
            }
        }
        vocabulary.entries.push(Entry { pattern, sign, language: self.language });
    }
}

fn section(heading: &str) -> Result<Section, String> {
    Ok(match heading {
        "prefixes" => Section::Prefixes,
        "suffixes" => Section::Suffixes,
        "abbreviations" => Section::Words(Role::Abbreviation),
        "values" => Section::Words(Role::Value),
        "false friends" => Section::Words(Role::FalseFriend),
        _ if heading == "common" || heading.starts_with("list ") => Section::Words(Role::Plain),
        _ => Section::Patterns(
            Sign::of_section(heading).ok_or_else(|| format!("there is no section [{heading}]"))?,
        ),
    })
}

impl Terms for File<'_> {
    fn term(&mut self, spelling: Spelling) -> Term {
        let Vocabulary { words, starts, ends, terms, .. } = &mut *self.vocabulary;
        let role = match &spelling {
            Spelling::Start(stem) | Spelling::End(stem) if stem.len() <= LONGEST_FRAGMENT => Role::Fragment,
            _ => Role::Plain,
        };
        let (index, word) = match spelling {
            Spelling::Exact(word) => (words, word),
            Spelling::Start(word) => (starts, word),
            Spelling::End(word) => (ends, word),
        };
        let known = index.entry(word.into()).or_default();
        match known.last() {
            Some(&term) if terms[term as usize].language == self.language => term,
            _ => {
                let term = terms.len() as Term;
                terms.push(TermFacts { language: self.language, role, begins: Vec::new() });
                known.push(term);
                term
            }
        }
    }

    fn section(&mut self, name: &str) -> Option<Arc<[Term]>> {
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
