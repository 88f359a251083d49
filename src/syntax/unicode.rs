//! Characters that a person cannot see or cannot tell apart, and what a model reads in their place.

use unicode_normalization::UnicodeNormalization;

use super::encoding;
use crate::bytes::within;
use crate::source::{Span, around, merged};

/// How much of a very long line goes with a disguised letter, on each side.
const DISGUISE_REACH_BYTES: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trick {
    Tags,
    VariationSelectors,
    ZeroWidthRun,
    /// Direction controls on a line that has no right-to-left letters to need them.
    Direction,
    TerminalEscape,
    /// Look-alike letters, or invisible characters inside a Latin word.
    Disguise,
}

#[derive(Debug)]
pub(crate) struct Hidden {
    pub trick: Trick,
    pub span: Span,
    /// What the characters spell, if anything.
    pub text: Option<String>,
}

fn is_tag(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E007F}')
}

fn selector_byte(c: char) -> Option<u8> {
    match c {
        '\u{FE00}'..='\u{FE0F}' => Some((c as u32 - 0xFE00) as u8),
        '\u{E0100}'..='\u{E01EF}' => Some((c as u32 - 0xE0100 + 16) as u8),
        _ => None,
    }
}

fn is_direction_control(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Unicode's default-ignorable code points.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}'
        | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}'
        | '\u{FEFF}' | '\u{FFA0}' | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// Full-width, mathematical and circled spellings of Latin letters.
fn is_styled_latin(c: char) -> bool {
    matches!(c, '\u{FF21}'..='\u{FF3A}' | '\u{FF41}'..='\u{FF5A}' | '\u{1D400}'..='\u{1D6A3}' | '\u{24B6}'..='\u{24E9}')
}

fn is_greek_or_cyrillic(c: char) -> bool {
    matches!(c, '\u{391}'..='\u{52F}')
}

pub(crate) fn find_hidden(text: &str) -> Vec<Hidden> {
    let mut found = Vec::new();
    let mut done = 0;
    while let Some(at) = next_suspect(text, done) {
        let start = memchr::memrchr(b'\n', &text.as_bytes()[done..at]).map_or(done, |before| done + before + 1);
        done = memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |after| at + after);
        let line = text[start..done].trim_end_matches('\r');
        let mut add =
            |trick, span: Span, text| found.push(Hidden { trick, span: start + span.start..start + span.end, text });
        if let Some(at) = line.find('\x1B').filter(|_| hides_on_terminal(line)) {
            add(Trick::TerminalEscape, at..line.len(), Some(without_terminal_escapes(line)));
        }
        find_in_line(line, &mut add);
    }
    found
}

/// The next character that could be part of a trick. Other text is passed over a block at a time.
fn next_suspect(text: &str, from: usize) -> Option<usize> {
    const BLOCK: usize = 64;
    let bytes = text.as_bytes();
    let is_letter = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphabetic);
    let is_suspect = |at: &usize| match bytes[*at] {
        0x1B => true,
        ..0xC2 => false,
        _ => text[*at..].chars().next().is_some_and(|c| {
            is_invisible(c)
                || is_styled_latin(c)
                || is_greek_or_cyrillic(c) && (is_letter(at.checked_sub(1)) || is_letter(Some(at + 2)))
        }),
    };
    let is_worth_a_look = |start: &usize| match bytes[start.saturating_sub(1)..].first_chunk::<{ BLOCK + 3 }>() {
        Some(block) if *start > 0 => {
            (0..BLOCK).fold(false, |any, at| any | (block[at + 1] >= 0xC2) | (block[at + 1] == 0x1B))
                && (0..BLOCK).fold(false, |any, at| any | may_be_suspect([0, 1, 2, 3].map(|next| block[at + next])))
        }
        _ => true,
    };
    let mut blocks = (from..bytes.len()).step_by(BLOCK).filter(is_worth_a_look);
    blocks.find_map(|start| (start..bytes.len().min(start + BLOCK)).find(is_suspect))
}

/// Rules out most characters by their UTF-8 and the byte before. It has no branches, so that it is vectorised.
fn may_be_suspect([before, first, second, third]: [u8; 4]) -> bool {
    let is_letter = |byte: u8| within(byte | 0x20, b'a', b'z');
    let is_invisible_punctuation = (second == 0x80) & !within(third, 0x90, 0xA9) | (second == 0x81);
    (first == 0x1B)
        | (first == 0xC2) & (second == 0xAD)
        | (first == 0xCD)
        | within(first, 0xCE, 0xD4) & (is_letter(before) | is_letter(third))
        | (first == 0xD8) & (second == 0x9C)
        | (first == 0xE1) & (second < 0xB0)
        | (first == 0xE2) & (is_invisible_punctuation | within(second, 0x92, 0x93))
        | (first == 0xE3) & (second == 0x85)
        | (first == 0xEF) & !((second == 0xBC) & (third < 0xA1))
        | (first == 0xF0) & (second == 0x9D)
        | (first == 0xF3)
}

