//! The library calls that only make one value out of others: paths, texts, lists and tables.

use super::call_site::Call;
use super::files::{anything_in, parent_of};
use super::library::WORDS_BUILT;
use super::objects::shape;
use super::tables::table;
use super::value::{Referent, Taint, Value, replaced};
use crate::facts::calls::Role;
use crate::facts::places::{self, PLACES};

/// Of a list that is not known, each tuple gets an element that is not known either.
fn zipped(call: &Call<'_>, lists: &[Value]) -> Value {
    let length = lists.iter().map(Value::element_count).max().unwrap_or(0).min(WORDS_BUILT);
    let part = |at: usize, list: &Value| match list.entries().get(at).or(list.entries().last()) {
        Some((_, element)) => element.clone(),
        None => Value::unknown(&list.text).tainted_by([list]),
    };
    let tuple = |at: usize| Value::list(lists.iter().take(WORDS_BUILT).map(|list| part(at, list)));
    Value::list((0..length.max(1)).map(tuple)).tainted_by(call.values())
}

/// `first` and `second` are the first two of the `operands`, or what stands in for them.
pub(super) fn derived(role: Role, call: &Call<'_>, operands: &[Value], first: Value, second: Value) -> Value {
    match role {
        Role::Characters | Role::Bytes => {
            let codes = Value::join(operands, " ");
            let character = |code: &str| {
                char::from_u32(
                    code.strip_prefix("0x").map_or(code.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())?,
                )
            };
            match codes.text.split_whitespace().map(character).collect::<Option<String>>() {
                Some(text) if first.variants().len() == 1 => Value { decoded: true, ..Value::text(&text) },
                None if role == Role::Bytes && !(call.written().contains('^') && call.written().contains(" for ")) => {
                    first
                }
                _ => Value { decoded: true, ..call.opaque() },
            }
        }
        Role::Reverse if matches!(first.referent, Referent::Items(_)) => {
            Value::list(first.elements().into_iter().rev()).tainted_by([&first])
        }
        Role::Environment => call.opaque().with(Taint::Environment),
        Role::Home | Role::HomeFolder => Value::text("~"),
        Role::SpecialFolder => places::special(&first.text).map_or_else(|| call.opaque(), Value::text),
        Role::Temporary => Value::text(&format!("/tmp/{}", Value::unknown(call.at.span.start).text)),
        Role::JoinPath => {
            let parts: Vec<Value> = operands.iter().flat_map(Value::elements).collect();
            // A walk gives whole paths, for its folders and its names alike.
            let start = parts.iter().rposition(|part| part.text.starts_with("~/")).unwrap_or(0);
            let named: Vec<Value> = parts[start..].iter().filter(|part| !part.text.is_empty()).cloned().collect();
            if named.is_empty() { call.opaque() } else { Value::join(&named, "/").tainted_by(&parts) }
        }
        Role::SitePackages => Value::text(PLACES.site_packages),
        Role::PackageFolders => Value::items(vec![(Some(PLACES.site_key.into()), Value::text(PLACES.site_packages))]),
        Role::Zip => zipped(call, operands),
        Role::Names => Value::list([Value::text("*").tainted_by([&first])]),
        Role::List => {
            let folder = call.arguments.iter().find_map(|(_, options)| options.field("cwd"));
            let parts = folder.map_or_else(
                || operands[..operands.len().min(2)].to_vec(),
                |folder| vec![folder.clone(), first.any_element()],
            );
            Value::list([Value::join(&parts, "/")])
        }
        Role::ListOf => Value::list(operands.iter().flat_map(Value::elements).take(WORDS_BUILT)),
        Role::Elements if call.given().next().is_none() => Value::list([]),
        Role::Elements => {
            let list = operands.iter().find(|operand| operand.element_count() > 0);
            list.map_or_else(|| call.opaque(), |list| list.clone().tainted_by(operands))
        }
        Role::Walk => Value::list([anything_in(first)]),
        Role::Parent => first.map_text(parent_of),
        Role::JoinText => {
            let (list, separator) = if matches!(second.referent, Referent::Items(_)) || second.decoded {
                (second, first)
            } else {
                (first, second)
            };
            Value::join(&list.elements(), if separator.is_known() { &separator.text } else { "" })
                .tainted_by([&list, &separator])
        }
        Role::Split if &*second.text == "=" && !first.taints.is_empty() => call.opaque().being(Referent::Setting),
        Role::Split
            if first.is_known()
                && first.variants().len() == 1
                && second.text.trim_matches(' ').is_empty()
                && first.text.contains(' ') =>
        {
            Value::list(first.text.split_whitespace().take(WORDS_BUILT).map(Value::text)).tainted_by([&first])
        }
        // `text.split(secret).join("***")`
        Role::Split if call.receiver.is_some() && call.is_redaction() => {
            Value::unknown(call.at.span.end).tainted_by([&first])
        }
        Role::Slice
            if first.element_count() > 0
                && let Ok(start) = second.text.parse() =>
        {
            Value::list(first.elements().into_iter().skip(start)).tainted_by([&first])
        }
        // The sign of a position is not kept, and from the end it is mostly the last.
        // A piece of decoded text is still the same code if it is run.
        Role::Slice if first.decoded => first,
        Role::Element if let (Some((_, last)), "1") = (first.entries().last(), &*second.text) => last.clone(),
        Role::Element if first.element_count() > 0 => first.any_element(),
        Role::Element if first.is_telling() && call.receiver.is_none() => first,
        Role::Fold if call.receiver.is_some() && operands.len() > 2 && call.is_redaction() => {
            Value::unknown(call.at.span.end).tainted_by(&operands[1..])
        }
        Role::Table => table(call),
        Role::Shape => shape(operands),
        Role::Sibling => Value::join(&[first.map_text(parent_of), second], "/"),
        Role::Replace => {
            let is_short = |to: &&Value| to.text.len() <= second.text.len() + 8 || second.text.starts_with('{');
            let to = operands.get(2).filter(is_short).filter(|_| second.is_known() && !second.text.is_empty());
            let change = |text: &str| to.map_or_else(|| text.into(), |to| replaced(text, &second.text, &to.text));
            // What is replaced is no longer there.
            first.map_text(change).tainted_by(operands.iter().skip(2))
        }
        // `new URL("./x", base)`, and `Request(url, data)`.
        Role::Same if second.text.starts_with(super::ROOT) && first.text.starts_with('.') => {
            Value::join(&[second.map_text(parent_of), first], "/")
        }
        Role::Same if second.text.starts_with("http") && !first.text.starts_with("http") && call.receiver.is_none() => {
            Value::join(&[second, first], "/")
        }
        Role::Same => first.tainted_by(call.values()),
        Role::Serialize => Value { referent: Referent::Nothing, ..first },
        Role::Sign => {
            let key = call.arguments.iter().filter(|(name, _)| name.is_none()).nth(1).map(|(_, key)| key);
            let is_key = |value: &&Value| key.is_some_and(|key| std::ptr::eq(key, *value));
            Value::unknown(call.at.span.end).tainted_by(call.values().filter(|value| !is_key(value)))
        }
        Role::Measure | Role::PrefixTest => Value::unknown(call.at.span.end),
        _ => call.opaque(),
    }
}
