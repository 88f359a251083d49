//! Evaluates the body of a function, with its parameters bound to the arguments of one call.

use std::sync::Arc;

use ecow::EcoString;

use super::call_site::Argument;
use super::code::{LISTED, OBJECT, SPREAD, Scope};
use super::objects::{object, sets_apart};
use super::value::Value;
use super::{Called, Walk};
use crate::syntax::code::{Binding, Expression, Function};

/// A larger table of variables takes longer to clear than to make.
const SPARE_VARIABLES: usize = 112;

/// For `f(**table)`: the arguments with the table's entries in its place, and the table.
fn spread_out<'a>(arguments: &'a [Argument<'a>]) -> Option<(Vec<Argument<'a>>, &'a Value)> {
    let [earlier @ .., (None, table), (Some(SPREAD), _)] = arguments else { return None };
    let named =
        table.entries().iter().take(LISTED).filter_map(|(key, value)| Some((Some(key.as_deref()?), value.clone())));
    Some((earlier.iter().cloned().chain(named).collect(), table))
}

impl Walk<'_> {
    pub(super) fn function_body(
        &mut self,
        function: &Arc<Function>,
        module: usize,
        captured: &[(EcoString, Value)],
        arguments: &[(Option<&str>, Value)],
    ) -> Value {
        let mut variables = self.spare_tables.pop().unwrap_or_default();
        variables.extend(captured.iter().cloned());
        let first_inner = self.functions.len();
        let fields = function.is_constructor.then(Vec::new);
        let outer = self.scope_around(module, &function.span);
        self.scopes.push(Scope {
            span: Some(function.span.clone()),
            outer,
            variables,
            fields,
            ..Scope::top_of(module)
        });
        if let Some((_, object)) = arguments.iter().find(|(key, _)| *key == Some(OBJECT)) {
            self.take_object(&function.receiver, object);
        }
        let spread = spread_out(arguments);
        let arguments = spread.as_ref().map_or(arguments, |(arguments, _)| arguments);
        // What is not known of a table may be any of its entries.
        let unseen = spread.as_ref().map(|(_, table)| *table).filter(|table| table.entries().is_empty());
        let named: Vec<&Argument<'_>> = arguments.iter().filter(|(key, _)| key.is_some()).take(LISTED).collect();
        let mut positional = arguments.iter().filter(|(key, _)| key.is_none()).map(|(_, value)| value);
        for parameter in &function.parameters {
            let (target, default) = match (&parameter.key, &parameter.value) {
                (None, Expression::Rest(name)) => {
                    let rest = positional.by_ref().map(|value| (None, value.clone())).collect();
                    self.bind(name, Value::items(rest), true);
                    continue;
                }
                (Some(name), default) => (&Expression::Name(name.clone()), Some(default)),
                (None, Expression::Assign(default)) if !default.targets.is_empty() => {
                    (&default.targets[0], Some(&default.value))
                }
                (None, Expression::Table(target)) => {
                    let entries = named
                        .iter()
                        .filter(|(key, _)| *key != Some(OBJECT))
                        .map(|(key, value)| (key.map(Into::into), value.clone()));
                    self.assign_to(target, Value::items(entries.collect()).tainted_by(unseen), Binding::Declare);
                    continue;
                }
                (None, target) => (target, None),
            };
            let name = if let Expression::Name(name) = target { name.as_str() } else { "" };
            let given = named
                .iter()
                .find(|(key, _)| *key == Some(name))
                .map(|(_, value)| value)
                .or_else(|| positional.next())
                .or(unseen.filter(|_| default.is_none()));
            if let Some(given) = given.filter(|_| function.is_constructor && !name.is_empty()) {
                self.set_implied_field(function, name, given);
            }
            // A library that calls a function later passes nothing that is known, and `undefined` asks for the default.
            let is_missing = |it: &Value| {
                it.says_nothing()
                    && (self.frame.called == Called::Later || it.text.is_empty() && self.frame.language.has_prototypes)
            };
            let given = given.filter(|it| default.is_none() || !is_missing(it));
            // What follows a parameter's name may be its type rather than its default.
            let default = default.filter(|default| {
                given.is_none() && !matches!(default, Expression::Name(name) if self.look_up_name(name).is_none())
            });
            let value = given
                .cloned()
                .or(default.map(|default| self.expression(default)))
                .or_else(|| self.default_of(name).cloned())
                .unwrap_or_else(|| Value::unknown(name));
            if given.is_none() && function.is_constructor && !name.is_empty() && sets_apart(&value) {
                self.set_implied_field(function, name, &value);
            }
            self.assign_to(target, value, Binding::Declare);
        }
        self.block(&function.body);
        let Some(Scope { mut variables, returned, fields, .. }) = self.scopes.pop() else { return Value::default() };
        self.capture_for_inner(first_inner, &function.span, &returned, &variables);
        if variables.capacity() <= SPARE_VARIABLES {
            variables.clear();
            self.spare_tables.push(variables);
        }
        match fields {
            Some(fields) if returned.element_count() == 0 || self.frame.language.grammar.returns_last => object(fields),
            _ if returned.text.is_empty() => Value::unknown(function.span.start).tainted_by([&returned]),
            _ => returned,
        }
    }
}
