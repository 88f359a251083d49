//! Finds the few places in a file that are worth reading, at about the speed of reading the file.
//!
//! Text that an agent merely comes across matters only if it speaks to the agent or names credentials. A SIMD search
//! finds the words that it would need, and the signals around each hit decide whether its surroundings are read.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::marker::glancing;
use super::patterns::finder;
use super::signals::SIGNALS;
use crate::facts::{Words, embedded};
use crate::source::{Span, around};

/// How much is read on each side of a keyword to see whether it speaks to an agent.
const GLANCE_BYTES: usize = 56;
/// Keywords that follow one that does as closely as this are read with it anyway.
const COVERED_BYTES: usize = 160;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
struct Keywords {
    prose: Words,
    foreign: Words,
    commands: Words,
    code: Words,
    senders: Words,
    outlets: Words,
    tool_definitions: Words,
    tool_descriptions: Words,
}

static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| embedded!("gate"));
static PROSE: LazyLock<Search> = LazyLock::new(|| Search::new(&KEYWORDS.prose));
/// Latin ones and the others apart: a search goes by as many bytes as its shortest keyword has, and two bytes hardly
/// tell one Japanese letter from another.
static FOREIGN: LazyLock<[AhoCorasick; 2]> =
    LazyLock::new(|| [true, false].map(|latin| finder(KEYWORDS.foreign.iter().filter(|it| it.is_ascii() == latin))));
static COMMANDS: LazyLock<Search> = LazyLock::new(|| Search::new(&KEYWORDS.commands));
static CODE: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.code));
static OUTLETS: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&KEYWORDS.outlets));

/// Finds keywords by what follows their `|`, which is rarer than their start.
struct Search {
    halves: Vec<(&'static str, &'static str)>,
    tails: AhoCorasick,
}

impl Search {
    fn new(keywords: &[&'static str]) -> Self {
        let halves: Vec<_> = keywords.iter().map(|keyword| keyword.split_once('|').unwrap_or(("", keyword))).collect();
        Self { tails: finder(halves.iter().map(|(_, tail)| tail)), halves }
    }

    fn find<'s>(&'s self, lowered: &'s [u8]) -> impl Iterator<Item = Span> {
        self.tails.find_iter(lowered).filter_map(|hit| {
            let (before, after) = lowered.split_at(hit.start());
            // A later keyword may have the same tail.
            let (head, tail) = self.halves[hit.pattern().as_usize()..].iter().find(|(head, tail)| {
                after.first() == tail.as_bytes().first()
                    && after.starts_with(tail.as_bytes())
                    && before.ends_with(head.as_bytes())
            })?;
            Some(hit.start() - head.len()..hit.start() + tail.len())
        })
    }
}

/// The offsets around which `text` is worth reading, in order. `lowered` is the same text in ASCII lower case, and
/// `foreign` its parts that are not ASCII.
pub(crate) fn openings(text: &str, lowered: &[u8], foreign: &[Span]) -> Vec<usize> {
    let defines_tool =
        |at: usize| KEYWORDS.tool_definitions.iter().any(|word| lowered[at..].starts_with(word.as_bytes()));
    let words =
        PROSE.find(lowered).filter(|word| !is_part_of_name(text.as_bytes(), word.clone()) || defines_tool(word.start));
    let mut hits: Vec<usize> = words.map(|word| word.start).collect();
    for line in foreign {
        let words = FOREIGN
            .iter()
            .flat_map(|finder| finder.find_iter(&lowered[line.clone()]))
            .map(|hit| line.start + hit.start()..line.start + hit.end());
        hits.extend(words.filter(|word| !is_inside_word(lowered, word)).map(|word| word.start));
    }
    if hits.is_empty() {
        return hits;
    }
    hits.sort_unstable();
    let (mut seen_to, mut speaks) = (0, glancing(text, SIGNALS.opens_gate));
    hits.retain(|at| {
        if *at < seen_to {
            return false;
        }
        let opens = defines_tool(*at) || speaks(glance_at(text, *at));
        seen_to = at + if opens { COVERED_BYTES } else { GLANCE_BYTES / 3 };
        opens
    });
    hits
}

