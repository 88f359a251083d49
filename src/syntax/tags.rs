//! The `{{ … }}` tags that Task and mise fill in before a shell sees a line.

use super::data::{self, Pair, Value};
use crate::facts::variables::VARIABLES;

/// How much is filled into one text, since a short tag can stand for a long text again and again.
const FILLED_BYTES: usize = 1024;
/// How many variables of a table each tag is compared with.
const COMPARED: usize = 128;
/// How deep variables may name other variables.
const DEPTH: usize = 3;
/// Stands for what a filter makes of a value.
const UNKNOWN: &str = "FILTERED";

/// The variables that a file or a task defines.
pub(crate) fn variables(holder: &Value) -> &[Pair] {
    let all = holder.get(VARIABLES.tags.table).map_or(&[][..], Value::pairs);
    &all[..all.len().min(COMPARED)]
}

/// The text as shell code. A name that is in none of `tables` becomes a variable, and every branch is kept.
pub(crate) fn as_shell(text: String, tables: &[&[Pair]]) -> String {
    let mut room = FILLED_BYTES;
    (0..DEPTH).fold(text, |text, _| if text.contains("{{") { fill(&text, tables, &mut room) } else { text })
}

/// An empty variable is one that the caller is to set.
fn defined(name: &str, tables: &[&[Pair]], room: usize) -> Option<String> {
    let value = &tables.iter().copied().flatten().find(|pair| pair.key == name)?.value;
    let fits = |text: &&str| (1..=room).contains(&text.len());
    let computed = || value.pairs().first().filter(|pair| pair.key == VARIABLES.tags.computed)?.value.text();
    value.text().filter(fits).map(str::to_owned).or_else(|| computed().filter(fits).map(|it| format!("$({it})")))
}

fn fill(text: &str, tables: &[&[Pair]], room: &mut usize) -> String {
    let tags = &VARIABLES.tags;
    let (mut filled, mut end, mut quotes) = (String::new(), 0, 0);
    // The inner brace is balanced first, and the outer one follows it.
    for inside in data::in_braces(text, "{{").filter(|inside| text[inside.end..].starts_with("}}")) {
        let tag = text[inside.clone()].trim_matches([' ', '-']);
        let name = tags.scopes.iter().find_map(|scope| tag.strip_prefix(scope)).unwrap_or(tag);
        let name = if tag.contains('|') { UNKNOWN } else { name };
        let is_control = tag.split(' ').next().is_some_and(|word| tags.controls.contains(&word));
        if *room == 0 || !is_control && (name.is_empty() || name.contains(|c: char| !c.is_alphanumeric() && c != '_')) {
            continue;
        }
        let before = &text[end..inside.start - "{{".len()];
        quotes += before.matches('\'').count();
        let variable = tags.renamed.iter().find(|(own, _)| *own == name).map_or(name, |(_, other)| other);
        let value = match defined(name, tables, *room) {
            // Unlike nothing at all, this keeps a `#` in a branch from opening a comment.
            _ if is_control => "''".to_owned(),
            Some(value) => value,
            None if quotes % 2 == 1 => format!("'\"${{{variable}}}\"'"),
            None => format!("${{{variable}}}"),
        };
        *room = room.saturating_sub(value.len());
        filled.extend([before, &value]);
        end = inside.end + "}}".len();
    }
    filled + &text[end..]
}
