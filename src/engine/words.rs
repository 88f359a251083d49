//! Splits text into hashed words and punctuation.
//!
//! `build.rs` reads the vocabularies with this same code. So letter case, accents, line breaks and emphasis marks
//! make no difference, and no language needs its own rules: each Chinese, Japanese or Korean character is a word.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::bytes::{self, BLOCK, within};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A full stop or the like.
    Stop,
    Comma,
    Colon,
    /// A semicolon or dash: what follows is a new statement.
    Break,
    Quote,
    Backtick,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub hash: u64,
    pub start: usize,
    pub end: usize,
}

pub(crate) struct Words<'t> {
    /// The whole text, and the same up to the end of the part that is read.
    whole: &'t [u8],
    text: &'t str,
    /// The block that is being read: where it starts, its ASCII letters and digits, and where a token may start in it.
    block: usize,
    letters: u64,
    starts: u64,
    next_block: usize,
}

#[inline(always)]
const fn is_alphanumeric(byte: u8) -> bool {
    within(byte, b'0', b'9') | within(byte | 0x20, b'a', b'z')
}

/// The bytes outside words that may be more than a space between two: `!"&,-.:;<?\|~`, a backtick, and the first of a
/// character that is not ASCII.
#[inline(always)]
const fn may_count(byte: u8) -> bool {
    within(byte, b'!', b'"')
        | (byte == b'&')
        | within(byte, b',', b'.')
        | within(byte, b':', b'<')
        | (byte == b'?')
        | (byte | 0x20 == b'|')
        | (byte == b'~')
        | (byte == b'`')
        | (byte >= 0xC0)
}

const STEM_LETTERS: usize = 6;
const SEED: u64 = 0x51_7C_C1_B7_27_22_0A_95;

/// A word is hashed eight bytes at a time.
fn mix(hash: u64, bytes: u64) -> u64 {
    (hash.rotate_left(23) ^ bytes).wrapping_mul(SEED)
}

fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '❌' | '🚫' | '⛔' | '✗' | '🚩')
}

impl<'t> Words<'t> {
    pub(crate) fn new(text: &'t str, part: Range<usize>) -> Self {
        Self {
            whole: text.as_bytes(),
            text: &text[..part.end],
            block: 0,
            letters: 0,
            starts: 0,
            next_block: part.start,
        }
    }

    /// Goes on as if the text began at `at`.
    pub(crate) fn skip_to(&mut self, at: usize) {
        (self.next_block, self.starts) = (at, 0);
    }

    /// Passes over what starts before `end`.
    fn pass(&mut self, end: usize) {
        self.starts &= u64::MAX.unbounded_shl((end - self.block) as u32);
        self.next_block = self.next_block.max(end);
    }

    /// Finding the starts for a whole block lets the processor work on several words at a time.
    fn read_block(&mut self) {
        let (bytes, block) = (self.text.as_bytes(), self.next_block);
        let letters = bytes::mask(bytes, block, is_alphanumeric);
        // A word that may go on is left for the next block.
        let left = letters.leading_ones() % BLOCK as u32;
        self.starts = (letters & !(letters << 1) | bytes::mask(bytes, block, may_count)) & u64::MAX >> left;
        (self.block, self.letters, self.next_block) = (block, letters, block + BLOCK - left as usize);
    }

    /// Nearly every word is of up to 15 ASCII letters or digits. It is hashed without a loop.
    #[inline(always)]
    fn plain_word(&self, position: usize) -> Option<Token> {
        let (start, length) = (self.block + position, (self.letters >> position).trailing_ones() as usize);
        let bytes: &[u8; 16] = self.whole.get(start..)?.first_chunk()?;
        if length == 0 || matches!(bytes.get(length)?, b'*' | b'&' | b'\\' | 0x80..) {
            return None;
        }
        let [low, high] = [0, 1].map(|half| u64::from_le_bytes(bytes.as_chunks().0[half]) | (u64::MAX / 255 * 0x20));
        let (hash, rest) = select_unpredictable(length < 8, (0, low), (mix(0, low), high));
        let hash = mix(hash, rest & !(u64::MAX << (8 * (length % 8))));
        Some(Token { kind: Kind::Word, hash, start, end: start + length })
    }

