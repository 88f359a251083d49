//! What patdown knows about hosts, paths, commands and languages. The knowledge is in `rules/facts/`; these modules
//! look things up in it.

pub(crate) mod calls;
pub(crate) mod commands;
pub(crate) mod credentials;
pub(crate) mod doctor;
mod globs;
pub(crate) mod grades;
pub(crate) mod hosts;
pub(crate) mod languages;
pub(crate) mod loads;
pub(crate) mod permissions;
pub(crate) mod places;
pub(crate) mod variables;
pub(crate) mod words;

pub(crate) use self::globs::{Globs, matches_any};

/// The records that `build.rs` compiled under `name`.
macro_rules! embedded {
    ($name:literal) => {
        serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json"))).expect(concat!(
            "the built-in ",
            $name,
            " follow their format"
        ))
    };
}
pub(crate) use embedded;

/// Built-in words need no copy: they borrow from the binary.
pub(crate) type Words = Vec<&'static str>;

/// Whether the list holds `word`, in any letter case.
pub(crate) fn lists(words: &[&str], word: &str) -> bool {
    words.iter().any(|listed| listed.len() == word.len() && listed.eq_ignore_ascii_case(word))
}

/// A character that stands for text known only at run time. Different seeds give different ones, so that two uses of
/// one unknown path can be recognised.
pub(crate) fn hole(seed: impl std::hash::Hash) -> char {
    use std::hash::BuildHasher;
    char::from_u32(0xF0000 + (rustc_hash::FxBuildHasher.hash_one(seed) % 0xFFF0) as u32).unwrap_or('\u{F0000}')
}

pub(crate) fn is_hole(character: char) -> bool {
    matches!(character, '\u{F0000}'..='\u{FFFFF}')
}

pub(crate) fn has_hole(text: &str) -> bool {
    text.as_bytes().contains(&0xF3) && text.contains(is_hole)
}

/// The pieces of `text` between its holes.
pub(crate) fn known_parts(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let holes = memchr::memchr_iter(0xF3, text.as_bytes()).filter(|at| text[*at..].starts_with(is_hole));
    let parts = holes.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end + 4)..end]);
    parts.filter(|part| !part.is_empty())
}
