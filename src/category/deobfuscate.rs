//! Undoes spellings that hide a word from a filter but not from a reader.
//!
//! A repair is kept only when it gives a word of the vocabulary, so names and order numbers stay as they are.

use super::letters;
use super::tokens::{Gap, Token, TokenKind, Tokens};
use super::vocabulary::Vocabulary;

/// Longer than any word of the vocabulary, in bytes.
const LONGEST_WORD: usize = 48;

/// Replaces each obfuscated word with the plain one, keeping its span in the original text.
pub fn undo(tokens: &mut Tokens, vocabulary: &Vocabulary) {
    let written = std::mem::take(&mut tokens.list);
    let mut repair = Repair { tokens, vocabulary, list: Vec::with_capacity(written.len()) };
    let mut rest = written.as_slice();
    while let Some(first) = rest.first() {
        let joined = repair.spaced_out(rest).or_else(|| repair.broken_up(rest));
        let used = match joined {
            Some(length) => length,
            None => {
                repair.misspelt(first);
                1
            }
        };
        rest = &rest[used..];
    }
    tokens.list = repair.list;
}

struct Repair<'a> {
    tokens: &'a mut Tokens,
    vocabulary: &'a Vocabulary,
    list: Vec<Token>,
}

impl Repair<'_> {
    /// Joins up `f r e e  g i f t` and `S.A.L.E`. Returns the number of tokens used.
    fn spaced_out(&mut self, rest: &[Token]) -> Option<usize> {
        let is_single = |token: &Token| {
            matches!(token.kind, TokenKind::Word | TokenKind::Value)
                && self.tokens.spelling(token).chars().count() == 1
        };
        let run = rest.iter().take(LONGEST_WORD).take_while(|token| is_single(token)).count();
        if run < 3 {
            return None;
        }
        let (length, word) = (3..=run).rev().find_map(|length| {
            let joined: String = rest[..length].iter().map(|token| self.tokens.spelling(token)).collect();
            let word = if self.vocabulary.lists(&joined) { Some(joined) } else { self.unmasked(&joined) };
            word.map(|word| (length, word))
        })?;
        self.replace(&rest[..length], &word);
        Some(length)
    }

    /// Joins up `dis*count*`, `cou-pon` and `fr ee`. Returns the number of tokens used.
    fn broken_up(&mut self, rest: &[Token]) -> Option<usize> {
        const MOST_PIECES: usize = 4;
        let pieces = rest.iter().take(MOST_PIECES).enumerate();
        let run = pieces
            .take_while(|(at, piece)| piece.kind == TokenKind::Word && (*at == 0 || piece.gap <= Gap::Space))
            .count();
        let start = rest[0].spelling.start;
        let length = (2..=run).rev().find(|&length| {
            let pieces = &rest[..length];
            let is_fragment = |piece: &Token| {
                let spelling = self.tokens.spelling(piece);
                spelling.len() == 1 || !self.vocabulary.lists(spelling)
            };
            // Neighbours' spellings lie end to end, so joining them costs nothing.
            self.vocabulary.persuades(&self.tokens.folded[start..pieces[length - 1].spelling.end])
                && (pieces[1..].iter().all(|piece| piece.gap == Gap::Tight) || pieces.iter().any(is_fragment))
        })?;
        let word = self.tokens.folded[start..rest[length - 1].spelling.end].to_owned();
        self.replace(&rest[..length], &word);
        Some(length)
    }

    /// Repairs `fr33`, `frее` with Cyrillic letters, and `freeee`. Any other token is kept as it is.
    fn misspelt(&mut self, token: &Token) {
        let spelling = self.tokens.spelling(token);
        let may_hide = matches!(token.kind, TokenKind::Word | TokenKind::Value)
            && (3..=LONGEST_WORD).contains(&spelling.len())
            && !self.vocabulary.lists(spelling);
        if may_hide && let Some(word) = self.unmasked(spelling) {
            self.replace(std::slice::from_ref(token), &word);
        } else {
            self.list.push(token.clone());
        }
    }

    /// Returns the vocabulary word that look-alike or repeated letters stand for, if any.
    fn unmasked(&self, spelling: &str) -> Option<String> {
        let is_twinned = |c: char| {
            !matches!(
                letters::WritingSystem::of(c),
                letters::WritingSystem::Devanagari | letters::WritingSystem::Arabic
            )
        };
        if spelling.chars().filter(|c| c.is_alphabetic()).count() < 2
            || !spelling.chars().next().is_some_and(is_twinned)
        {
            return None;
        }
        let latin: String = spelling
            .chars()
            .map(|c| from_leet(c).or_else(|| letters::latin_twin(c)))
            .collect::<Option<_>>()?;
        let mut candidates = Vec::new();
        if latin.contains('1') {
            candidates.push(latin.replace('1', "i"));
            candidates.push(latin.replace('1', "l"));
        }
        let is_stretched =
            latin.as_bytes().windows(3).any(|three| three[0] == three[1] && three[1] == three[2]);
        if is_stretched {
            candidates.push(squeeze(&latin, 2));
            candidates.push(squeeze(&latin, 1));
        }
        // A capital I passes for a small l.
        let with_l = latin.replace('i', "l");
        if self.vocabulary.persuades(&with_l) {
            candidates.push(with_l);
        }
        if !latin.contains(|c: char| c.is_ascii_digit()) {
            candidates.push(latin);
        }
        candidates.into_iter().find(|word| word != spelling && self.vocabulary.knows(word))
    }

    fn replace(&mut self, written: &[Token], word: &str) {
        let token = self.tokens.respelt(&written[0], written[written.len() - 1].span.end, word);
        self.list.push(token);
    }
}

fn from_leet(c: char) -> Option<char> {
    match c {
        '0' => Some('o'),
        '3' | '€' => Some('e'),
        '4' | '@' => Some('a'),
        '5' | '$' => Some('s'),
        '7' => Some('t'),
        '!' => Some('i'),
        _ => None,
    }
}

/// Shortens each run of one letter to at most `most`.
fn squeeze(word: &str, most: usize) -> String {
    let runs = word.as_bytes().chunk_by(|a, b| a == b);
    runs.flat_map(|run| run.iter().take(most)).map(|&byte| char::from(byte)).collect()
}
