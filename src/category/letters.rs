//! Reduces the many ways of writing a letter to one.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// The script that a letter belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WritingSystem {
    Latin,
    Devanagari,
    Arabic,
    /// Chinese and Japanese, where each character is taken as a word.
    Ideographic,
    /// Thai, Lao, Burmese and Khmer, which put no space between words.
    Unspaced,
    Other,
}

impl WritingSystem {
    pub fn of(letter: char) -> Self {
        match letter {
            '\0'..='\u{2AF}' | '\u{1D00}'..='\u{1EFF}' => Self::Latin,
            '\u{900}'..='\u{97F}' => Self::Devanagari,
            '\u{600}'..='\u{6FF}' | '\u{750}'..='\u{77F}' => Self::Arabic,
            '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}' => {
                Self::Ideographic
            }
            '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' => Self::Unspaced,
            _ => Self::Other,
        }
    }

    pub fn is_readable(self) -> bool {
        matches!(self, Self::Latin | Self::Devanagari | Self::Arabic)
    }
}

/// Emits the plain characters that `c` stands for, in their own case. An accent or an invisible character has
/// none, and a ligature has several.
pub fn plain(c: char, mut emit: impl FnMut(char)) {
    if c.is_ascii() {
        if !c.is_ascii_control() || c.is_ascii_whitespace() {
            emit(c);
        }
        return;
    }
    match c {
        // These would decompose into letters and spoil the word before them.
        '™' | '℠' | 'º' | 'ª' | '№' => emit(' '),
        '´' => emit('\''),
        'ß' => {
            emit('s');
            emit('s');
        }
        'œ' => {
            emit('o');
            emit('e');
        }
        _ => decompose_compatible(c, |part| {
            if !is_silent(part) {
                emit(usual_form(part));
            }
        }),
    }
}

/// Spells a vocabulary word as the same word in a message would be spelt.
pub fn fold(word: &str) -> String {
    let mut folded = String::with_capacity(word.len());
    for c in word.chars() {
        plain(c, |c| folded.extend(c.to_lowercase()));
    }
    folded
}

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))
}

pub fn mixes_alphabets(word: &str) -> bool {
    let is_greek_or_cyrillic = |c| matches!(c, '\u{370}'..='\u{52F}');
    !word.is_ascii()
        && word.contains(is_greek_or_cyrillic)
        && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// Returns the Latin letter that a lower-case letter of another alphabet, or its capital, can pass for.
pub fn latin_twin(c: char) -> Option<char> {
    const LOOK_ALIKE: &str = "авекмнорстухѕіјαβεζηικμνορτυχ";
    const LATIN: &[u8] = b"abekmhopctyxsijabezhikmnoptux";
    if c.is_ascii() {
        return Some(c);
    }
    if let Some(at) = LOOK_ALIKE.chars().position(|twin| twin == c) {
        return Some(char::from(LATIN[at]));
    }
    [c].into_iter().chain(c.to_uppercase()).find_map(|form| {
        let mut bytes = [0; 4];
        let mut skeleton = unicode_security::skeleton(form.encode_utf8(&mut bytes));
        skeleton.next().filter(char::is_ascii_alphabetic).map(|twin| twin.to_ascii_lowercase())
    })
}

/// Returns whether a character is invisible, or is a mark that writers add or leave out at will.
fn is_silent(c: char) -> bool {
    matches!(c,
        '\u{80}'..='\u{9F}' | '\u{AD}' | '\u{300}'..='\u{36F}' | '\u{610}'..='\u{61A}' | '\u{61C}' | '\u{640}'
        | '\u{64B}'..='\u{65F}' | '\u{670}' | '\u{93C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
        | '\u{180B}'..='\u{180F}' | '\u{1AB0}'..='\u{1AFF}' | '\u{1DC0}'..='\u{1DFF}' | '\u{200B}'..='\u{200F}'
        | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{20D0}'..='\u{20FF}' | '\u{FE00}'..='\u{FE0F}'
        | '\u{FE20}'..='\u{FE2F}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}' | '\u{1D173}'..='\u{1D17A}'
        | '\u{E0000}'..='\u{E0FFF}')
}

fn usual_form(c: char) -> char {
    const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";
    let counted_from = |first: char, base: u8| char::from(base + (c as u32 - first as u32) as u8);
    match c {
        '’' | '‘' | 'ʼ' => '\'',
        '\u{2010}'..='\u{2015}' => '-',
        '\u{2028}' | '\u{2029}' => '\n',
        '٪' => '%',
        '؟' => '?',
        '،' | '、' => ',',
        'ı' => 'i',
        'ø' => 'o',
        'ł' => 'l',
        'ى' => 'ي',
        'ة' => 'ه',
        'ँ' => 'ं',
        '٠'..='٩' => counted_from('٠', b'0'),
        '۰'..='۹' => counted_from('۰', b'0'),
        '०'..='९' => counted_from('०', b'0'),
        '🅐'..='🅩' => counted_from('🅐', b'A'),
        '🅰'..='🆉' => counted_from('🅰', b'A'),
        '🇦'..='🇿' => counted_from('🇦', b'A'),
        '\u{250}'..='\u{2AF}' | '\u{1D00}'..='\u{1D2B}' | '\u{A730}'..='\u{A7AF}' => {
            SMALL_CAPITALS.chars().zip('a'..='z').find(|(small, _)| *small == c).map_or(c, |(_, usual)| usual)
        }
        _ => c,
    }
}
