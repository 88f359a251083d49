//! Fills in the slots of a format string.

use super::Walk;
use super::library::Call;
use super::value::Value;
use crate::facts::calls::Role;

/// How many slots of a text are filled in.
const SLOTS: usize = 64;

impl Walk<'_> {
    pub(super) fn format(&self, role: Role, call: &Call<'_>, template: &Value, values: &[Value]) -> Value {
        let mark = match role {
            Role::Printf => '%',
            Role::Substitute => '$',
            _ => '{',
        };
        let filled: Vec<Value> = template.variants().iter().map(|it| self.fill(&it.text, mark, call, values)).collect();
        Value { decoded: template.decoded, ..Value::either(&filled) }.tainted_by([template]).tainted_by(call.values())
    }

    /// `%s`, `{}` and `{0}` are taken from `values`, and `{name}` or `$name` from a named argument or else a variable.
    fn fill(&self, mut rest: &str, mark: char, call: &Call<'_>, values: &[Value]) -> Value {
        let (mut parts, mut unused) = (Vec::new(), values.iter());
        for _ in 0..SLOTS {
            let Some((before, slot)) = rest.find(mark).map(|at| rest.split_at(at)) else { break };
            let name_length = slot[1..].find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or_default();
            let (length, filling) = match (slot.as_bytes(), &slot[1..=name_length]) {
                ([b'%', b'%', ..], _) => (2, None),
                ([b'%', b's' | b'v' | b'd' | b'q' | b'r' | b'i' | b'f' | b'x', ..] | [b'{', b'}', ..], _) => {
                    (2, unused.next())
                }
                ([b'$', ..], name) => (name_length + 1, call.option(&[name])),
                ([b'{', ..], name) if slot[1 + name_length..].starts_with('}') => {
                    let named = call.arguments.iter().find(|(key, _)| *key == Some(name)).map(|(_, value)| value);
                    let placed = name.parse().ok().and_then(|at: usize| values.get(at));
                    (name_length + 2, named.or(placed).or_else(|| self.look_up_name(name)))
                }
                _ => (1, None),
            };
            parts.extend([Value::text(before), filling.cloned().unwrap_or_else(|| Value::text(&slot[..length]))]);
            rest = &slot[length..];
        }
        parts.push(Value::text(rest));
        self.spend(parts.len());
        Value::join(&parts, "")
    }
}
