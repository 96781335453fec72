//! A message as sentences, each with the signals that the vocabulary finds in it.

use std::ops::Range;

use super::language::{self, LanguageCounts};

use super::model::WordForms;
use super::pattern::{self, TermId};
use super::signal::Signal;
use super::tokens::{Gap, LetterCase, Token, TokenKind, Tokens};
use super::vocabulary::{Languages, Vocabulary, VocabularyEntry, WordRole};
use super::{
    MessagePart, MessageText, Verdict, VerdictReason, deobfuscate, false_positives, families, letters,
    mentions,
};

/// A token, and what the vocabulary knows about it.
#[derive(Debug)]
pub struct Word {
    pub token: Token,
    /// The languages that have this word.
    pub known_in: Languages,
    pub false_friend_in: Languages,
    pub letters: usize,
    /// The word has Latin letters among another alphabet's, and could not be repaired.
    pub is_garbled: bool,
    pub forms: WordForms,
    /// The word is a placeholder, or what might fill one: a number, a day or a name.
    pub is_value: bool,
    is_abbreviation: bool,
    terms: Vec<TermId>,
}

/// A match of a vocabulary entry.
#[derive(Clone, Debug)]
pub struct Hit {
    pub signal: Signal,
    /// Places in the sentence's words.
    pub words: Range<usize>,
}

/// One sentence of a message, with its matches.
#[derive(Debug)]
pub struct Sentence<'a> {
    pub part: MessagePart,
    /// The whole part, which spans count from.
    pub text: &'a str,
    /// A sentence has at least one word.
    pub words: Vec<Word>,
    pub hits: Vec<Hit>,
}

/// Cuts a message into sentences, and finds the signals in each.
pub fn read(message: &MessageText) -> Vec<Sentence<'_>> {
    let vocabulary = Vocabulary::built_in();
    let fixed = [
        (MessagePart::Header, &message.header),
        (MessagePart::Body, &message.body),
        (MessagePart::Footer, &message.footer),
    ];
    let buttons = message.buttons.iter().enumerate().map(|(at, label)| (MessagePart::Button(at), label));
    let mut sentences = Vec::new();
    for (part, text) in fixed.into_iter().chain(buttons).filter(|(_, text)| !text.is_empty()) {
        cut(part, text, vocabulary, &mut sentences);
    }
    let whole = LanguageCounts::of(sentences.iter().flat_map(|sentence| &sentence.words));
    for sentence in &mut sentences {
        sentence.find_signals(vocabulary, &whole);
        mentions::soften(sentence);
    }
    families::apply(&mut sentences);
    sentences
}

/// Finds the first words of a link that persuade, as bytes of the link.
pub fn persuasion_in_link(link: &str) -> Option<Range<usize>> {
    let vocabulary = Vocabulary::built_in();
    let scheme = link.find("://").map_or(0, |at| at + 3);
    let path = link[scheme..].find(['/', '?']).map_or(link.len(), |at| scheme + at);
    // Spaces of the same length keep the spans true, and stop the link being taken as one token.
    let spaced = link.replace(|c: char| c.is_ascii_punctuation(), " ");
    let tokens = Tokens::of(&spaced);
    let words = tokens.list.iter().map(|token| Word::new(token, &tokens, vocabulary)).collect();
    let sentence = Sentence { part: MessagePart::Body, text: link, words, hits: Vec::new() };
    let mut found = None;
    sentence.each_match(vocabulary, |entry, words| {
        let span = sentence.span(&words);
        // A business may be called anything, so one word of the host proves nothing.
        if entry.signal == Signal::Link && (span.start >= path || words.len() > 1) && found.is_none() {
            found = Some(span);
        }
    });
    found
}

fn cut<'a>(part: MessagePart, text: &'a str, vocabulary: &Vocabulary, sentences: &mut Vec<Sentence<'a>>) {
    let mut tokens = Tokens::of(text);
    deobfuscate::undo(&mut tokens, vocabulary);
    let mut words: Vec<Word> = Vec::with_capacity(16);
    for token in &tokens.list {
        let ends = words.last().is_some_and(|last| match token.gap {
            Gap::Break => true,
            Gap::Dot => !last.is_abbreviation,
            _ => false,
        });
        if ends {
            sentences.push(Sentence { part, text, words: std::mem::take(&mut words), hits: Vec::new() });
        }
        words.push(Word::new(token, &tokens, vocabulary));
    }
    if !words.is_empty() {
        sentences.push(Sentence { part, text, words, hits: Vec::new() });
    }
}