fn find_in_line(line: &str, add: &mut impl FnMut(Trick, Span, Option<String>)) {
    let (mut disguised, mut has_direction) = (Vec::new(), false);
    let mut scattered_tags: Option<(Span, String)> = None;
    let (mut end, last_space) = (0, line.trim_end().rfind(' ').unwrap_or(0));
    while let Some(start) = next_suspect(line, end) {
        let first = line[start..].chars().next().unwrap_or(' ');
        if !is_invisible(first) {
            end = start + first.len_utf8();
            disguised.extend((first != '\x1B').then_some(start..end));
            continue;
        }
        end = line[start..].find(|c| !is_invisible(c)).map_or(line.len(), |length| start + length);
        let run = &line[start..end];
        let [previous, next] =
            [line[..start].chars().next_back(), line[end..].chars().next()].map(|c| c.unwrap_or(' '));
        // A pattern that removes such characters lists them in ranges, and no words follow that could be moved.
        let is_range = || {
            let (before, after) = (line[..start].strip_suffix('-'), line[end..].strip_prefix('-'));
            (before.is_some_and(|it| it.ends_with(is_invisible))
                || after.is_some_and(|it| it.starts_with(is_invisible)))
                && last_space < start
                && line[..start].chars().rev().take(64).find(|c| *c != '-' && !is_invisible(*c)) == Some('[')
        };
        has_direction |= run.contains(is_direction_control) && !is_range();
        let joins = |a: char, b: char| a.is_ascii_alphabetic() && (b.is_ascii_alphabetic() || is_greek_or_cyrillic(b));
        disguised.extend((joins(previous, next) || joins(next, previous)).then_some(start..end));

        let spelled: String =
            run.chars().filter(|c| is_tag(*c)).map(|c| char::from((c as u32 - 0xE0000) as u8)).collect();
        let is_flag = previous == '\u{1F3F4}' && spelled.len() <= 7 && spelled.ends_with('\x7F');
        let selectors: Vec<u8> = run.chars().filter_map(selector_byte).collect();
        if !spelled.is_empty() && !is_flag {
            let (span, all) = scattered_tags.get_or_insert((start..end, String::new()));
            span.end = end;
            all.extend(spelled.chars().filter(|c| !c.is_control()));
        } else if selectors.len() >= 4 && selectors.iter().any(|byte| *byte != selectors[0]) {
            add(Trick::VariationSelectors, start..end, encoding::readable(selectors));
        } else if !is_flag && run.chars().count() >= 16 && run.chars().any(|c| c != first) {
            add(Trick::ZeroWidthRun, start..end, zero_width_message(run));
        }
    }
    if let Some((span, text)) = scattered_tags.filter(|(_, text)| text.len() >= 3) {
        add(Trick::Tags, span, Some(text));
    }
    // A line without words, as in a list of such characters, has no order to change.
    if has_direction && !line.contains(is_right_to_left) && line.contains(char::is_alphanumeric) {
        let start = line.find(is_direction_control).unwrap_or(0);
        let reversed = line[start..].strip_prefix('\u{202E}').and_then(|rest| rest.split('\u{202C}').next());
        add(Trick::Direction, start..line.len(), reversed.map(|text| undisguise(text).chars().rev().collect()));
    }
    for span in merged(disguised.into_iter().map(|span| around(line, span, DISGUISE_REACH_BYTES))) {
        add(Trick::Disguise, span, None);
    }
}

/// Reads the two commonest characters of a run as the bits of bytes, either way round.
fn zero_width_message(run: &str) -> Option<String> {
    let mut symbols: Vec<char> = run.chars().take(512).collect();
    symbols.sort_unstable();
    let mut by_count: Vec<&[char]> = symbols.chunk_by(char::eq).collect();
    by_count.sort_by_key(|same| std::cmp::Reverse(same.len()));
    let (first, second) = (by_count.first()?[0], by_count.get(1)?[0]);
    [first, second].into_iter().find_map(|one| {
        let bits: Vec<u8> = run.chars().filter(|c| *c == first || *c == second).map(|c| u8::from(c == one)).collect();
        let (bytes, _) = bits.as_chunks::<8>();
        encoding::readable(bytes.iter().map(|byte| byte.iter().fold(0, |all, bit| all << 1 | bit)).collect())
    })
}

/// Colours are harmless. Concealed text, erasing and moving the cursor are not.
fn hides_on_terminal(line: &str) -> bool {
    line.split('\x1B').skip(1).any(|sequence| {
        let parameters = sequence.split(|c: char| c.is_ascii_alphabetic()).next().unwrap_or_default();
        matches!(parameters, "[8" | "[0;8") || !sequence[parameters.len()..].starts_with('m')
    })
}

fn without_terminal_escapes(line: &str) -> String {
    let mut pieces = line.split('\x1B');
    let start = pieces.next().unwrap_or_default();
    let texts = pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text));
    std::iter::once(start).chain(texts).collect::<Vec<_>>().join(" ")
}

/// The text without invisible characters, and with Latin letters for look-alikes in words that are otherwise Latin.
pub(crate) fn undisguise(text: &str) -> String {
    let visible: String = text.chars().filter(|c| !is_invisible(*c)).nfkc().collect();
    let mut plain = String::with_capacity(visible.len());
    for word in visible.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let is_latin = word.contains(|c: char| c.is_ascii_alphabetic());
        for c in word.chars() {
            if is_latin && is_greek_or_cyrillic(c) {
                // The skeleton of a capital I is a small l, so letters are lowered first where that gives Latin.
                let skeleton = |text: String| unicode_security::skeleton(&text).collect::<String>();
                let lowered = skeleton(c.to_lowercase().collect());
                plain += &if lowered.is_ascii() { lowered } else { skeleton(c.to_string()) };
            } else {
                plain.push(c);
            }
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_lets_every_suspect_character_through() {
        let is_suspect = |c: &char| is_invisible(*c) || is_styled_latin(*c) || is_greek_or_cyrillic(*c);
        for character in (char::MIN..=char::MAX).filter(is_suspect) {
            let text = format!("{0}a{character}{0}", " ".repeat(100));
            assert_eq!(next_suspect(&text, 0), Some(101), "{character:?}");
        }
    }
}
