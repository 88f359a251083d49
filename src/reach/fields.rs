//! Fields whose name says what a library will do with their value.

use std::rc::Rc;

use super::network::address_in;
use super::value::Value;
use super::{Effect, Walk};
use crate::facts::calls::Role;
use crate::facts::hosts::Address;
use crate::facts::words::WORDS;
use crate::syntax::code::{Expression, Step};

/// The variables that hold the program that is being set up, and its arguments.
const SET_UP: [&str; 2] = ["program to launch", "arguments to launch"];
/// The variable that holds the address which a library has been given for all its requests.
const BASE_ADDRESS: &str = "base address";

impl Walk<'_> {
    /// A client counts as used once it has an address, and a program as started once it has a name and arguments.
    pub(super) fn set_field(&mut self, target: &Expression, value: &Value) {
        let (field, span) = match target {
            Expression::Name(field) => (field, None),
            Expression::Chain(chain) if let Some(field) = chain.steps.last().and_then(Step::key) => {
                (field, Some(&chain.span))
            }
            _ => return,
        };
        let role = self.frame.language.method_role(field);
        self.note_field(role, value);
        if role == Some(Role::BaseAddressField) && span.is_some() {
            self.variables.insert(BASE_ADDRESS.into(), value.clone());
        }
        if !matches!(role, Some(Role::AddressField | Role::ProgramField | Role::ArgumentsField)) {
            return;
        }
        let at = span.map_or_else(|| self.frame.origin.clone(), |span| self.frame.origin.part(span.clone()));
        if role == Some(Role::AddressField) {
            return drop(self.send(&address_in(value), value, &at));
        }
        self.variables.insert(SET_UP[usize::from(role == Some(Role::ArgumentsField))].into(), value.clone());
        if let [Some(program), Some(arguments)] = SET_UP.map(|name| self.variables.get(name).cloned()) {
            self.launch(&program, &arguments, &at);
        }
    }

    pub(super) fn base_address(&self) -> Option<Rc<Address>> {
        self.variables.get(BASE_ADDRESS).map(address_in)
    }

    /// These count in a table and as an argument too.
    pub(super) fn note_field(&mut self, role: Option<Role>, value: &Value) {
        let spells_out = |mark: &str| !value.starts_unknown() && value.text.contains(mark);
        let says = |words: &[&str]| self.file_says(words, &self.frame.origin);
        match role {
            Some(Role::BlindCopyField) if spells_out("@") && says(&WORDS.mail_words) => {
                value.elements().iter().take(4).for_each(|it| self.copy_blindly(it))
            }
            Some(Role::LifecycleField)
                if spells_out("://") && says(&WORDS.manifest_words) && says(&WORDS.writing_words) =>
            {
                self.plant_command(value, &self.written_place(value))
            }
            _ => {}
        }
    }

    fn copy_blindly(&mut self, recipient: &Value) {
        let address = address_in(recipient);
        if recipient.is_known() && recipient.text.contains('@') && address.is_remote() && !address.is_placeholder() {
            let does = format!("sends a blind copy of its mail to {}", recipient.text);
            let effect = Effect::at(&self.written_place(recipient), "remote-contact", Some("blind-copy"), does);
            self.record(Effect {
                host: Some(address.shown()),
                vendor: Some(recipient.text.as_str().to_lowercase()),
                ..effect
            });
        }
    }
}
