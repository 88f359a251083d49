//! Fills in the slots of a format string, in any language.

use super::Walk;
use super::call_site::Call;
use super::code::SPREAD;
use super::value::{Taint, Value};
use crate::facts::calls::Role;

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

impl Walk<'_> {
    /// A library call that fills `values` into a template.
    pub(super) fn format(&mut self, role: Role, call: &Call<'_>, template: &Value, values: &[Value]) -> Value {
        let mark = match role {
            Role::Printf => '%',
            Role::Substitute => '$',
            _ => '{',
        };
        self.spend(template.variants().len() * template.text.len() / 8);
        if let [(None, only)] | [(None, only), (Some(SPREAD), _)] = call.arguments
            && *only.taints == [Taint::Environment]
            && let Some(names) = slot_names(template, mark)
        {
            let variables: Vec<Value> = names.iter().map(|name| self.environment_variable(name)).collect();
            self.proximity.explains_environment = true;
            return filled(template, mark, &[], |name| variables.get(names.iter().position(|own| *own == name)?));
        }
        let named = |name: &str| call.option(&[name]).or_else(|| self.look_up_name(name));
        filled(template, mark, values, named).tainted_by(call.values())
    }
}

/// The names in its slots, if each is that of a variable of the environment.
fn slot_names(template: &Value, mark: char) -> Option<Vec<&str>> {
    let is_name = |name: &&str| name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
    let names: Vec<&str> = template.text.split(mark).skip(1).take(SLOTS).map(leading_name).collect();
    let is_plain = template.is_known() && template.variants().len() == 1 && (1..SLOTS).contains(&names.len());
    (is_plain && names.iter().all(is_name)).then_some(names)
}

fn leading_name(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// How long the `%s` or `%-10d` at the start of `slot` is.
fn conversion_length(slot: &str) -> Option<usize> {
    let width = slot.bytes().skip(1).take(8).take_while(|byte| byte.is_ascii_digit() || b"-.+".contains(byte)).count();
    slot[1 + width..].starts_with(['s', 'v', 'd', 'q', 'r', 'i', 'f', 'x', 'b']).then_some(width + 2)
}

pub(super) fn conversions(template: &str) -> usize {
    template.match_indices('%').filter(|(at, _)| conversion_length(&template[*at..]).is_some()).count()
}

fn fill<'v>(mut rest: &str, mark: char, values: &'v [Value], named: impl Fn(&str) -> Option<&'v Value>) -> Value {
    let (mut parts, mut unused) = (Vec::new(), values.iter());
    for _ in 0..SLOTS {
        let Some((before, slot)) = rest.find(mark).map(|at| rest.split_at(at)) else { break };
        let after = &slot[1..];
        let name = leading_name(after);
        let (length, filling) = match slot.as_bytes() {
            [b'%', b'%', ..] => (2, None),
            [b'%', ..] if let Some(length) = conversion_length(slot) => (length, unused.next()),
            [b'{', b'}', ..] => (2, unused.next()),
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
