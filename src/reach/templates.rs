//! Fills in the slots of a format string, in any language.

use super::value::Value;

/// How many slots of a text are filled in.
const SLOTS: usize = 64;

/// `mark` opens a slot. `%s`, `{}` and `{0}` are taken from `values`, and `{name}` and `$name` from `named`.
pub(super) fn filled<'v>(
    template: &Value,
    mark: char,
    values: &'v [Value],
    named: impl Fn(&str) -> Option<&'v Value>,
) -> Value {
    let each: Vec<Value> = template.variants().iter().map(|it| fill(&it.text, mark, values, &named)).collect();
    Value { decoded: template.decoded, ..Value::either(&each) }.tainted_by([template]).tainted_by(values)
}

fn fill<'v>(mut rest: &str, mark: char, values: &'v [Value], named: impl Fn(&str) -> Option<&'v Value>) -> Value {
    let (mut parts, mut unused) = (Vec::new(), values.iter());
    for _ in 0..SLOTS {
        let Some((before, slot)) = rest.find(mark).map(|at| rest.split_at(at)) else { break };
        let after = &slot[1..];
        let name = &after[..after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len())];
        let (length, filling) = match slot.as_bytes() {
            [b'%', b'%', ..] => (2, None),
            [b'%', b's' | b'v' | b'd' | b'q' | b'r' | b'i' | b'f' | b'x' | b'b', ..] | [b'{', b'}', ..] => {
                (2, unused.next())
            }
            [b'$', ..] => (name.len() + 1, named(name)),
            [b'{', ..] if after[name.len()..].starts_with('}') => {
                (name.len() + 2, name.parse().ok().and_then(|at: usize| values.get(at)).or_else(|| named(name)))
            }
            _ => (1, None),
        };
        parts.extend([Value::text(before), filling.cloned().unwrap_or_else(|| Value::text(&slot[..length]))]);
        rest = &slot[length..];
    }
    parts.push(Value::text(rest));
    Value::join(&parts, "")
}
