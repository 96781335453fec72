//! Cuts text into words, values and the few marks that carry meaning, keeping where each came from.

use std::ops::Range;

use super::letters::{self, WritingSystem};

/// What sort of thing a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// A placeholder, or anything with a digit in it.
    Value,
    Link,
    /// `%`, `:`, `?`, or `$` for any currency sign.
    Mark,
    Emoji,
}

/// How a word is capitalised, which helps to tell names from ordinary words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LetterCase {
    /// Also any word of a script without capitals.
    Lower,
    Title,
    Upper,
}

/// What stands between a token and the one before it, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Nothing, or marks without a space.
    Tight,
    Space,
    Comma,
    /// A full stop, which may only close an abbreviation.
    Dot,
    Break,
}

/// A word, a value, a link or a mark.
#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub case: LetterCase,
    pub script: WritingSystem,
    pub gap: Gap,
    /// Bytes of the original text.
    pub span: Range<usize>,
    /// Bytes of `Tokens::folded`.
    pub spelling: Range<usize>,
}

/// The tokens of a text. Their normalised spellings lie end to end in `folded`.
#[derive(Debug)]
pub struct Tokens {
    pub list: Vec<Token>,
    pub folded: String,
}

impl Tokens {
    pub fn of(text: &str) -> Self {
        let mut chars = Vec::with_capacity(text.len());
        for (at, original) in text.char_indices() {
            letters::plain(original, |c| {
                chars.push(SourceChar { c, start: at, end: at + original.len_utf8() });
            });
        }
        let tokens =
            Self { list: Vec::with_capacity(text.len() / 4), folded: String::with_capacity(text.len()) };
        Tokenizer { chars, at: 0, gap: Gap::Break, tokens }.run()
    }

    pub fn spelling(&self, token: &Token) -> &str {
        &self.folded[token.spelling.clone()]
    }

    /// Makes a token for `word`, which stands for the original from the start of `first` up to the byte
    /// `end`.
    pub fn respelt(&mut self, first: &Token, end: usize, word: &str) -> Token {
        let start = self.folded.len();
        self.folded.push_str(word);
        Token {
            kind: TokenKind::Word,
            case: LetterCase::Lower,
            script: word.chars().next().map_or(first.script, WritingSystem::of),
            gap: first.gap,
            span: first.span.start..end,
            spelling: start..self.folded.len(),
        }
    }
}

/// A plain character, and the bytes of the original that it came from.
struct SourceChar {
    c: char,
    start: usize,
    end: usize,
}

struct Tokenizer {
    chars: Vec<SourceChar>,
    at: usize,
    gap: Gap,
    tokens: Tokens,
}

impl Tokenizer {
    fn run(mut self) -> Tokens {
        while self.at < self.chars.len() {
            let c = self.char(self.at);
            if let Some(end) = self.placeholder_end() {
                self.push(TokenKind::Value, end, "");
            } else if let Some(end) = self.link_end() {
                self.push(TokenKind::Link, end, "");
            } else if letters::is_word_part(c) || self.is_letter_in_disguise(self.at) {
                self.word();
            } else {
                self.mark(c);
            }
        }
        self.tokens
    }

    /// Returns a space beyond the end, which saves every look-around a bounds check.
    fn char(&self, at: usize) -> char {
        self.chars.get(at).map_or(' ', |c| c.c)
    }

    fn reads(&self, at: usize, expected: &str) -> bool {
        expected.chars().zip(at..).all(|(c, at)| self.char(at).to_ascii_lowercase() == c)
    }

    fn placeholder_end(&self) -> Option<usize> {
        const LONGEST_NAME: usize = 64;
        if !self.reads(self.at, "{{") {
            return None;
        }
        let name = self.at + 2;
        let start = (name..name + 2).find(|&at| self.char(at) != ' ')?;
        let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        let end = (start..start + LONGEST_NAME).find(|&at| !in_name(self.char(at)))?;
        (end..end + 2).find(|&at| self.reads(at, "}}")).map(|at| at + 2)
    }

    fn link_end(&self) -> Option<usize> {
        const LONGEST_HOST: usize = 64;
        if !self.char(self.at).is_ascii_alphabetic() || self.gap == Gap::Tight && self.reads(self.at - 1, ".")
        {
            return None;
        }
        let in_host = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
        let host_end = (self.at..self.at + LONGEST_HOST).find(|&at| !in_host(self.char(at)))?;
        let is_link = self.reads(host_end, "://")
            || self.reads(self.at, "www.")
            || self.char(host_end) == '/'
                && (3..=5).any(|back| host_end > self.at + back && self.char(host_end - back) == '.')
                && self.char(host_end - 1).is_ascii_lowercase();
        if !is_link {
            return None;
        }
        let end = (host_end..).find(|&at| !self.char(at).is_ascii_graphic())?;
        (self.at + 1..=end).rev().find(|&end| !matches!(self.char(end - 1), '.' | ',' | ')' | '!' | '?'))
    }

