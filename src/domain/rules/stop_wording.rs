//! Keyword spotting in a reply: whether a person's own words ask for no more messages.
//!
//! The words are in `stop_wording.txt`, in sections. The rules here say which sections must meet.

use std::{ops::Range, str::FromStr, sync::LazyLock};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Only this many words of a reply are read, so that a pasted page costs little.
const MOST_WORDS: usize = 300;
/// A "not" is about another word when at most this many words stand between them.
const NEAR: usize = 2;
/// In a reply of more words than this, a lone "stop" is taken to be about something else.
const SHORT: usize = 10;

const STOP_SIGNS: [char; 4] = ['🛑', '⛔', '🚫', '✋'];

/// A section of the wording file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
enum Cue {
    Innocent,
    Plea,
    Stop,
    Refusal,
    Remove,
    Not,
    Send,
    Messages,
    Adverts,
    Again,
    Number,
    Business,
    Courtesy,
    Filler,
    Alone,
    Menu,
    Answer,
    Purpose,
    Leaving,
    Button,
    Pointer,
}

/// How one word of an entry is matched.
enum WordMatch {
    Whole(String),
    Start(String),
    End(String),
    Part(String),
}

impl WordMatch {
    fn parse(source: &str) -> Self {
        let word = fold(source);
        match (source.starts_with('*'), source.ends_with('*')) {
            (false, false) => Self::Whole(word),
            (false, true) => Self::Start(word),
            (true, false) => Self::End(word),
            (true, true) => Self::Part(word),
        }
    }

    fn matches(&self, word: &str) -> bool {
        match self {
            Self::Whole(whole) => word == whole,
            Self::Start(start) => word.starts_with(start),
            Self::End(end) => word.ends_with(end),
            Self::Part(part) => word.contains(part),
        }
    }
}

static WORDING: LazyLock<Vec<(Cue, Vec<WordMatch>)>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    let mut cue = Cue::Innocent;
    for line in include_str!("stop_wording.txt").lines() {
        if let Some(heading) = line.strip_prefix('[') {
            cue = Cue::from_str(heading.trim_end_matches(']')).expect("every section is a cue");
        } else if !line.is_empty() && !line.starts_with('#') {
            for entry in line.split(", ") {
                entries.push((cue, entry.split(' ').map(WordMatch::parse).collect()));
            }
        }
    }
    entries
});

/// A reply's words, and where each cue was found among them.
pub struct ReplyWording {
    words: Vec<String>,
    found: Vec<(Cue, Range<usize>)>,
    is_question: bool,
    has_stop_sign: bool,
}

impl ReplyWording {
    pub fn of(text: &str) -> Self {
        let words = words_of(text);
        let mut found = Vec::new();
        for (cue, entry) in WORDING.iter() {
            for (start, window) in words.windows(entry.len()).enumerate() {
                if entry.iter().zip(window).all(|(wanted, word)| wanted.matches(word)) {
                    found.push((*cue, start..start + entry.len()));
                }
            }
        }
        let mut wording = Self {
            words,
            found,
            is_question: text.contains(['?', '؟']),
            has_stop_sign: text.contains(STOP_SIGNS),
        };
        let innocent: Vec<Range<usize>> = wording.places(Cue::Innocent).collect();
        wording.found.retain(|(_, place)| !innocent.iter().any(|other| overlap(place, other)));
        wording
    }

