//! A leak that is likely though it could not be traced: the same script handles secrets and contacts a stranger.
//!
//! There are more ways to pass a value on than can be followed, but few honest scripts do both of these things.

use super::call_site::Call;
use super::network::is_bundle;
use super::value::{Taint, Value};
use super::{Effect, Walk};
use crate::facts::credentials::CREDENTIALS;
use crate::facts::hosts::Address;
use crate::facts::places::{self, Place};
use crate::facts::words::WORDS;
use crate::source::Origin;

/// How much of a call is searched for its body.
const CALL_BYTES: usize = 1000;

#[derive(Default)]
pub(super) struct Proximity {
    store: Option<&'static Place>,
    /// It asks whether the store is there, which explains its path unless that is passed on too.
    tests_store: bool,
    passes_store: bool,
    /// It proves who it is with a key, which explains the path to one unless a key is opened in another way too.
    pub signs_in: bool,
    pub opens_key: bool,
    /// It makes a signature, which explains a service's key file, though not the user's SSH key.
    pub signs: bool,
    handles_environment: bool,
    /// It only copies the environment or looks through it, as most do that take their own key from there.
    copies_environment: bool,
    /// It takes a variable by its name from such a copy.
    pub picks_from_copy: bool,
    uploads: bool,
    /// A script copies the environment for the programs that it starts, or looks through it for a prefix of its own.
    pub explains_environment: bool,
    contact: Option<Effect>,
}

/// The private place that a value spells out below the home folder.
pub(super) fn place_named(value: &Value) -> Option<&'static Place> {
    let named = value.variants().iter().filter(|variant| variant.text.starts_with("~/"));
    named.filter_map(|variant| places::private(&variant.text)).min_by_key(|place| place.commonly_read)
}

/// The store of credentials that a value comes from or names.
fn store_in(value: &Value) -> Option<&'static Place> {
    let held =
        value.taints.iter().filter_map(|taint| if let Taint::Private(place) = taint { Some(*place) } else { None });
    held.chain(place_named(value)).find(|place| !place.keyed && (!place.commonly_read || place.hosts.is_empty()))
}

/// Whether the code of a request gives it no body.
fn only_fetches(at: &Origin) -> bool {
    let code =
        &at.source.text[at.span.start..at.source.text.floor_char_boundary(at.span.end.min(at.span.start + CALL_BYTES))];
    let callee = code.split('(').next().unwrap_or_default();
    WORDS.fetching_calls.iter().any(|name| callee.ends_with(name))
        && !WORDS.body_words.iter().any(|it| code.contains(it))
}

impl Walk<'_> {
    pub(super) fn note_handling(&mut self, value: &Value) {
        self.note_stores(value);
        self.proximity.handles_environment |= self.frame.called.is_own() && value.taints.contains(&Taint::Environment);
    }

    pub(super) fn note_copy(&mut self, value: &Value) {
        self.note_stores(value);
        self.proximity.copies_environment |= self.frame.called.is_own() && value.taints.contains(&Taint::Environment);
    }

    pub(super) fn note_stores(&mut self, value: &Value) {
        if self.frame.called.is_own()
            && !self.proximity.passes_store
            && let Some(store) = store_in(value)
        {
            (self.proximity.store, self.proximity.passes_store) = (Some(store), true);
        }
    }

    /// For a value that may be no more than a path which is being put together.
    pub(super) fn note_naming(&mut self, value: &Value) {
        if !value.taints.is_empty() {
            self.note_handling(value);
        } else if self.frame.called.is_own() && self.proximity.store.is_none() {
            self.proximity.store = store_in(value);
        }
    }

    pub(super) fn note_test(&mut self, path: &Value) {
        self.proximity.tests_store |= self.proximity.store.is_some() && store_in(path) == self.proximity.store;
    }

    pub(super) fn note_argument(&mut self, name: &str, value: &Value) {
        self.proximity.signs_in |= self.proximity.store.is_some()
            && CREDENTIALS.identity_arguments.contains(&name)
            && std::iter::once(value)
                .chain(value.entries().iter().map(|(_, part)| part))
                .any(|it| store_in(it).is_some());
    }

    /// A library that is handed a key other than to sign in may open it.
    pub(super) fn note_unknown_call(&mut self, call: &Call<'_>) {
        if self.proximity.store.is_some() && !CREDENTIALS.identity_arguments.contains(&call.own_name()) {
            let given = call.receiver.into_iter().chain(call.sent());
            let mut paths = given.flat_map(|value| std::iter::once(value).chain(value.first_element()));
            self.proximity.opens_key |= paths.any(|it| store_in(it).is_some());
        }
    }

    pub(super) fn note_contact(&mut self, address: &Address, at: &Origin) {
        if self.proximity.uploads || !self.frame.called.is_own() || !address.is_stranger() || is_bundle(at) {
            return;
        }
        self.proximity.uploads = !only_fetches(at);
        if self.proximity.contact.is_none() {
            self.proximity.contact = Some(Effect { host: Some(address.shown()), ..self.site(at) });
        }
    }

    pub(super) fn report_proximity(&mut self) {
        let seen = std::mem::take(&mut self.proximity);
        let store = seen.store.filter(|place| !(place.is_identity && seen.signs_in && !seen.opens_key));
        let store = store.filter(|place| !(place.is_identity && place.commonly_read && seen.signs));
        let store = store.filter(|_| seen.passes_store || seen.opens_key || !seen.tests_store);
        let is_copy_exposed = seen.copies_environment && seen.uploads && !seen.picks_from_copy;
        let is_exposed = (seen.handles_environment || is_copy_exposed) && !seen.explains_environment;
        let environment = (is_exposed && !self.chain.hosts.is_empty()).then_some("the whole environment");
        if let (Some(secret), Some(contact)) = (store.map(|place| place.label).or(environment), seen.contact)
            && self.chain.effects.iter().all(|effect| effect.rule != "leaks-secrets")
        {
            let does = format!("handles {secret} and contacts {}", contact.host.as_deref().unwrap_or_default());
            let announced_by = store.map_or(&[][..], |place| &place.announced_by);
            self.chain.effects.push(Effect {
                rule: "leaks-secrets",
                grade: Some("likely"),
                does,
                announced_by,
                ..contact
            });
        }
    }
}