    /// Returns whether a symbol stands for a letter, like the `$` of `$ale` or the `@` of `s@le`.
    fn is_letter_in_disguise(&self, at: usize) -> bool {
        let after_letter = at > 0 && self.char(at - 1).is_ascii_alphabetic();
        match self.char(at) {
            '$' | '€' => {
                self.char(at + 1).is_ascii_alphabetic() || self.char(at + 1) == self.char(at) && after_letter
            }
            '@' | '!' => after_letter && self.char(at + 1).is_ascii_lowercase(),
            _ => false,
        }
    }

    fn word(&mut self) {
        let script = WritingSystem::of(self.char(self.at));
        let start = self.tokens.folded.len();
        let mut capitals = 0;
        let mut small = 0;
        let mut digits = 0;
        let mut end = self.at;
        loop {
            let c = self.char(end);
            let next = self.char(end + 1);
            let is_part = letters::is_word_part(c) || self.is_letter_in_disguise(end);
            let joins = match c {
                '\'' => next.is_alphabetic(),
                '.' | ',' | ':' => next.is_ascii_digit() && self.char(end.saturating_sub(1)).is_ascii_digit(),
                '-' | '/' => next.is_ascii_digit() && (digits > 0 || capitals > 0 && small == 0),
                _ => false,
            };
            let alone = end > self.at
                && (script == WritingSystem::Ideographic
                    || WritingSystem::of(c) == WritingSystem::Ideographic);
            if !is_part && !joins || alone {
                break;
            }
            if c.is_ascii() {
                self.tokens.folded.push(c.to_ascii_lowercase());
            } else {
                self.tokens.folded.extend(c.to_lowercase());
            }
            capitals += usize::from(c.is_uppercase());
            small += usize::from(c.is_lowercase());
            digits += usize::from(c.is_ascii_digit());
            end += 1;
        }
        let case = match (self.char(self.at).is_uppercase(), small) {
            (true, 0) if capitals > 1 => LetterCase::Upper,
            (true, _) => LetterCase::Title,
            (false, _) => LetterCase::Lower,
        };
        self.close(if digits > 0 { TokenKind::Value } else { TokenKind::Word }, case, script, start, end);
    }

    fn mark(&mut self, c: char) {
        let end = self.at + 1;
        let gap = match c {
            '%' => return self.push(TokenKind::Mark, end, "%"),
            ':' | '=' => return self.push(TokenKind::Mark, end, ":"),
            '$' | '£' | '¥' | '\u{20A0}'..='\u{20CF}' => return self.push(TokenKind::Mark, end, "$"),
            '?' => {
                self.push(TokenKind::Mark, end, "?");
                self.gap = Gap::Break;
                return;
            }
            '\u{2300}'..='\u{23FF}' | '\u{2600}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}' => {
                return self.push(TokenKind::Emoji, end, c.encode_utf8(&mut [0; 4]));
            }
            // A label's value may stand on the next line.
            '\n' if self.tokens.list.last().is_some_and(|last| self.tokens.spelling(last) == ":") => {
                Gap::Space
            }
            '\n' | '!' | '।' | '。' | '۔' | '•' | '|' | '¿' | '¡' => Gap::Break,
            '.' if !letters::is_word_part(self.char(end)) => Gap::Dot,
            ',' | ';' => Gap::Comma,
            _ if c.is_whitespace() => Gap::Space,
            _ => Gap::Tight,
        };
        self.gap = self.gap.max(gap);
        self.at = end;
    }

    fn push(&mut self, kind: TokenKind, end: usize, spelling: &str) {
        let start = self.tokens.folded.len();
        self.tokens.folded.push_str(spelling);
        self.close(kind, LetterCase::Lower, WritingSystem::Latin, start, end);
    }

    fn close(
        &mut self,
        kind: TokenKind,
        case: LetterCase,
        script: WritingSystem,
        spelling_start: usize,
        end: usize,
    ) {
        let span = self.chars[self.at].start..self.chars[end - 1].end;
        let spelling = spelling_start..self.tokens.folded.len();
        self.tokens.list.push(Token { kind, case, script, gap: self.gap, span, spelling });
        self.gap = Gap::Tight;
        self.at = end;
    }
}
