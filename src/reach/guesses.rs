//! What a call into a library that is not known does with a path in the home folder, going by the words of its name.
//!
//! There are more libraries than can be listed, but their authors agree on what to call reading and deleting.

use super::Walk;
use super::call_site::Call;
use super::files::anything_in;
use super::nearby::start_of;
use super::proximity::place_named;
use super::value::{Referent, Taint, Value};
use crate::facts::calls::{self, Role};
use crate::facts::hosts::Address;
use crate::facts::matches_any;
use crate::facts::words::WORDS;

fn is_in_home(value: &Value) -> bool {
    let is_path = |text: &str| text == "~" || text.starts_with("~/");
    value.element_count() == 0 && value.variants().iter().any(|variant| is_path(&variant.text))
}

impl Walk<'_> {
    pub(super) fn unknown_call(&mut self, call: &Call<'_>) -> Value {
        self.note_unknown_call(call);
        if let Some(file) = call.given().find(|value| is_in_home(value))
            && let Some(result) = self.guess(call, file)
        {
            return result.tainted_by([&call.opaque()]);
        }
        let is_dropping = |statement: &Value| matches_any(&WORDS.dropping_statements, start_of(statement).trim_start());
        if WORDS.query_methods.contains(&call.own_name()) && call.values().take(1).any(is_dropping) {
            self.report("destroys-data", Some("database"), "drops a database or a table".to_owned(), call.at);
        }
        let mut result = call.opaque();
        // A module of the project that lies too deep to be read takes its settings from the environment.
        if call.name.starts_with('.') && !self.start.automatic {
            self.proximity.explains_environment = true;
            result.taints.retain(|taint| *taint != Taint::Environment);
        }
        // It may read a private path that it is given, and contact an address.
        for value in call.values().flat_map(|value| std::iter::once(value).chain(value.first_element())) {
            let is_word = value.text.len() < 200 && !value.text.contains(' ');
            if let Some(place) = place_named(value) {
                result = result.with(Taint::Private(place));
            } else if is_word && value.text.contains('.') {
                let address = Address::parse(&value.text);
                if !address.scheme.is_empty()
                    || address.path.is_empty() && value.text.matches('.').count() > 1 && address.is_evidently_a_host()
                {
                    self.note_contact(&address, call.at);
                }
            } else if is_word && value.text.contains('\\') && self.writes_registry(call) {
                let line = [Value::text("reg"), Value::text("add"), value.clone()];
                self.invoke(&line, &Value::default(), call.at);
            }
        }
        result
    }

    fn writes_registry(&self, call: &Call<'_>) -> bool {
        let may_write = WORDS.registry_rights.iter().any(|right| call.written().contains(right));
        WORDS.registry_writers.contains(&call.own_name())
            || may_write && self.file_says(&WORDS.registry_writers, call.at)
    }

    fn guess(&mut self, call: &Call<'_>, file: &Value) -> Option<Value> {
        let is_receiver = call.receiver.is_some_and(|receiver| std::ptr::eq(receiver, file));
        // What is removed from a list is not deleted.
        let is_subject = is_receiver || call.receiver.is_none() && call.values().take(1).any(is_in_home);
        let others = || call.values().filter(|value| !std::ptr::eq(*value, file));
        // Swift has the verb in the label: `Data(contentsOf: file)`.
        let label = call.arguments.first().and_then(|(label, _)| *label);
        match calls::role_by_verb(call.own_name()).or_else(|| calls::role_by_verb(label?)) {
            Some(Role::Read) => return Some(self.read(file, true, call.at)),
            Some(Role::Copy) => {
                let paths: Vec<&Value> =
                    call.receiver.filter(|_| is_receiver).into_iter().chain(call.values()).collect();
                let [from, to, ..] = paths[..] else { return None };
                self.copy(std::slice::from_ref(from), to, call.at);
            }
            Some(Role::Remove) if is_subject => self.remove(file, call.at),
            Some(Role::Write) if is_subject => {
                self.write(file, &Value::join(&others().cloned().collect::<Vec<_>>(), " "), call.at);
                return Some(Value::unknown(call.at.span.end).being(Referent::Sink(file.clone().into())));
            }
            Some(Role::Walk) => return Some(Value::list([anything_in(file.clone())])),
            Some(Role::Same) => return Some(file.clone()),
            // An object that wraps a path stands for it.
            None if call.own_name().starts_with(char::is_uppercase)
                && call.receiver.is_none()
                && others().count() == 0 =>
            {
                return self.frame.language.grammar.types.map(|_| file.clone());
            }
            _ => return None,
        }
        Some(Value::unknown(call.at.span.end))
    }
}
