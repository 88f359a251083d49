//! What the shell makes of a variable in `${name…}`.

use super::Walk;
use super::files::parent_of;
use super::value::{Value, replaced};
use crate::facts::has_hole;
use crate::limits;
use crate::syntax::shell::Word;

/// What an operator makes of a text, if its operand is spelled out and neither is a pattern.
fn edited(text: &str, operator: &str, operand: &str) -> Option<String> {
    if text.len() + operand.len() > limits::PATH_BYTES
        || has_hole(operand)
        || operand.contains(['*', '?', '['])
        || text.contains('*')
    {
        return None;
    }
    Some(match (operator, operand) {
        ("#" | "##", start) => text.strip_prefix(start).unwrap_or(text).to_owned(),
        ("%" | "%%", end) => text.strip_suffix(end).unwrap_or(text).to_owned(),
        (":", range) if !has_hole(text) => {
            let (start, length) = range.split_once(':').unwrap_or((range, ""));
            text.chars().skip(start.parse().ok()?).take(length.parse().unwrap_or(usize::MAX)).collect()
        }
        ("", ",,") => text.to_lowercase(),
        ("", change) => {
            let change = change.strip_prefix('/')?;
            let (is_for_all, change) = change.strip_prefix('/').map_or((false, change), |rest| (true, rest));
            let (old, new) = Some(change.split_once('/').unwrap_or((change, "")))
                .filter(|(old, _)| old.starts_with(|c| !matches!(c, '#' | '%')))?;
            if is_for_all { replaced(text, old, new) } else { text.replacen(old, new, 1) }
        }
        _ => return None,
    })
}

impl Walk<'_> {
    pub(super) fn parameter(&mut self, name: &str, operator: &str, operand: Option<&Word>) -> Value {
        let value = self.variable(name);
        let operand = operand.map(|operand| self.word(operand)).unwrap_or_default();
        match (operator, &*operand.text) {
            (":-" | "-" | ":=" | "=", _) => {
                let value = Value::either(&[value, operand]);
                if operator.ends_with('=') {
                    self.variables.insert(name.into(), value.clone());
                }
                value
            }
            (":+" | "+", _) => operand,
            ("%", "/*" | "\\*") => value.map_text(parent_of),
            ("[", key) => {
                self.spend(value.element_count());
                let by_position = || {
                    let position = key.parse::<isize>().ok()?;
                    let start = if position < 0 { value.entries().len() } else { 0 };
                    Some(&value.entries().get(start.checked_add_signed(position)?)?.1)
                };
                value.field(key).or_else(by_position).cloned().unwrap_or_else(|| value.any_element())
            }
            ("@", "") if value.keys().next().is_some() => Value::list(value.elements()).tainted_by([&value]),
            ("#" | "##", pattern)
                if value.text.contains('~')
                    && let Some(mark) = pattern.strip_prefix('*') =>
            {
                let cut = |text: &str| {
                    (if operator == "#" { text.split_once(mark) } else { text.rsplit_once(mark) })
                        .map(|(_, rest)| rest.to_owned())
                };
                value.map_text(|text| cut(text).unwrap_or_else(|| text.to_owned()))
            }
            // A `~` is spelled out.
            ("", change) if change.starts_with("/#~/") || change.starts_with("/#\\~/") => value,
            ("!", _) if value.is_known() && !value.text.contains(' ') => self.variable(&value.text),
            (_, change)
                if !value.starts_unknown()
                    && value.element_count() == 0
                    && edited(&value.text, operator, change).is_some() =>
            {
                self.spend(value.variants().len() * value.text.len() / 8);
                value.map_text(|text| edited(text, operator, change).unwrap_or_else(|| text.to_owned()))
            }
            ("" | "!" | "@", "") | (":?" | "?" | "%", _) => value,
            _ => Value::unknown((name, &operand.text)).tainted_by([&value]),
        }
    }
}
