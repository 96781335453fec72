//! A message as sentences, each with the signs that the vocabulary finds in it.

use std::ops::Range;

use super::language::{self, Tally};

use super::pattern::{self, Term};
use super::sign::Sign;
use super::tokens::{Case, Gap, Kind, Token, Tokens};
use super::tone::Forms;
use super::vocabulary::{Entry, Languages, Role, Vocabulary};
use super::{Message, Part, disguise, excuses, letters};

#[derive(Debug)]
pub struct Word {
    pub token: Token,
    /// The languages that have this word.
    pub known_in: Languages,
    pub false_friend_in: Languages,
    pub letters: usize,
    /// Latin letters among another alphabet's, in a word that could not be repaired.
    pub is_garbled: bool,
    pub forms: Forms,
    /// A placeholder, or what might fill one: a number, a day, a name.
    pub is_value: bool,
    is_abbreviation: bool,
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub sign: Sign,
    /// Places in the sentence's words.
    pub words: Range<usize>,
}

#[derive(Debug)]
pub struct Sentence<'a> {
    pub part: Part,
    /// The whole part, which spans count from.
    pub text: &'a str,
    /// Never empty.
    pub words: Vec<Word>,
    pub hits: Vec<Hit>,
}

pub fn read(message: &Message) -> Vec<Sentence<'_>> {
    let vocabulary = Vocabulary::built_in();
    let fixed =
        [(Part::Header, &message.header), (Part::Body, &message.body), (Part::Footer, &message.footer)];
    let buttons = message.buttons.iter().enumerate().map(|(at, label)| (Part::Button(at), label));
    let mut sentences = Vec::new();
    for (part, text) in fixed.into_iter().chain(buttons).filter(|(_, text)| !text.is_empty()) {
        cut(part, text, vocabulary, &mut sentences);
    }
    let whole = Tally::of(sentences.iter().flat_map(|sentence| &sentence.words));
    for sentence in &mut sentences {
        sentence.find_signs(vocabulary, &whole);
    }
    sentences
}

/// The first words of a link that persuade, as bytes of the link.
pub fn persuasion_in_link(link: &str) -> Option<Range<usize>> {
    let vocabulary = Vocabulary::built_in();
    let scheme = link.find("://").map_or(0, |at| at + 3);
    let path = link[scheme..].find(['/', '?']).map_or(link.len(), |at| scheme + at);
    // Spaces of the same length keep the spans true, and stop the link being taken as one token.
    let spaced = link.replace(|c: char| c.is_ascii_punctuation(), " ");
    let tokens = Tokens::of(&spaced);
    let words = tokens.list.iter().map(|token| Word::new(token, &tokens, vocabulary)).collect();
    let sentence = Sentence { part: Part::Body, text: link, words, hits: Vec::new() };
    let mut found = None;
    sentence.each_match(vocabulary, |entry, words| {
        let span = sentence.span(&words);
        // A shop may be called anything, so one word of the host proves nothing.
        if entry.sign == Sign::Link && (span.start >= path || words.len() > 1) {
            found.get_or_insert(span);
        }
    });
    found
}

fn cut<'a>(part: Part, text: &'a str, vocabulary: &Vocabulary, sentences: &mut Vec<Sentence<'a>>) {
    let mut tokens = Tokens::of(text);
    disguise::undo(&mut tokens, vocabulary);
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
            Kind::Word => vocabulary.find(spelling, &mut terms),
            Kind::Mark => vocabulary.find_exact(spelling, &mut terms),
            Kind::Link => terms.push(pattern::LINK),
            Kind::Emoji => {
                terms.push(pattern::EMOJI);
                vocabulary.find_exact(spelling, &mut terms);
            }
            Kind::Value => {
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
            is_garbled: token.kind == Kind::Word && letters::mixes_alphabets(spelling),
            forms: Forms::of(spelling),
            is_value: token.kind == Kind::Value,
            is_abbreviation: token.kind == Kind::Word && letters == 1 && token.case == Case::Title,
            terms,
        };
        if token.kind == Kind::Word {
            for &term in &word.terms {
                let (language, role) = (vocabulary.language(term), vocabulary.role(term));
                match role {
                    Role::Fragment => continue,
                    Role::Abbreviation => word.is_abbreviation = true,
                    Role::FalseFriend => word.false_friend_in.add(language),
                    Role::Value => word.is_value = true,
                    Role::Plain => {}
                }
                word.known_in.add(language);
            }
            word.is_value |=
                word.known_in.is_empty() && (token.case != Case::Lower || !token.script.is_readable());
            word.terms.extend(word.is_value.then_some(pattern::VALUE));
            word.terms.extend((token.case == Case::Title).then_some(pattern::NAME));
        }
        word
    }
}

/// `save20` as `save#`. Longer numbers are references, not amounts off, and keep their digits.
fn shape(value: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let letters = value.trim_matches(is_digit);
    match value.len() - letters.len() {
        1..=3 if value.starts_with(is_digit) => format!("#{letters}"),
        1..=3 => format!("{}#", letters.trim_end_matches('-')),
        _ => String::new(),
    }
}

impl pattern::Sentence for Sentence<'_> {
    fn terms(&self, at: usize) -> Option<&[Term]> {
        self.words.get(at).map(|word| word.terms.as_slice())
    }
}

impl Sentence<'_> {
    pub fn span(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].token.span.start..self.words[words.end - 1].token.span.end
    }

    pub fn all(&self) -> Range<usize> {
        0..self.words.len()
    }

    pub fn signs(&self, sign: Sign) -> impl Iterator<Item = &Range<usize>> + Clone {
        self.hits.iter().filter(move |hit| hit.sign == sign).map(|hit| &hit.words)
    }

    pub fn has(&self, sign: Sign) -> bool {
        self.signs(sign).next().is_some()
    }

    pub fn is_colon(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(|word| &self.text[word.token.span.clone()] == ":")
    }

    pub fn is_question(&self) -> bool {
        self.words.last().is_some_and(|word| matches!(&self.text[word.token.span.clone()], "?" | "؟"))
    }

    fn each_match(&self, vocabulary: &Vocabulary, mut found: impl FnMut(&Entry, Range<usize>)) {
        for (at, word) in self.words.iter().enumerate() {
            for entry in word.terms.iter().flat_map(|&term| vocabulary.entries_beginning_with(term)) {
                if let Some(end) = entry.pattern.end(self, at) {
                    found(entry, at..end);
                }
            }
        }
    }

    fn find_signs(&mut self, vocabulary: &Vocabulary, whole: &Tally) {
        let setting = language::Setting::of(&self.words, whole);
        let mut hits: Vec<Hit> = Vec::with_capacity(16);
        self.each_match(vocabulary, |entry, words| {
            let is_repeat = hits.last().is_some_and(|last| last.sign == entry.sign && last.words == words);
            if !is_repeat && entry.sign != Sign::Link && setting.admits(entry, &self.words[words.clone()]) {
                hits.push(Hit { sign: entry.sign, words });
            }
        });
        self.hits = excuses::apply(&self.words, hits);
    }
}
