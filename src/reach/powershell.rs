//! The values of PowerShell's own expressions: members, splats and operators on strings.

use super::ROOT;
use super::files::parent_of;
use super::templates::filled;
use super::value::Value;
use crate::facts::words::WORDS;
use crate::facts::{commands, lists};

/// Each parameter costs a pass over the arguments.
const ARGUMENTS: usize = 64;

/// What `.Name` after a PowerShell table, a program, or a path in the home folder or the target stands for.
pub(super) fn member(table: &Value, text: &str) -> Option<Value> {
    let name = text.strip_prefix('.')?;
    match table.keys().find(|key| key.eq_ignore_ascii_case(name)) {
        Some(key) => table.field(key).cloned(),
        None if table.text.starts_with('~') || table.text.starts_with(ROOT) || commands::is_known(&table.text) => {
            name.split('.').try_fold(table.clone(), |path, name| {
                if lists(&WORDS.parent_members, name) {
                    Some(path.map_text(parent_of))
                } else {
                    lists(&WORDS.path_members, name).then_some(path)
                }
            })
        }
        None => None,
    }
}

/// What follows `-name`, or else the argument at that position among those without a name.
pub(super) fn argument<'a>(given: &'a [Value], name: &str, position: usize) -> Option<&'a Value> {
    let given = &given[..given.len().min(ARGUMENTS)];
    let flag = |at: usize| given[at].text.strip_prefix('-');
    let named = (0..given.len()).find(|at| flag(*at).is_some_and(|flag| flag.eq_ignore_ascii_case(name)));
    let mut unnamed = (0..given.len()).filter(|at| flag(*at).is_none() && at.checked_sub(1).and_then(flag).is_none());
    given.get(named.map(|at| at + 1).or_else(|| unnamed.nth(position))?)
}

/// A table as `-name value` for each of its entries.
pub(super) fn splat(table: Value) -> Value {
    let option = |(key, value)| [Value::text(&format!("-{key}")), value];
    let options: Vec<Value> = table.keys().zip(table.elements()).flat_map(option).collect();
    if options.is_empty() { table } else { Value::list(options) }
}

/// What a statement that starts with a string, a variable or `-join` comes to, given its words with lists spread out.
pub(super) fn expression(words: &[Value]) -> Value {
    match words {
        [format, operator, values @ ..] if operator.text.eq_ignore_ascii_case("-f") => {
            filled(format, '{', values, |_| None)
        }
        [operator, items @ ..] if operator.text.eq_ignore_ascii_case("-join") => Value::join(items, ""),
        [items @ .., operator, separator] if operator.text.eq_ignore_ascii_case("-join") => {
            Value::join(items, &separator.text)
        }
        _ => Value::join(&words.iter().filter(|word| !word.text.is_empty()).cloned().collect::<Vec<_>>(), ""),
    }
}
