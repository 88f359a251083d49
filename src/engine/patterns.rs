//! Rules made of keywords and patterns. Keywords pick the windows, and a pattern is compiled only once one is found.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::Rule;
use crate::source::{Span, around};

/// How far a pattern may reach to either side of its keyword.
const WINDOW_BYTES: usize = 400;

pub(super) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(!pattern.is_ascii()).multi_line(true).crlf(true).build()
}

struct Keyword {
    rule: &'static Rule,
    text: &'static str,
    /// The rule's patterns that spell this keyword out, or else all of them.
    patterns: OnceLock<Vec<Regex>>,
}

pub(crate) struct Patterns {
    keywords: Vec<Keyword>,
    /// Searches lower-cased text.
    finder: AhoCorasick,
    /// Whether any rule applies to files that an agent merely reads.
    pub applies_when_read: bool,
}

pub(crate) struct Found {
    pub rule: &'static Rule,
    pub span: Span,
}

/// An automaton that is quick to build, and searches with SIMD where it can.
pub(crate) fn finder<P: AsRef<[u8]>>(keywords: impl IntoIterator<Item = P>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).match_kind(aho_corasick::MatchKind::LeftmostFirst);
    builder.build(keywords).expect("keywords are far below the automaton's limits")
}

impl Patterns {
    pub(super) fn new(rules: &'static [Rule]) -> Self {
        let keywords = |rule: &'static Rule| {
            rule.keywords.iter().map(move |text| Keyword { rule, text, patterns: OnceLock::new() })
        };
        let keywords: Vec<Keyword> = rules.iter().flat_map(keywords).collect();
        Self {
            finder: finder(keywords.iter().map(|keyword| keyword.text.to_ascii_lowercase())),
            applies_when_read: keywords.iter().any(|keyword| keyword.rule.counts_when_read()),
            keywords,
        }
    }

    /// Every keyword that starts a word of `lowered`, with its offset.
    fn keywords_in<'p>(&'p self, lowered: &'p [u8]) -> impl Iterator<Item = (&'p Keyword, usize)> {
        let starts_word = |at: usize| {
            at == 0
                || !lowered[at - 1].is_ascii_alphanumeric()
                || !lowered[at].is_ascii_alphanumeric()
                || lowered[..at].ends_with(b"\\n")
        };
        self.finder.find_iter(lowered).map(|hit| hit.start()).filter(move |at| starts_word(*at)).flat_map(move |at| {
            let is_here = move |keyword: &&Keyword| {
                lowered[at..]
                    .get(..keyword.text.len())
                    .is_some_and(|text| text.eq_ignore_ascii_case(keyword.text.as_bytes()))
            };
            self.keywords.iter().filter(is_here).map(move |keyword| (keyword, at))
        })
    }

    pub(crate) fn may_match(&self, lowered: &[u8]) -> bool {
        self.keywords_in(lowered).next().is_some()
    }

    pub(crate) fn find(&self, text: &str) -> Vec<Found> {
        let lowered = text.to_ascii_lowercase();
        let mut found: Vec<Found> = Vec::new();
        for (keyword, at) in self.keywords_in(lowered.as_bytes()) {
            // A credential's prefix has one spelling, and is followed by more of the credential.
            let could_be_secret = || {
                text[at..].starts_with(keyword.text)
                    && text.as_bytes()[at..].iter().take(18).all(|byte| !b"\"'`.<*\n".contains(byte))
            };
            if keyword.rule.secret && !could_be_secret()
                || found.last().is_some_and(|last| std::ptr::eq(last.rule, keyword.rule) && last.span.contains(&at))
            {
                continue;
            }
            let window = around(text, at..at, WINDOW_BYTES);
            let hits = keyword.compiled().iter().flat_map(|pattern| pattern.find_iter(text[window.clone()].as_bytes()));
            let mut spans = hits.map(|hit| {
                text.floor_char_boundary(window.start + hit.start())..text.ceil_char_boundary(window.start + hit.end())
            });
            let span = if keyword.rule.patterns.is_empty() {
                Some(at..at + keyword.text.len())
            } else {
                spans.find(|span| span.contains(&at))
            };
            found.extend(span.map(|span| Found { rule: keyword.rule, span }));
        }
        found
    }

    /// Where something starts like a credential, whether or not it is a whole one.
    pub(crate) fn secret_starts(&self, text: &str) -> Vec<Span> {
        let lowered = text.to_ascii_lowercase();
        let is_secret =
            |(keyword, at): &(&Keyword, usize)| keyword.rule.secret && text[*at..].starts_with(keyword.text);
        self.keywords_in(lowered.as_bytes())
            .filter(is_secret)
            .map(|(keyword, at)| at..at + keyword.text.len())
            .collect()
    }
}

impl Keyword {
    fn compiled(&self) -> &[Regex] {
        self.patterns.get_or_init(|| {
            let spells_out = |pattern: &&String| pattern.contains(self.text);
            let any_does = self.rule.patterns.iter().any(|pattern| spells_out(&pattern)) && self.rule.secret;
            let chosen = self.rule.patterns.iter().filter(|pattern| !any_does || spells_out(pattern));
            chosen.map(|pattern| compile(pattern).expect("patterns are checked on loading")).collect()
        })
    }
}
