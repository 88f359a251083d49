//! One call in a language that is no shell: its name, its receiver and its arguments.

use super::value::{Referent, Value};
use crate::facts::credentials::CREDENTIALS;
use crate::facts::words::WORDS;
use crate::source::Origin;

const WRITTEN_BYTES: usize = 400;

pub(super) type Argument<'a> = (Option<&'a str>, Value);

/// One call, with the value that it is made on, if that is not just a library.
pub(super) struct Call<'a> {
    /// With whatever stands before it, as in `os.path.join`.
    pub name: &'a str,
    pub receiver: Option<&'a Value>,
    /// The variable that holds the receiver.
    pub variable: Option<&'a str>,
    pub arguments: &'a [Argument<'a>],
    pub at: &'a Origin,
}

impl Call<'_> {
    pub(super) fn own_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// The start of its source text.
    pub(super) fn written(&self) -> &str {
        let Origin { source, span, .. } = self.at;
        &source.text[span.start..source.text.floor_char_boundary(span.end.min(span.start + WRITTEN_BYTES))]
    }

    pub(super) fn is_redaction(&self) -> bool {
        WORDS.redactions.iter().any(|mark| self.written().contains(mark))
    }

    /// The receiver, then the arguments without names.
    pub(super) fn operands(&self) -> Vec<Value> {
        let positional = self.arguments.iter().filter(|(key, _)| key.is_none()).map(|(_, value)| value);
        self.receiver.into_iter().chain(positional).cloned().collect()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().map(|(_, value)| value).filter(|value| !matches!(value.referent, Referent::Function(_)))
    }

    /// The receiver, then all arguments but functions.
    pub(super) fn given(&self) -> impl Iterator<Item = &Value> {
        self.receiver.into_iter().chain(self.values())
    }

    pub(super) fn named(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().find(|(key, _)| *key == Some(name)).map(|(_, value)| value)
    }

    /// An argument by one of these names, or a field of one.
    pub(super) fn option(&self, names: &[&str]) -> Option<&Value> {
        self.arguments.iter().find_map(|(key, value)| match key {
            Some(key) => names.contains(key).then_some(value),
            None => names.iter().find_map(|name| value.field(name)),
        })
    }

    /// Its values, without the keys by which a client proves who it is.
    pub(super) fn sent(&self) -> impl Iterator<Item = &Value> {
        let others = self
            .arguments
            .iter()
            .filter(|(key, _)| key.is_none_or(|key| !CREDENTIALS.identity_arguments.contains(&key)));
        others.map(|(_, value)| value).filter(|value| value.function().is_none())
    }

    pub(super) fn data_sent(&self) -> Value {
        Value::join(&self.sent().cloned().collect::<Vec<_>>(), " ")
    }

    pub(super) fn data(&self) -> Value {
        Value::join(&self.values().cloned().collect::<Vec<_>>(), " ")
    }

    /// Nothing is known of the result, except that it may hold whatever went in.
    pub(super) fn opaque(&self) -> Value {
        Value::unknown(self.at.span.end).tainted_by(self.receiver).tainted_by(self.values())
    }
}