    /// Returns whether the reply is stop words with nothing around them but courtesies and the naming of
    /// messages, as in "Please stop sending these, thanks".
    pub fn is_plain_stop<'a>(&self, stop_words: impl Iterator<Item = &'a String>) -> bool {
        let stops: Vec<Range<usize>> = stop_words.flat_map(|stop| self.places_of_phrase(stop)).collect();
        if stops.is_empty() || self.is_question {
            return false;
        }
        let mut explained = stops;
        for cue in [Cue::Courtesy, Cue::Send, Cue::Messages] {
            explained.extend(self.places(cue));
        }
        if self.has(Cue::Send) || self.has(Cue::Messages) {
            explained.extend(self.places(Cue::Filler));
        }
        self.is_covered_by(explained)
    }

    /// Returns whether the reply could be asking for no more messages. It errs towards yes.
    pub fn may_be_stop(&self) -> bool {
        if self.is_plea() || self.is_only(Cue::Alone) {
            return true;
        }
        let objects = self.has(Cue::Stop) || self.has(Cue::Refusal) || self.has_stop_sign;
        let forbids_sending = self.are_near(Cue::Not, Cue::Send);
        let names_messages = self.has(Cue::Messages) || self.has(Cue::Adverts);
        if names_messages && (objects || forbids_sending || self.has(Cue::Remove)) {
            return true;
        }
        if self.are_near(Cue::Not, Cue::Adverts) {
            return true;
        }
        // What follows are weaker signs, which count only when the reply has no other subject.
        if self.has(Cue::Business) {
            return false;
        }
        let is_about_writing = names_messages || self.has(Cue::Send);
        forbids_sending
            || self.has(Cue::Adverts)
            || self.are_near(Cue::Not, Cue::Messages)
            || (self.has(Cue::Remove) && self.has(Cue::Number))
            || (is_about_writing && (objects || self.has(Cue::Again)))
            || (objects && self.words.len() <= SHORT)
    }

    /// Returns whether it has words that need no others to be a possible stop, such as "unsubscribe".
    pub fn is_plea(&self) -> bool {
        self.has(Cue::Plea)
    }

    /// Returns whether it says outright that messages should stop, as "Parar de receber" does.
    pub fn refuses_messages(&self) -> bool {
        let objects = self.has(Cue::Stop) || self.has(Cue::Refusal) || self.are_near(Cue::Not, Cue::Send);
        objects && (self.has(Cue::Send) || self.has(Cue::Messages)) && !self.has(Cue::Business)
    }

    /// Returns whether it is a word that, on a bot's button, only leads out of a menu.
    pub fn only_leaves_a_menu(&self) -> bool {
        self.places(Cue::Menu).any(|place| place.len() == self.words.len())
    }

    /// Returns whether it ends by asking for an answer, as "To opt out, reply with" does.
    pub fn ends_in_asking(&self) -> bool {
        self.places(Cue::Answer).any(|place| place.end == self.words.len())
    }

    /// Returns whether a footer offers a way out without saying from what, as "Reply OFF to cancel" does.
    pub fn offers_to_leave(&self) -> bool {
        self.has(Cue::Leaving) && self.has(Cue::Answer) && !self.has(Cue::Business)
    }

    pub fn points_at_a_button(&self) -> bool {
        self.has(Cue::Button)
    }

    pub fn begins_a_purpose(&self) -> bool {
        self.has(Cue::Purpose)
    }

    /// Returns whether a footer could be asking for these very words, and is not describing something.
    pub fn may_be_a_keyword(&self) -> bool {
        !(self.has(Cue::Messages) || self.has(Cue::Button) || self.has(Cue::Pointer))
    }

    pub fn is_negative(&self) -> bool {
        self.has(Cue::Not) || self.may_be_stop()
    }

    /// Returns whether it is one entry of this section, with nothing around it but courtesies.
    fn is_only(&self, cue: Cue) -> bool {
        self.has(cue) && self.is_covered_by(self.places(cue).chain(self.places(Cue::Courtesy)).collect())
    }

    fn is_covered_by(&self, places: Vec<Range<usize>>) -> bool {
        (0..self.words.len()).all(|at| places.iter().any(|place| place.contains(&at)))
    }

    pub fn is_one_word(&self) -> bool {
        self.words.len() == 1
    }

    fn places(&self, cue: Cue) -> impl Iterator<Item = Range<usize>> {
        self.found.iter().filter(move |(found, _)| *found == cue).map(|(_, place)| place.clone())
    }

    fn has(&self, cue: Cue) -> bool {
        self.places(cue).next().is_some()
    }

    fn are_near(&self, one: Cue, other: Cue) -> bool {
        let near = |a: &Range<usize>, b: &Range<usize>| a.start <= b.end + NEAR && b.start <= a.end + NEAR;
        self.places(one).any(|a| self.places(other).any(|b| near(&a, &b)))
    }

    fn places_of_phrase(&self, phrase: &str) -> Vec<Range<usize>> {
        let phrase = words_of(phrase);
        if phrase.is_empty() {
            return Vec::new();
        }
        let windows = self.words.windows(phrase.len()).enumerate();
        windows
            .filter(|(_, window)| *window == phrase)
            .map(|(start, _)| start..start + phrase.len())
            .collect()
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn words_of(text: &str) -> Vec<String> {
    let is_in_word = |c: char| c.is_alphanumeric() || is_combining_mark(c) || matches!(c, '\'' | '’');
    text.split(|c| !is_in_word(c)).map(fold).filter(|word| !word.is_empty()).take(MOST_WORDS).collect()
}

/// Returns a word's bare letters with each run made one, so that "STOOOP" is "stop" and "mesage" is "message".
fn fold(word: &str) -> String {
    let mut letters: Vec<char> = bare_chars(word).collect();
    letters.dedup();
    letters.into_iter().collect()
}

/// Keeps only the letters and digits, in lower case and without accents.
pub fn bare_chars(text: &str) -> impl Iterator<Item = char> {
    // Indic vowel signs are combining marks too, but they are letters of the word.
    let is_accent = |c: char| is_combining_mark(c) && c < '\u{900}';
    text.nfkd().filter(move |&c| c.is_alphanumeric() && !is_accent(c)).flat_map(char::to_lowercase)
}
