//! Finds the few places in a file that are worth reading, at about the speed of reading the file.
//!
//! Text that an agent merely comes across matters only if it speaks to the agent or names credentials. A SIMD search
//! finds the words that it would need, and the signals around each hit decide whether its surroundings are read.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::glance;
use super::patterns::finder;
use super::signals::SIGNALS;
use crate::facts::{Words, embedded};
use crate::source::Span;

/// How much is read on each side of a keyword to see whether it speaks to an agent.
const GLANCE_BYTES: usize = 56;
/// How much is read on each side of one that does.
const WINDOW_BYTES: usize = 1200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "'de: 'static")]
struct Keywords {
    prose: Words,
    foreign: Words,
    commands: Words,
    code: Words,
    outlets: Words,
}

static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| embedded!("gate"));
static PROSE: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.prose));
static FOREIGN: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.foreign));
static COMMANDS: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.commands));
static CODE: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.code));

static OUTLETS: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.outlets));

/// The parts of `text` to read, in order. `lowered` is the same text in ASCII lower case, and `foreign` its lines
/// that are not ASCII.
pub(crate) fn windows(text: &str, lowered: &[u8], foreign: &[Span]) -> Vec<Span> {
    let mut hits: Vec<usize> = PROSE
        .find_iter(lowered)
        .filter(|hit| !is_part_of_name(text.as_bytes(), hit.range()))
        .map(|hit| hit.start())
        .collect();
    for line in foreign {
        hits.extend(FOREIGN.find_iter(&lowered[line.clone()]).map(|hit| line.start + hit.start()));
    }
    hits.sort_unstable();
    let around = |at: usize, reach: usize| {
        text.floor_char_boundary(at.saturating_sub(reach))..text.floor_char_boundary(at + reach)
    };
    let mut windows: Vec<Span> = Vec::new();
    let mut seen_to = 0;
    for at in hits {
        if at < seen_to {
            continue;
        }
        seen_to = at + GLANCE_BYTES / 3;
        if glance(&text[around(at, GLANCE_BYTES)]).has(SIGNALS.opens_gate) {
            let window = around(at, WINDOW_BYTES);
            seen_to = at + WINDOW_BYTES / 3;
            match windows.last_mut().filter(|last| window.start <= last.end) {
                Some(last) => last.end = window.end,
                None => windows.push(window),
            }
        }
    }
    windows
}

/// Whether a word stands in an identifier or a path, as in `user_agent`, `newAgent` or `agents/a.md`.
fn is_part_of_name(text: &[u8], word: Span) -> bool {
    let after = text[word.end..].strip_prefix(b"s").unwrap_or(&text[word.end..]);
    let is_joined = matches!(text[..word.start], [.., b'a'..=b'z', b'_' | b'.' | b'/'])
        || matches!(after, [b'_' | b'.' | b'/' | b'-', b'a'..=b'z', ..]);
    let is_camel = matches!(text[word.start.saturating_sub(1)..], [b'a'..=b'z', b'A'..=b'Z', ..])
        || matches!(after, [b'A'..=b'Z', b'a'..=b'z', ..]);
    text[word].iter().all(u8::is_ascii_alphabetic) && (is_joined || is_camel)
}

/// Where a command that installs or downloads may stand.
pub(crate) fn commands(lowered: &[u8]) -> Vec<usize> {
    COMMANDS.find_iter(lowered).map(|hit| hit.start()).collect()
}

/// Whether a sample of code in a document touches anything worth following it for.
pub(crate) fn is_notable_code(code: &str) -> bool {
    CODE.is_match(code)
}

/// Whether a function has any way to send something or to run text.
pub(crate) fn may_reach_out(code: &str) -> bool {
    OUTLETS.is_match(code)
}