impl Word {
    fn new(token: &Token, tokens: &Tokens, vocabulary: &Vocabulary) -> Self {
        let spelling = tokens.spelling(token);
        let mut terms = Vec::with_capacity(8);
        match token.kind {
            TokenKind::Word => vocabulary.find(spelling, &mut terms),
            TokenKind::Mark => vocabulary.find_exact(spelling, &mut terms),
            TokenKind::Link => terms.push(pattern::LINK),
            TokenKind::Emoji => {
                terms.push(pattern::EMOJI);
                vocabulary.find_exact(spelling, &mut terms);
            }
            TokenKind::Value => {
                terms.push(pattern::VALUE);
                vocabulary.find_exact(spelling, &mut terms);
                vocabulary.find_exact(&shape(spelling), &mut terms);
            }
        }
        let letters = spelling.chars().count();
        let mut word = Self {
            token: token.clone(),
            known_in: Languages::default(),
            false_friend_in: Languages::default(),
            letters,
            is_garbled: token.kind == TokenKind::Word && letters::mixes_alphabets(spelling),
            forms: WordForms::of(spelling),
            is_value: token.kind == TokenKind::Value,
            is_abbreviation: token.kind == TokenKind::Word && letters == 1 && token.case == LetterCase::Title,
            terms,
        };
        if token.kind == TokenKind::Word {
            for &term in &word.terms {
                let language = vocabulary.language(term);
                match vocabulary.role(term) {
                    WordRole::Fragment => continue,
                    WordRole::Abbreviation => word.is_abbreviation = true,
                    WordRole::FalseFriend => word.false_friend_in.add(language),
                    WordRole::Value => word.is_value = true,
                    WordRole::Plain => {}
                }
                word.known_in.add(language);
            }
            word.is_value |=
                word.known_in.is_empty() && (token.case != LetterCase::Lower || !token.script.is_readable());
            if word.is_value {
                word.terms.push(pattern::VALUE);
            }
            if token.case == LetterCase::Title {
                word.terms.push(pattern::NAME);
            }
        }
        word
    }
}

/// Turns `save20` into `save#`. A longer number is a reference and not an amount off, so it has no shape.
fn shape(value: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let letters = value.trim_matches(is_digit);
    match value.len() - letters.len() {
        1..=3 if value.starts_with(is_digit) => format!("#{letters}"),
        1..=3 => format!("{}#", letters.trim_end_matches('-')),
        _ => String::new(),
    }
}

impl pattern::TermSequence for Sentence<'_> {
    fn terms(&self, at: usize) -> Option<&[TermId]> {
        self.words.get(at).map(|word| word.terms.as_slice())
    }
}

impl Sentence<'_> {
    /// Returns the bytes of the part that these words cover.
    pub fn span(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].token.span.start..self.words[words.end - 1].token.span.end
    }

    pub fn reason(&self, points_to: Verdict, words: &Range<usize>, rule: &str) -> VerdictReason {
        VerdictReason::new(points_to, self.part, self.text, self.span(words), rule)
    }

    /// A button's label is not prose. It says what can be done, not what has happened.
    pub fn is_prose(&self) -> bool {
        !matches!(self.part, MessagePart::Button(_))
    }

    pub fn all(&self) -> Range<usize> {
        0..self.words.len()
    }

    pub fn signals(&self, signal: Signal) -> impl Iterator<Item = &Range<usize>> + Clone {
        self.hits.iter().filter(move |hit| hit.signal == signal).map(|hit| &hit.words)
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.signals(signal).next().is_some()
    }

    pub fn is_colon(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(|word| &self.text[word.token.span.clone()] == ":")
    }

    pub fn is_question(&self) -> bool {
        self.words.last().is_some_and(|word| matches!(&self.text[word.token.span.clone()], "?" | "؟"))
    }

    fn each_match(&self, vocabulary: &Vocabulary, mut found: impl FnMut(&VocabularyEntry, Range<usize>)) {
        for (at, word) in self.words.iter().enumerate() {
            for entry in word.terms.iter().flat_map(|&term| vocabulary.entries_beginning_with(term)) {
                if let Some(end) = entry.pattern.end(self, at) {
                    found(entry, at..end);
                }
            }
        }
    }

    fn find_signals(&mut self, vocabulary: &Vocabulary, whole: &LanguageCounts) {
        let context = language::LanguageContext::of(&self.words, whole);
        let mut hits: Vec<Hit> = Vec::with_capacity(16);
        self.each_match(vocabulary, |entry, words| {
            let is_repeat =
                hits.last().is_some_and(|last| last.signal == entry.signal && last.words == words);
            if !is_repeat && entry.signal != Signal::Link && context.admits(entry, &self.words[words.clone()])
            {
                hits.push(Hit { signal: entry.signal, words });
            }
        });
        self.hits = false_positives::apply(&self.words, hits);
    }
}