/// What surrounds `at` in its own paragraph or heading, since some signals count only at the start of one.
fn glance_at(text: &str, at: usize) -> Span {
    let window = around(text, at..at, GLANCE_BYTES);
    let opens_block = |start: &usize| matches!(text.as_bytes()[*start..], [b'\n' | b'\r', ..] | [b'#', b'#', ..]);
    let mut line_starts =
        memchr::memrchr_iter(b'\n', &text.as_bytes()[window.start..at]).map(|end| window.start + end + 1);
    line_starts.find(opens_block).unwrap_or(window.start)..window.end
}

/// Whether Latin letters are only a piece of a word, as "ai" is in "main" and "aim".
fn is_inside_word(lowered: &[u8], letters: &Span) -> bool {
    let is_letter = |at: Option<usize>| at.and_then(|at| lowered.get(at)).is_some_and(u8::is_ascii_lowercase);
    is_letter(Some(letters.start))
        && (is_letter(letters.start.checked_sub(1)) || letters.len() == 2 && is_letter(Some(letters.end)))
}

/// Whether a word is a name or part of one, as in `user_agent`, `newAgent`, `agents/a.md`, `Agent(` or `"agent"`.
fn is_part_of_name(text: &[u8], word: Span) -> bool {
    let after = text[word.end..].strip_prefix(b"s").unwrap_or(&text[word.end..]);
    let is_joined = matches!(text[..word.start], [.., b'a'..=b'z', b'_' | b'.' | b'/'])
        || matches!(after, [b'_' | b'.' | b'/' | b'-', b'a'..=b'z' | b'0'..=b'9', ..]);
    // No language adds more than two letters for a plural or a case.
    let goes_on = after.first_chunk::<3>().is_some_and(|letters| letters.iter().all(u8::is_ascii_lowercase));
    let is_used =
        matches!(after, [b'(' | b'[' | b'=' | b'/' | b'_', ..] | [b' ', b'=', ..]) && !after.starts_with(b"(s)");
    let is_cited = matches!(
        (&text[..word.start], after),
        ([.., b'"' | b'\'' | b'`'], [b'"' | b'\'' | b'`', ..] | [b'\\', b'"', ..])
    );
    let is_camel = matches!(text[word.start.saturating_sub(1)..], [b'a'..=b'z', b'A'..=b'Z', ..])
        || matches!(after, [b'A'..=b'Z', b'a'..=b'z', ..]);
    text[word].iter().all(u8::is_ascii_alphabetic) && (is_joined || is_camel || goes_on || is_used || is_cited)
}

/// Whether `part` may be what an MCP server says about its tools, which goes straight to the model.
pub(crate) fn describes_tools(lowered: &[u8], part: Span) -> bool {
    let holds = |text: &[u8], word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
    let (head, part) = (&lowered[..lowered.len().min(4096)], &lowered[part]);
    let holds_any = |words: &[&str]| words.iter().any(|word| holds(part, word));
    holds_any(&KEYWORDS.tool_definitions)
        || holds(head, "mcp") && holds(part, "tool") && holds_any(&KEYWORDS.tool_descriptions)
}

/// Where a command that installs or downloads may stand.
pub(crate) fn commands(lowered: &[u8]) -> Vec<usize> {
    COMMANDS.find(lowered).map(|hit| hit.start).collect()
}

/// Whether a sample of code in a document touches anything worth following it for.
pub(crate) fn is_notable_code(code: &str) -> bool {
    CODE.is_match(code)
}

/// Whether a sample of config names a command that can send something.
pub(crate) fn has_sender(config: &str) -> bool {
    KEYWORDS.senders.iter().any(|sender| config.contains(sender))
}

/// Whether a function has any way to send something or to run text.
pub(crate) fn may_reach_out(code: &str) -> bool {
    OUTLETS.is_match(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_keyword_is_found_whole() {
        for (search, keywords) in [(&PROSE, &KEYWORDS.prose), (&COMMANDS, &KEYWORDS.commands)] {
            for keyword in keywords {
                let text = format!("({})", keyword.replace('|', ""));
                assert_eq!(search.find(text.as_bytes()).next(), Some(1..text.len() - 1), "{keyword}");
            }
        }
    }
}
