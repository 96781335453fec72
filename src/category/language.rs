//! Which language a sentence is in, and whether it can be read at all.

use std::ops::Range;

use super::letters::WritingSystem;
use super::sentences::{Sentence, Word};
use super::signal::{Aim, Signal, Strength};
use super::tokens::{Gap, LetterCase, TokenKind};
use super::vocabulary::{ANY, ENGLISH, LANGUAGES, Language, VocabularyEntry};

/// The most words that a personal name is taken to have.
const LONGEST_NAME: usize = 4;
/// The most words in an address, or in a run of capitalised words such as a product's name.
const LONGEST_ADDRESS: usize = 10;

/// How many words each language knows.
pub struct LanguageCounts([usize; LANGUAGES]);

impl LanguageCounts {
    pub fn of<'a>(words: impl IntoIterator<Item = &'a Word>) -> Self {
        let mut counts = [0; LANGUAGES];
        for word in words {
            for (language, count) in counts.iter_mut().enumerate() {
                *count += usize::from(language != ANY && word.known_in.has(language));
            }
        }
        Self(counts)
    }

    /// Returns the language that knows most words. Ties go to the one ahead in `wider`, then to the earlier
    /// file.
    fn leader(&self, wider: &Self) -> Language {
        (0..LANGUAGES).rev().max_by_key(|&language| (self.0[language], wider.0[language])).unwrap_or(ENGLISH)
    }
}

/// The languages around a match, which decide whether it means what its file says.
pub struct LanguageContext {
    sentence: Language,
    message: Language,
    /// Words that only a language other than the sentence's explains.
    borrowed: LanguageCounts,
}

impl LanguageContext {
    pub fn of(words: &[Word], whole: &LanguageCounts) -> Self {
        let counts = LanguageCounts::of(words);
        let message = whole.leader(whole);
        let leader = counts.leader(whole);
        // One word is too little to say that the language has changed.
        let sentence = if counts.0[leader] > counts.0[message] + 1 { leader } else { message };
        let borrowed = LanguageCounts::of(words.iter().filter(|word| !word.known_in.has(sentence)));
        Self { sentence, message, borrowed }
    }

    /// Returns whether a vocabulary entry that matches these words means the same in this sentence.
    pub fn admits(&self, entry: &VocabularyEntry, words: &[Word]) -> bool {
        let mut spelt = words.iter().filter(|word| word.token.kind == TokenKind::Word);
        match entry.language {
            language if language == self.sentence => true,
            ANY => entry.signal != Signal::Foreign || spelt.any(|word| !word.known_in.has(self.sentence)),
            // Every language borrows from English.
            ENGLISH => !matches!(words, [word] if word.false_friend_in.has(self.sentence)),
            language if language == self.message => true,
            language => {
                let is_offer = entry.signal == Signal::Persuades(Aim::Offer, Strength::Firm);
                let stands_out = is_offer && words[0].token.case != LetterCase::Title
                    || words.len() > 1
                    || words[0].token.script != WritingSystem::Latin
                    || self.borrowed.0[language] > 1;
                stands_out
                    && spelt.any(|word| !word.known_in.has(self.sentence) && word.known_in.has(language))
            }
        }
    }
}

/// Finds the first words of the sentence that may say something and cannot be read.
pub fn unreadable(sentence: &Sentence) -> Option<Range<usize>> {
    let garbled = || sentence.words.iter().position(|word| word.is_garbled).map(|at| at..at + 1);
    let tell_tale = sentence.signals(Signal::Foreign).next().cloned();
    tell_tale.or_else(garbled).or_else(|| unknown_run(sentence)).or_else(|| mostly_unknown(sentence))
}

/// Returns whether one language, with English loans, explains most of the message. "Order 5521 har skickats"
/// has a word of evidence and nothing against it, but only because the rest cannot be read.
pub fn is_well_read(sentences: &[Sentence]) -> bool {
    const FEWEST_KNOWN: usize = 3;
    let words = sentences.iter().flat_map(|sentence| &sentence.words);
    let ordinary = words.filter(|word| word.token.kind == TokenKind::Word && !word.is_value);
    let known_with = |language| {
        ordinary.clone().filter(|word| word.known_in.has(language) || word.known_in.has(ENGLISH)).count()
    };
    let known = (0..LANGUAGES).map(known_with).max().unwrap_or(0);
    known >= FEWEST_KNOWN && known * 3 > ordinary.count() * 2
}

fn is_known(word: &Word) -> bool {
    (0..LANGUAGES).any(|language| language != ANY && word.known_in.has(language))
}

/// Finds more unknown words in a row than a name or an address has.
fn unknown_run(sentence: &Sentence) -> Option<Range<usize>> {
    let mut start = 0;
    sentence.words.chunk_by(|a, b| is_known(a) == is_known(b)).find_map(|run| {
        let places = start..start + run.len();
        start = places.end;
        if is_known(&run[0]) {
            return None;
        }
        let is_address = run.iter().any(|word| word.token.kind == TokenKind::Value)
            && (places.start > 0 || run.iter().any(|word| word.token.gap == Gap::Comma))
            || run.iter().skip(1).filter(|word| word.token.gap == Gap::Comma).count() > 1;
        let is_sentence = run.len() == sentence.words.len() && !run[0].token.script.is_readable();
        let longest = match (is_address, is_sentence) {
            (true, _) => LONGEST_ADDRESS,
            (false, true) => LONGEST_NAME - 1,
            (false, false) => LONGEST_NAME,
        };
        (run.iter().map(tenths_of_a_word).sum::<usize>() > longest * 10).then_some(places)
    })
}

/// Returns how much of a word a token counts for, since scripts differ in how they divide words.
fn tenths_of_a_word(word: &Word) -> usize {
    match (word.token.kind, word.token.script, word.token.case) {
        (TokenKind::Word, WritingSystem::Ideographic, _) => 5,
        (TokenKind::Word, WritingSystem::Unspaced, _) => word.letters * 3 / 2,
        (TokenKind::Word, WritingSystem::Latin, LetterCase::Title | LetterCase::Upper) => {
            10 * LONGEST_NAME / LONGEST_ADDRESS + 1
        }
        (TokenKind::Word, ..) => 10,
        _ => 0,
    }
}

/// Returns the whole sentence if no language, even with English loans, knows a third of its ordinary words.
fn mostly_unknown(sentence: &Sentence) -> Option<Range<usize>> {
    // Capitals mark names, unless a long sentence without an address's numbers and commas has nothing else.
    let is_shouted = sentence.words.len() > LONGEST_NAME + 2
        && sentence
            .words
            .iter()
            .all(|word| word.token.case != LetterCase::Lower && word.token.gap != Gap::Comma);
    let ordinary = sentence.words.iter().filter(|word| {
        word.token.kind == TokenKind::Word
            && (is_shouted || word.token.case == LetterCase::Lower)
            && word.token.script.is_readable()
    });
    let count = ordinary.clone().count();
    let known_with = |language| {
        ordinary.clone().filter(|word| word.known_in.has(language) || word.known_in.has(ENGLISH)).count()
    };
    let is_unknown = count > LONGEST_NAME && (0..LANGUAGES).all(|language| known_with(language) * 3 < count);
    is_unknown.then(|| sentence.all())
}