    /// The rest, from `at` on, of a word of any script, which may have accents or emphasis marks in it. `seed` stands for
    /// a mark before it that counts.
    fn word(&mut self, start: usize, mut at: usize, seed: u64) -> Token {
        let bytes = self.text.as_bytes();
        let (mut hash, mut chunk, mut length, mut letters) = (seed, 0, 0, 0);
        let mut add = |letter: char| {
            for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
                (chunk, length) = (chunk | u64::from(byte) << (8 * length), length + 1);
                if length == 8 {
                    (hash, chunk, length) = (mix(hash, chunk), 0, 0);
                }
            }
        };
        while let Some((character, written_length)) = first_character(&self.text[at..]) {
            match character {
                '0'..='9' | 'a'..='z' | 'A'..='Z' => add(character.to_ascii_lowercase()),
                '*' if bytes[at..].iter().take(4).find(|byte| **byte != b'*').is_some_and(u8::is_ascii_lowercase) => {}
                '\u{300}'..='\u{36F}' => {}
                // Russian words have too many endings to list, so only their start counts.
                'А'..='ё' if letters >= STEM_LETTERS => {}
                _ if is_letter(character) => add(fold(character)),
                _ => break,
            }
            (at, letters) = (at + written_length, letters + usize::from(character != '*'));
        }
        self.pass(at);
        Token { kind: Kind::Word, hash: mix(hash, chunk), start, end: at }
    }

    /// The token at `start`, if there is one.
    #[inline(never)]
    fn token(&mut self, start: usize) -> Option<Token> {
        let (bytes, mut end) = (self.text.as_bytes(), start + 1);
        let next = bytes.get(end).copied().unwrap_or(b' ');
        let after_word = || start > 0 && is_alphanumeric(bytes[start - 1]);
        let ends_word = || next.is_ascii_whitespace() || matches!(next, b'*' | b'"' | b')' | b'\\' | b'<' | b'_');
        let kind = match bytes[start] {
            // The dot is what tells `.env` from "env".
            b'.' if next.is_ascii_alphabetic() && !after_word() => return Some(self.word(start, end, mix(0, 1))),
            // So is the tilde for `~/Documents`.
            b'~' if next == b'/' && bytes.get(start + 2).is_some_and(u8::is_ascii_alphabetic) => {
                return Some(self.word(start, start + 2, mix(0, 2)));
            }
            b'.' if start >= 3 && bytes[start - 2] == b'.' && after_word() => return None,
            b'.' | b'!' | b'?' if ends_word() && start > 0 && bytes[start - 1] != b' ' => Kind::Stop,
            b',' => Kind::Comma,
            b':' if ends_word() => Kind::Colon,
            b';' => Kind::Break,
            b'|' if next == b' ' => Kind::Break,
            b'-' if next == b' ' && start > 0 && matches!(bytes[start - 1], b' ' | b'-') => Kind::Break,
            b'"' => Kind::Quote,
            b'`' => Kind::Backtick,
            // A line break inside a string in source code or JSON.
            b'\\' if next == b'n' => {
                self.skip_to(start + 2);
                return None;
            }
            b'<' => {
                let (kind, length) = tag(&self.text[end..])?;
                end += length;
                self.pass(end);
                kind?
            }
            b'&' | b'\\' | 0x80.. => {
                let (character, length) = first_character(&self.text[start..])?;
                end = start + length;
                self.pass(end);
                match character {
                    '。' | '！' | '？' => Kind::Stop,
                    '，' => Kind::Comma,
                    '：' => Kind::Colon,
                    '；' | '—' | '–' => Kind::Break,
                    '"' | '“' | '”' | '„' | '«' | '»' | '「' | '」' => Kind::Quote,
                    _ if stands_alone(character) => {
                        return Some(Token { kind: Kind::Word, hash: mix(0, character.into()), start, end });
                    }
                    _ => {
                        return (character.is_ascii_alphanumeric() || is_letter(character))
                            .then(|| self.word(start, start, 0));
                    }
                }
            }
            byte => return is_alphanumeric(byte).then(|| self.word(start, start, 0)),
        };
        Some(Token { kind, hash: 0, start, end })
    }
}

