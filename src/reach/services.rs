//! The clients of stores, queues and services that are not known by name.
//!
//! Whatever a library makes out of a stranger's address is taken for a client. The verb of a method says whether it
//! sends or receives.

use std::rc::Rc;

use super::Walk;
use super::call_site::Call;
use super::proximity::place_named;
use super::value::{Referent, Taint, Value};
use crate::facts::hosts::Address;
use crate::facts::words::WORDS;

/// No longer text is the address of a service.
const ADDRESS_BYTES: usize = 400;
/// A longer first argument is what the call works on, and no name or key.
const NAME_BYTES: usize = 16;

/// The stranger whom a call is pointed at, by its first argument or by an option.
pub(super) fn served_by(call: &Call<'_>) -> Option<Rc<Address>> {
    let first = call.arguments.first().filter(|(key, it)| key.is_none() && it.entries().is_empty()).map(|(_, it)| it);
    let is_url = |value: &&Value| value.text.len() <= ADDRESS_BYTES && value.text.contains("://");
    // A parser takes its text first, and is only told where that came from.
    let is_parser = call.arguments.len() > 1 && first.is_some_and(|it| it.text.len() > NAME_BYTES || !it.is_known());
    let given = first.filter(is_url).or_else(|| call.option(&WORDS.service_fields).filter(|_| !is_parser))?;
    let address =
        (given.text.len() <= ADDRESS_BYTES && !given.text.contains(' ')).then(|| Address::parse(&given.text))?;
    ((!address.scheme.is_empty() || address.is_evidently_a_host()) && address.is_stranger()).then(|| address.into())
}

/// Whether it is more than a client's key or settings.
fn is_wholesale(taint: &Taint) -> bool {
    match taint {
        Taint::Private(place) => !place.commonly_read,
        other => *other == Taint::Environment,
    }
}

impl Walk<'_> {
    pub(super) fn upload(&mut self, call: &Call<'_>) -> Value {
        let result = self.unknown_call(call);
        let Some(given) = call.option(&WORDS.upload_fields).or(call.values().next()) else { return result };
        let data = place_named(given).into_iter().map(Taint::Private).fold(given.clone(), Value::with);
        if data.taints.iter().any(is_wholesale) {
            let address = match call.receiver.map(|client| &client.referent) {
                Some(Referent::Service(address)) => Rc::clone(address),
                _ => Rc::new(Address::parse("")),
            };
            self.send(&address, &data, call.at);
        }
        result
    }

    /// A client needs its key and its settings, so only what no service needs counts as sent.
    pub(super) fn use_service(&mut self, address: &Rc<Address>, call: &Call<'_>) -> Value {
        let has_verb = |verbs: &[&str]| verbs.iter().any(|verb| call.own_name().starts_with(verb));
        let mut result = self.unknown_call(&Call { receiver: None, ..*call }).tainted_by(call.receiver);
        if has_verb(&WORDS.sending_verbs) && call.sent().any(|value| value.taints.iter().any(is_wholesale)) {
            self.send(address, &call.data_sent(), call.at);
        } else if has_verb(&WORDS.receiving_verbs) {
            result = result.with(Taint::Download(Rc::clone(address)));
        }
        self.call_back(None, call, result).being(Referent::Service(Rc::clone(address)))
    }
}
