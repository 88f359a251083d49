//! Functions that are handed to a library, and what that calls them with.

use super::call_site::{Argument, Call};
use super::tables::any_entry;
use super::value::{Referent, Value};
use super::{Called, Walk};
use crate::facts::calls::Role;
use crate::facts::words::WORDS;
use crate::syntax::code::{Expression, Item};

/// Whether a call hands the requests of a web server to its callback.
fn serves(role: Option<Role>, call: &Call<'_>) -> bool {
    let is_route = |path: &Value| path.text.starts_with('/') && WORDS.route_methods.contains(&call.own_name());
    role == Some(Role::WebServer)
        || matches!(call.arguments, [(_, path), .., (_, handler)] if handler.function().is_some() && is_route(path))
}

impl Walk<'_> {
    /// A callback gets the result, or the elements of the receiver. One that is only handed over runs later.
    pub(super) fn call_back(&mut self, role: Option<Role>, call: &Call<'_>, result: Value) -> Value {
        let list = call.given().find(|value| matches!(value.referent, Referent::Items(_))).filter(|list| {
            role == Some(Role::Map) || call.receiver.is_some_and(|receiver| std::ptr::eq(receiver, *list))
        });
        let is_immediate =
            role.is_some() || list.is_some() || call.receiver.is_some_and(|receiver| !receiver.taints.is_empty());
        let wrapped = call.receiver.filter(|receiver| receiver.text.starts_with('~'));
        let request = serves(role, call).then(|| self.web_request(result.clone()));
        let wrapped = wrapped.or(request.as_ref());
        let any_element = || list.map_or_else(|| result.clone(), Value::any_element);
        let mut outputs = Vec::new();
        for (_, callback) in call.arguments {
            let called = if is_immediate { Called::Directly } else { Called::Later };
            match callback.referent {
                Referent::Function(id) => {
                    let with = |walk: &mut Self, element: Value| {
                        let first = if role == Some(Role::Fold) { &result } else { &element };
                        walk.call(id, &[(None, first.clone()), (None, element)], &Value::default(), called, call.at)
                    };
                    match list {
                        Some(list) => outputs.extend(self.in_rounds(list, |walk, part| {
                            let element = walk.element_for(id, part);
                            with(walk, element)
                        })),
                        None => outputs.push(with(
                            self,
                            wrapped.or(call.receiver.filter(|_| role == Some(Role::Fold))).unwrap_or(&result).clone(),
                        )),
                    }
                }
                Referent::Bound(_) | Referent::Settler(_) => {
                    outputs.push(self.call_value(callback, &[(None, any_element())], call.at));
                }
                // `.then(eval)` and `map(shutil.rmtree, folders)`
                Referent::Symbol(_)
                    if is_immediate
                        && matches!(
                            self.role_of(callback),
                            Some(Role::Evaluate | Role::Remove | Role::Read | Role::Variable)
                        ) =>
                {
                    outputs.push(self.call_value(callback, &[(None, any_element())], call.at));
                }
                _ => {}
            }
        }
        // `codes.map(decode)`
        let decoded = matches!(role, None | Some(Role::Map)) && outputs.iter().any(|output| output.decoded);
        let result = match outputs.as_slice() {
            // `promise.then(() => path)`
            [output] if role.is_none() && list.is_none() && output.text.starts_with('~') => {
                output.clone().tainted_by([&result])
            }
            _ if role != Some(Role::Map) || decoded || outputs.iter().all(Value::starts_unknown) => result,
            [output] if wrapped.is_some() && list.is_none() => output.clone().tainted_by([&result]),
            // Whether the lists that it gives are flattened is not known. One of paths mostly is.
            _ => {
                let each = |output: &Value| match output.first_element() {
                    Some(first) if first.text.starts_with('~') => output.elements(),
                    _ => vec![output.clone()],
                };
                Value::list(outputs.iter().flat_map(each)).tainted_by([&result])
            }
        };
        Value { decoded: result.decoded || decoded, ..result }.tainted_by(&outputs)
    }

    /// A callback that takes apart what cannot be, as in `([key, value]) => …`, expects the entries of a table.
    fn element_for(&self, callback: usize, list: &Value) -> Value {
        let (element, parameters) = (list.any_element(), self.syntax_of(callback).map(|it| &*it.parameters));
        match parameters {
            Some([Item { value: Expression::Items(pair), .. }, ..])
                if pair.len() == 2 && element.entries().is_empty() =>
            {
                any_entry(list).unwrap_or(element)
            }
            _ => element,
        }
    }

    /// A library function that is an argument itself gets the other ones, as in `Thread(target=os.system, args=(line,))`.
    /// Gives its result, which a pool or an event loop passes on.
    pub(super) fn hand_over(&mut self, call: &Call<'_>) -> Option<Value> {
        let own = self.hand_over_own(call);
        let role = call
            .values()
            .filter_map(|value| self.role_of(value))
            .find(|role| matches!(role, Role::Run | Role::Spawn | Role::Evaluate | Role::Http));
        let mut others = call.values().flat_map(Value::elements);
        let is_line =
            |value: &Value| value.text.contains(' ') && !value.is_wholly_unknown() || value.download().is_some();
        let arguments: Vec<Argument<'_>> = match role {
            Some(Role::Http) => {
                others.skip_while(|value| !value.text.starts_with("http")).map(|value| (None, value)).collect()
            }
            Some(_) => others.find(is_line).map(|line| (None, line)).into_iter().collect(),
            None => return own,
        };
        let handed = Call { receiver: None, arguments: &arguments, ..*call };
        (!arguments.is_empty()).then(|| self.library_call(role, &handed)).or(own)
    }

    /// And so does one of the script's own. Those that come first may be the call's: a delay, or a `this`.
    fn hand_over_own(&mut self, call: &Call<'_>) -> Option<Value> {
        let mut given = call.receiver.into_iter().chain(call.arguments.iter().map(|(_, value)| value));
        let function = given.find(|value| value.is_callable())?;
        let (keyed, rest) =
            (call.arguments.iter().find(|(key, _)| key.is_some_and(|key| key == WORDS.task_arguments)), given.cloned());
        let values: Vec<Value> = keyed.map_or_else(|| rest.collect(), |(_, list)| list.elements());
        values.iter().any(Value::is_telling).then(|| {
            let syntax = function.function().and_then(|id| self.syntax_of(id));
            let extra = syntax.map_or(0, |it| values.len().saturating_sub(it.parameters.len()));
            let arguments: Vec<Argument<'_>> = values.into_iter().skip(extra).map(|value| (None, value)).collect();
            match function.function() {
                Some(id) => self.call(id, &arguments, &Value::default(), Called::Later, call.at),
                None => self.call_value(function, &arguments, call.at),
            }
        })
    }
}
