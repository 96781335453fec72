//! The pattern syntax of the vocabulary files, and matching a pattern against a sentence.

use std::sync::Arc;

use super::letters;

/// The number of a word, a stem or a kind of token in one language's vocabulary.
pub type TermId = u32;

pub const VALUE: TermId = 0;
pub const NAME: TermId = 1;
pub const LINK: TermId = 2;
pub const EMOJI: TermId = 3;
/// Terms from here up are words.
pub const FIRST_WORD: TermId = 4;

/// The most words that `..` passes over.
const LONGEST_GAP: usize = 4;
/// A phrase with more first words than this is a list that has lost its comma, and would never match.
const MOST_OPENINGS: usize = 20;

/// How one word of a pattern is matched.
#[derive(Debug, PartialEq, Eq)]
pub enum WordPattern {
    Exact(String),
    /// `ship*`
    Start(String),
    /// `*termin`
    End(String),
}

/// What a pattern needs from the file that it is in.
pub trait TermTable {
    fn term(&mut self, spelling: WordPattern) -> TermId;
    fn section(&mut self, name: &str) -> Option<Arc<[TermId]>>;
}

/// What a pattern expects next.
#[derive(Debug)]
enum PatternStep {
    /// The terms are sorted.
    OneOf(Arc<[TermId]>),
    Maybe(Arc<[TermId]>),
    Any,
    MaybeAny,
    Gap,
    End,
}

/// A sequence of words and gaps, matched by backtracking like a regular expression over tokens.
#[derive(Debug)]
pub struct Pattern {
    at_start: bool,
    first: Arc<[TermId]>,
    rest: Box<[PatternStep]>,
}

/// The terms that each token of a sentence answers to.
pub trait TermSequence {
    fn terms(&self, at: usize) -> Option<&[TermId]>;
}

impl Pattern {
    pub fn parse(source: &str, terms: &mut impl TermTable) -> Result<Self, String> {
        let at_start = source.starts_with('^');
        let mut words = source.trim_start_matches('^').split_whitespace();
        let PatternStep::OneOf(first) = step(words.next().unwrap_or("_"), terms)? else {
            return Err("a pattern must begin with a word that it requires".into());
        };
        let rest: Box<[_]> = words.map(|word| step(word, terms)).collect::<Result<_, _>>()?;
        let opening = source.split_whitespace().next().unwrap_or_default();
        if !rest.is_empty() && opening.split('|').count() > MOST_OPENINGS {
            return Err("a long list of words runs into a phrase; put a comma between them".into());
        }
        Ok(Self { at_start, first, rest })
    }

    pub fn first_terms(&self) -> &[TermId] {
        &self.first
    }

    pub fn is_one_word(&self) -> bool {
        self.rest.is_empty() && !self.at_start
    }

    /// Returns where the match ends, given that the token `at` is one of the first terms.
    pub fn end(&self, sentence: &impl TermSequence, at: usize) -> Option<usize> {
        if self.at_start && !(0..at).all(|before| is_emoji(sentence, before)) {
            return None;
        }
        follow(&self.rest, sentence, at + 1)
    }
}

fn step(word: &str, terms: &mut impl TermTable) -> Result<PatternStep, String> {
    Ok(match word {
        ".." => PatternStep::Gap,
        "_" => PatternStep::Any,
        "(_)" => PatternStep::MaybeAny,
        "<end>" => PatternStep::End,
        _ => match word.strip_prefix('(').and_then(|word| word.strip_suffix(')')) {
            Some(optional) => PatternStep::Maybe(choices(optional, terms)?),
            None => PatternStep::OneOf(choices(word, terms)?),
        },
    })
}

fn choices(word: &str, terms: &mut impl TermTable) -> Result<Arc<[TermId]>, String> {
    let mut all = Vec::new();
    for choice in word.split('|') {
        match (choice, choice.strip_prefix('@')) {
            ("#", _) => all.push(VALUE),
            ("<name>", _) => all.push(NAME),
            ("<link>", _) => all.push(LINK),
            (_, Some(name)) => {
                let section = terms.section(name).ok_or_else(|| format!("no [{name}] above this line"))?;
                if choice == word {
                    return Ok(section);
                }
                all.extend_from_slice(&section);
            }
            _ => all.push(terms.term(spelling(choice)?)),
        }
    }
    all.sort_unstable();
    Ok(all.into())
}

fn spelling(choice: &str) -> Result<WordPattern, String> {
    let word = letters::fold(choice.trim_matches('*'));
    let is_mark =
        matches!(word.as_str(), "%" | ":" | "?" | "$") || word.chars().count() == 1 && !word.is_ascii();
    let is_word =
        !word.is_empty() && word.chars().all(|c| letters::is_word_part(c) || matches!(c, '\'' | '#'));
    match (choice.starts_with('*'), choice.ends_with('*')) {
        _ if !is_mark && !is_word => Err(format!("\"{choice}\" is not one word; write a hyphen as a space")),
        (true, true) => Err(format!("\"{choice}\" may have a * at one end only")),
        (true, false) => Ok(WordPattern::End(word)),
        (false, true) => Ok(WordPattern::Start(word)),
        (false, false) => Ok(WordPattern::Exact(word)),
    }
}

fn is_emoji(sentence: &impl TermSequence, at: usize) -> bool {
    sentence.terms(at).is_some_and(|terms| terms.first() == Some(&EMOJI))
}

/// Matches `steps` from the token `at`, and returns where they end.
fn follow(steps: &[PatternStep], sentence: &impl TermSequence, at: usize) -> Option<usize> {
    let Some((step, rest)) = steps.split_first() else {
        // A trailing gap must not reach beyond the sentence.
        return sentence.terms(at - 1).map(|_| at);
    };
    // Emoji decorate a phrase without interrupting it.
    let next = (at..).find(|&at| !is_emoji(sentence, at))?;
    let take = |choices: &[TermId]| {
        let fits = sentence.terms(next)?.iter().any(|term| choices.binary_search(term).is_ok());
        if fits { follow(rest, sentence, next + 1) } else { None }
    };
    match step {
        PatternStep::OneOf(choices) => take(choices),
        PatternStep::Maybe(choices) => take(choices).or_else(|| follow(rest, sentence, at)),
        PatternStep::Any => sentence.terms(next).and_then(|_| follow(rest, sentence, next + 1)),
        PatternStep::MaybeAny => (next..=next + 1).find_map(|at| follow(rest, sentence, at)),
        PatternStep::Gap => (next..=next + LONGEST_GAP).find_map(|at| follow(rest, sentence, at)),
        PatternStep::End => sentence.terms(next).is_none().then_some(at),
    }
}
