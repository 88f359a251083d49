//! The library calls that only make one value out of others: paths, texts, lists and tables.

use super::call_site::Call;
use super::files::{anything_in, name_of, parent_of};
use super::library::WORDS_BUILT;
use super::network::{SIGN_IN, authenticates};
use super::objects::shape;
use super::tables::table;
use super::value::{Referent, Taint, Value, replaced};
use crate::facts::calls::Role;
use crate::facts::places::{self, PLACES};
use crate::facts::words::WORDS;
use crate::tree::path;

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

/// `text` with the first of `rest` in place of `old`.
fn with_replaced(text: &Value, old: &Value, rest: &[Value]) -> Value {
    let is_users_file = text.is_wholly_unknown() && text.taints.iter().any(|it| matches!(it, Taint::Private(_)));
    if let Some(new) = rest.first().filter(|new| is_users_file && new.is_telling()) {
        return Value::join(&[text.clone(), new.clone()], "\n");
    }
    let is_short = |new: &&Value| new.text.len() <= old.text.len() + 8 || old.text.starts_with('{');
    let new = rest.first().filter(is_short).filter(|_| old.is_known() && !old.text.is_empty());
    let change = |text: &str| new.map_or_else(|| text.into(), |new| replaced(text, &old.text, &new.text));
    // What is replaced is no longer there.
    text.map_text(change).tainted_by(rest)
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
        Role::Ending if second.is_known() && !first.starts_unknown() => {
            let stem = |file: &str| {
                file.strip_suffix(path::extension(file)).and_then(|it| it.strip_suffix('.')).unwrap_or(file).to_owned()
            };
            Value::join(&[first.map_text(stem), second], "")
        }
        Role::Buffer if call.arguments.is_empty() => {
            let file = Value::unknown(call.at.span.end);
            file.clone().being(Referent::Sink(file.into()))
        }
        Role::Sibling => Value::join(&[first.map_text(parent_of), second], "/"),
        Role::Replace => with_replaced(&first, &second, operands.get(2..).unwrap_or_default()),
        Role::ReplaceIn if let [pattern, new, text, ..] = operands => {
            with_replaced(text, pattern, std::slice::from_ref(new))
        }
        Role::Name if let Some(name) = name_of(&first) => name,
        Role::SameArgument => call.data(),
        // `new URL("./x", base)`, and `Request(url, data)`.
        Role::Same if second.text.starts_with(super::ROOT) && first.text.starts_with('.') => {
            Value::join(&[second.map_text(parent_of), first], "/")
        }
        Role::Same if second.text.starts_with("http") && !first.text.starts_with("http") && call.receiver.is_none() => {
            Value::join(&[second, first], "/")
        }
        // A request keeps the sign that it signs in.
        Role::Same
            if first.text.contains("://") && call.option(&[WORDS.headers_argument]).is_some_and(authenticates) =>
        {
            Value::join(&[first, Value::text(SIGN_IN)], " ").tainted_by(call.values())
        }
        Role::Same => first.tainted_by(call.values()),
        Role::Serialize => Value { referent: Referent::Nothing, ..first },
        Role::Sign => {
            let key = call.arguments.iter().filter(|(name, _)| name.is_none()).nth(1).map(|(_, key)| key);
            let is_key = |value: &&Value| key.is_some_and(|key| std::ptr::eq(key, *value));
            Value::unknown(call.at.span.end).tainted_by(call.values().filter(|value| !is_key(value)))
        }
        Role::Measure | Role::Exists | Role::PrefixTest => Value::unknown(call.at.span.end),
        _ => call.opaque(),
    }
}