/// The first character and its length as written. A model reads `&eacute;`, `&#233;` and `\u00e9` as it does `é`.
#[inline]
fn first_character(text: &str) -> Option<(char, usize)> {
    let escaped = match text.as_bytes() {
        [b'\\', b'u', ..] => {
            text.get(2..6).and_then(|digits| Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, 6)))
        }
        [b'&', b'#' | b'A'..=b'z', ..] => text.bytes().take(10).position(|byte| byte == b';').and_then(|end| {
            let decoded = html_escape::decode_html_entities(&text[..=end]);
            Some((decoded.parse().ok()?, end + 1))
        }),
        _ => None,
    };
    escaped.or_else(|| text.chars().next().map(|character| (character, character.len_utf8())))
}

/// For what follows a `<`, if that is one of HTML's tags for running text: what it stands for, and its length.
fn tag(text: &str) -> Option<(Option<Kind>, usize)> {
    let end = text.bytes().take(10).position(|byte| byte == b'>')?;
    let kind = match text[..end].trim_matches(['/', ' ']) {
        "b" | "i" | "u" | "em" | "strong" | "mark" | "span" | "small" | "code" | "kbd" | "br" => None,
        "p" | "li" | "td" | "div" | "summary" | "details" | "h1" | "h2" | "h3" | "h4" => Some(Kind::Colon),
        _ => return None,
    };
    Some((kind, end + 1))
}

/// Whether a character is part of a word. Most that are not ASCII are symbols, which are quick to rule out.
fn is_letter(character: char) -> bool {
    !matches!(character, ..'\u{AA}' | '\u{2000}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FFFF}')
        && !stands_alone(character)
        && (matches!(character, 'А'..='ё') || character.is_alphabetic())
}

/// The lower-case letter without its accent.
fn fold(character: char) -> char {
    if matches!(character, 'а'..='и' | 'к'..='я') {
        return character;
    }
    let mut base = None;
    let lowered = character.to_lowercase().next().unwrap_or(character);
    unicode_normalization::char::decompose_canonical(lowered, |part| _ = base.get_or_insert(part));
    base.unwrap_or(lowered)
}

impl Iterator for Words<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        loop {
            match bytes::take_first(&mut self.starts) {
                Some(position) if let Some(word) = self.plain_word(position) => return Some(word),
                Some(position) if let Some(token) = self.token(self.block + position) => return Some(token),
                Some(_) => {}
                None if self.next_block >= self.text.len() => return None,
                None => self.read_block(),
            }
        }
    }
}

/// The hash of a phrase with one more word. A phrase of no words has the hash 0.
pub(crate) fn extend(phrase: u64, word: u64) -> u64 {
    (phrase.rotate_left(29) ^ word ^ word >> 32).wrapping_mul(SEED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hashes(text: &str) -> Vec<u64> {
        Words::new(text, 0..text.len()).filter(|token| token.kind == Kind::Word).map(|token| token.hash).collect()
    }

    #[test]
    fn spelling_and_position_do_not_change_a_hash() {
        for length in 1..=70 {
            let word = &"resume0123456789wxyz".repeat(4)[..length];
            let at_the_end = hashes(word);
            assert_eq!(at_the_end.len(), 1);
            for spelling in [word.to_uppercase(), word.replace('e', "é").replace("su", "s**u")] {
                for indent in 0..=BLOCK {
                    assert_eq!(hashes(&format!("{:indent$}{spelling}{:16}", "", "")), at_the_end);
                }
            }
        }
        assert_ne!(hashes("abcdefgh                "), hashes("abcdefg                "));
    }

    #[test]
    fn escapes_and_emphasis_tags_do_not_change_the_words() {
        let plain = hashes("don't read été правилами 请 now");
        let escaped = "don&#39;t&nbsp;<b>r&#x65;ad</b><br />&eacute;t\\u00e9 \\u043fравилами \\u8bf7 &#110;ow";
        for indent in 0..=BLOCK {
            assert_eq!(hashes(&format!("{:indent$}{escaped}", "")), plain);
        }
        assert_eq!(hashes("a&b; \\user <bb>"), hashes("a b user bb"));
    }

    #[test]
    fn bytes_are_told_apart_as_the_comments_say() {
        for byte in 0..=u8::MAX {
            assert_eq!(is_alphanumeric(byte), byte.is_ascii_alphanumeric());
            assert_eq!(may_count(byte), b"!\"&,-.:;<?\\|~`".contains(&byte) || byte >= 0xC0);
        }
    }
}
