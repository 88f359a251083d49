//! The `{{ … }}` tags that Task and mise fill in before a shell sees a line.

use super::data::{self, Value};
use crate::facts::variables::VARIABLES;

/// How much is filled into one text, since a short tag can stand for a long text again and again.
const FILLED_BYTES: usize = 4096;
/// How deep variables may name other variables.
const DEPTH: usize = 3;

/// The text as shell code. A name that none of `holders` defines becomes a variable, and every branch is kept.
pub(crate) fn as_shell(text: &str, holders: &[&Value]) -> String {
    let tables: Vec<&Value> = holders.iter().filter_map(|holder| holder.get(VARIABLES.tags.table)).collect();
    let mut room = FILLED_BYTES;
    (0..DEPTH).fold(text.to_owned(), |text, _| fill(&text, &tables, &mut room))
}

fn fill(text: &str, tables: &[&Value], room: &mut usize) -> String {
    let tags = &VARIABLES.tags;
    let (mut filled, mut end, mut quotes) = (String::new(), 0, 0);
    // The inner brace is balanced first, and the outer one follows it.
    for inside in data::in_braces(text, "{{").filter(|inside| text[inside.end..].starts_with("}}")) {
        let tag = text[inside.clone()].split('|').next().unwrap_or_default().trim_matches([' ', '-']);
        let name = tags.scopes.iter().find_map(|scope| tag.strip_prefix(scope)).unwrap_or(tag);
        let is_control = tag.split(' ').next().is_some_and(|word| tags.controls.contains(&word));
        if *room == 0 || !is_control && (name.is_empty() || name.contains(|c: char| !c.is_alphanumeric() && c != '_')) {
            continue;
        }
        let before = &text[end..inside.start - "{{".len()];
        quotes += before.matches('\'').count();
        let variable = tags.renamed.iter().find(|(own, _)| *own == name).map_or(name, |(_, other)| other);
        let value = match tables.iter().find_map(|table| table.get(name)) {
            _ if is_control => String::new(),
            Some(value) if let Some(text) = value.text() => text.to_owned(),
            Some(value) if let Some(command) = value.text_at(tags.computed) => format!("$({command})"),
            _ if quotes % 2 == 1 => format!("'\"${{{variable}}}\"'"),
            _ => format!("${{{variable}}}"),
        };
        *room = room.saturating_sub(value.len().max(1));
        filled.extend([before, &value]);
        end = inside.end + "}}".len();
    }
    filled + &text[end..]
}
