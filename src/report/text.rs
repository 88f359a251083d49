//! Makes target text safe to look at, and short enough to.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use crate::facts::is_hole;
use crate::source::Place;
use crate::syntax::unicode::is_invisible;

pub(super) fn is_unsafe(character: char) -> bool {
    character.is_control()
        || is_invisible(character)
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{FFF9}'..='\u{FFFB}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Writes control, direction and invisible characters out, so that they can neither act nor hide.
pub fn escape(text: &str) -> Cow<'_, str> {
    // CI runners obey these wherever they stand in a log.
    if text.contains("##[") || text.starts_with("::") {
        return Cow::Owned(
            escape(&text.replace("##[", "## [").replacen("::", ": :", usize::from(text.starts_with("::"))))
                .into_owned(),
        );
    }
    if !text.contains(|character| is_unsafe(character) || is_hole(character)) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let run = if is_invisible(character) {
            1 + std::iter::from_fn(|| characters.next_if(|next| is_invisible(*next))).count()
        } else {
            1
        };
        let _ = match character {
            '\t' => escaped.write_char(' '),
            '\n' => escaped.write_str("\\n"),
            _ if is_hole(character) => escaped.write_char('…'),
            _ if run > 1 => write!(escaped, "<U+{:04X} and {} more invisible>", u32::from(character), run - 1),
            _ if is_unsafe(character) => write!(escaped, "<U+{:04X}>", u32::from(character)),
            _ => escaped.write_char(character),
        };
    }
    Cow::Owned(escaped)
}

/// Escaped, and cut to `most` characters.
pub(super) fn fit(text: &str, most: usize) -> String {
    let escaped = escape(text);
    match escaped.char_indices().nth(most).and(escaped.char_indices().nth(most.saturating_sub(1))) {
        Some((end, _)) => format!("{}…", &escaped[..end]),
        None => escaped.into_owned(),
    }
}

/// Escaped, and cut at its start: the end of a path says the most.
pub(super) fn fit_end(text: &str, most: usize) -> String {
    let escaped = escape(text);
    let length = escaped.chars().count();
    if length <= most {
        escaped.into_owned()
    } else {
        std::iter::once('…').chain(escaped.chars().skip(length + 1 - most.max(1))).collect()
    }
}

/// The line of a place in about `most` characters, and the part of that which is meant.
pub(super) fn excerpt(place: &Place, most: usize, most_before: usize) -> (String, Range<usize>) {
    let (before, after) =
        (place.excerpt[..place.highlight.start].trim_start(), place.excerpt[place.highlight.end..].trim_end());
    let meant = fit(place.highlighted(), most - before.chars().count().min(8));
    let room = most.saturating_sub(meant.chars().count());
    let before = fit_end(before, (room - after.chars().count().min(room / 3)).clamp(1, most_before));
    let after = fit(after, room.saturating_sub(before.chars().count()).max(1));
    (format!("{before}{meant}{after}"), before.len()..before.len() + meant.len())
}

pub(super) fn location(place: &Place) -> String {
    place.line.map_or_else(|| place.path.to_string(), |line| format!("{}:{line}", place.path))
}

/// `3 files`, with a separator for thousands.
pub(super) fn count(number: usize, noun: &str) -> String {
    let digits: Vec<char> = number.to_string().chars().collect();
    let groups: Vec<String> = digits.rchunks(3).rev().map(String::from_iter).collect();
    format!("{} {noun}{}", groups.join(","), if number == 1 { "" } else { "s" })
}

/// `a, b and c`
pub(super) fn and_list(items: &[String]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// An error, wrapped between its words if a `width` is given.
pub fn complaint(message: &str, width: Option<usize>) -> String {
    let line = format!("patdown: {}", escape(message));
    let options = textwrap::Options::new(width.unwrap_or(usize::MAX)).subsequent_indent("  ").break_words(false);
    let options = options.word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::fill(&line, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

pub(super) fn wrap(text: &str, width: usize, indent: &str) -> String {
    textwrap::fill(
        text,
        textwrap::Options::new(width)
            .initial_indent(indent)
            .subsequent_indent(indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    ) + "\n"
}

#[cfg(test)]
mod tests {
    use super::complaint;

    #[test]
    fn an_error_is_wrapped_only_between_words_and_only_when_asked() {
        let message = "cannot read some/long-folder/name: it is not there";
        assert_eq!(complaint(message, Some(20)), "patdown: cannot read\n  some/long-folder/name:\n  it is not there\n");
        assert_eq!(complaint(message, None), format!("patdown: {message}\n"));
    }
}
