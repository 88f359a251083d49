//! Finds what a name, a member or a call refers to: a function of the target, or a library.

use ecow::EcoVec;

use super::call_site::{Argument, Call};
use super::code::{LISTED, OBJECT, is_own_object};
use super::files::{parent_of, rooted};
use super::objects::{of_shape, sets_apart, without_key};
use super::value::{Referent, Taint, Value};
use super::{Called, Walk};
use crate::facts::calls::Role;
use crate::facts::credentials::CREDENTIALS;
use crate::facts::hosts::Address;
use crate::facts::words::WORDS;
use crate::facts::{matches_any, places};
use crate::source::Origin;
use crate::syntax::code::DEFAULT;

/// The variable that holds what is piped to inline code.
pub(super) const INPUT: &str = "standard input";

impl Walk<'_> {
    /// The value of a name that the script does not define.
    pub(super) fn symbol(&mut self, name: &str) -> Value {
        match self.frame.language.call_role(name) {
            Some(Role::Environment) => Value::environment(),
            Some(Role::HomeFolder) => Value::text("~"),
            Some(Role::Separator) => Value::text("/"),
            Some(Role::Script) => rooted(&self.frame.script),
            Some(Role::ScriptFolder) => rooted(&self.frame.script).map_text(parent_of),
            Some(Role::Interpreter) => Value::text(self.frame.language.interpreter),
            Some(Role::Arguments) => self.program_arguments(),
            Some(Role::WebRequest) if self.file_says(&WORDS.handler_words, &self.frame.origin) => {
                self.web_request(Value::unknown(name))
            }
            _ if name.ends_with(".stdin") => Value::unknown(name).tainted_by(self.variables.get(INPUT)),
            _ => Value::unknown(name).being(Referent::Symbol(name[..name.floor_char_boundary(100)].into())),
        }
    }

    /// What a value does when it is called, if it stands for a library's function.
    pub(super) fn role_of(&self, value: &Value) -> Option<Role> {
        if let Referent::Symbol(name) = &value.referent { self.frame.language.call_role(name) } else { None }
    }

    pub(super) fn member(&mut self, value: &Value, name: &str) -> Value {
        let method = || self.function_named(name).map(Value::of_function);
        match (&value.referent, self.frame.language.method_role(name)) {
            (Referent::Module(id), _) => {
                let globals = &self.modules[*id].globals;
                self.spend(globals.get(DEFAULT).map_or(0, Value::element_count) / 4);
                let exported = globals.get(name).or_else(|| globals.get(DEFAULT)?.field(name));
                exported.cloned().or_else(method).unwrap_or_else(|| value.clone())
            }
            (Referent::Service(_), None | Some(Role::PublicPart | Role::Host)) => {
                self.pick(value, &Value::text(name)).being(value.referent.clone())
            }
            (Referent::Child(_), _) if name == WORDS.input_stream => value.clone(),
            (Referent::Symbol(_), _) if name == DEFAULT => value.clone(),
            _ if let Some(constant) = self.constant_of(value, name) => constant,
            (Referent::Symbol(folders), _)
                if let Some(folder) = places::special(name)
                    && self.frame.language.call_role(folders) == Some(Role::SpecialFolder) =>
            {
                Value::text(folder)
            }
            // `Class::method`
            (Referent::Symbol(class), None)
                if self.frame.language.grammar.types.is_some()
                    && class.starts_with(char::is_uppercase)
                    && let Some(method) = method() =>
            {
                method
            }
            (Referent::Symbol(symbol), _) => self.symbol(&[symbol, ".", name].concat()),
            _ if value.field(name).is_some() => self.pick(value, &Value::text(name)),
            (Referent::Object(_), Some(Role::Serialize)) => value.clone(),
            (
                Referent::Object(_),
                None | Some(Role::PublicPart | Role::EntryPath | Role::BaseAddressField | Role::Host | Role::EntryName),
            ) => Value::unknown((&value.text, name)),
            (_, Some(Role::Parent)) => value.map_text(parent_of),
            (_, Some(Role::Host)) if value.text.starts_with("http") && value.text.contains("://") => {
                let host = value.map_text(|url| Address::parse(url).host);
                // What the rest of the address holds is not in a host that is spelled out.
                if host.is_known() && !value.taints.contains(&Taint::Decoded) {
                    Value { taints: EcoVec::new(), ..host }
                } else {
                    host
                }
            }
            (_, Some(Role::Same)) => value.clone(),
            (_, Some(Role::EntryName)) if value.text.starts_with("/tmp/") || value.text == "*" => value.clone(),
            (_, Some(Role::EntryPath)) if value.text.starts_with("~/") => value.clone(),
            (_, Some(Role::HomeFolder)) => Value::text("~"),
            (_, Some(Role::Measure | Role::Exists)) => Value::unknown(name),
            (_, Some(Role::PublicPart)) => {
                let taints = value.taints.iter().filter(
                    |taint| !matches!(taint, Taint::Variable(name) if matches_any(&CREDENTIALS.signing_keys, name)),
                );
                self.pick(&Value { taints: taints.cloned().collect(), ..value.clone() }, &Value::text(name))
            }
            _ if name == "parents" => value.clone().being(Referent::Symbol(".parents".into())),
            _ => self.pick(value, &Value::text(name)),
        }
    }

    pub(super) fn call_value(&mut self, callee: &Value, arguments: &[Argument<'_>], at: &Origin) -> Value {
        let name = if let Referent::Symbol(symbol) = &callee.referent { symbol } else { "" };
        let call = Call { name, receiver: None, variable: None, arguments, at };
        match &callee.referent {
            Referent::Function(id) => self.call(*id, arguments, &Value::default(), Called::Directly, at),
            Referent::Symbol(symbol) => match (self.frame.language.call_role(symbol), self.function_named(symbol)) {
                (None, Some(id)) => self.call(id, arguments, &Value::default(), Called::Directly, at),
                (role, _) => self.library_call(role, &call),
            },
            // The default export, which is most often the module's only function.
            Referent::Module(id) => {
                let globals = &self.modules[*id].globals;
                match globals
                    .get(DEFAULT)
                    .and_then(Value::function)
                    .or(globals.values().filter_map(Value::function).max())
                {
                    Some(id) => self.call(id, arguments, &Value::default(), Called::Directly, at),
                    None => call.opaque(),
                }
            }
            Referent::Choices(choices) if choices[0].function().is_some() => {
                let results: Vec<Value> = choices.iter().map(|choice| self.call_value(choice, arguments, at)).collect();
                Value::either(&results)
            }
            Referent::Object(_) if let Some(id) = self.function_named(WORDS.call_method) => {
                self.call_on(callee, id, arguments, at)
            }
            Referent::Bound(bound) if let [(_, function), earlier @ ..] = &**bound => {
                let earlier = earlier.iter().map(|(key, value)| (key.as_deref(), value.clone()));
                let all: Vec<Argument<'_>> = earlier.chain(arguments.iter().cloned()).collect();
                self.spend(all.len());
                self.step(|walk| walk.call_value(function, &all, at))
            }
            Referent::Shape(names) => of_shape(names, arguments),
            Referent::Settler(maker) => self.settle(*maker, arguments),
            // `(0, eval)(text)`
            Referent::Items(items) if let Some((_, last)) = items.last() => self.call_value(last, arguments, at),
            Referent::Channel { .. } => {
                self.library_call(Some(Role::Transmit), &Call { receiver: Some(callee), ..call })
            }
            _ => self.library_call(None, &Call { receiver: Some(callee), ..call }),
        }
    }

    pub(super) fn is_command_tag(&self, tag: &Value) -> bool {
        matches!(self.role_of(tag), Some(Role::Run | Role::Spawn))
    }

    /// A tag that starts programs is often handed to a script, so its name decides. Any other gives its text back.
    pub(super) fn call_tag(&mut self, tag: &Value, name: &str, arguments: &[Argument<'_>], at: &Origin) -> Value {
        if matches!(self.frame.language.call_role(name).or(self.role_of(tag)), Some(Role::Run | Role::Spawn)) {
            return self.library_call(Some(Role::Run), &Call { name, receiver: None, variable: None, arguments, at });
        }
        arguments.first().map(|(_, text)| text.clone()).unwrap_or_default()
    }

    /// JavaScript's `bind`, `call` and `apply` on a function. Their first argument is its `this`.
    fn call_indirectly(
        &mut self,
        callee: &Value,
        method: &str,
        arguments: &[Argument<'_>],
        at: &Origin,
    ) -> Option<Value> {
        let is_function = || match &callee.referent {
            Referent::Symbol(symbol) => self.frame.language.call_role(symbol).is_some(),
            Referent::Function(_) => self.function_named(method).is_none(),
            _ => false,
        };
        if !(matches!(method, "bind" | "call" | "apply") && self.frame.language.has_prototypes && is_function()) {
            return None;
        }
        let given = arguments.iter().skip(1).map(|(_, value)| value);
        let given: Vec<Argument<'_>> = match method {
            "apply" => given.flat_map(Value::elements).map(|value| (None, value)).collect(),
            _ => given.map(|value| (None, value.clone())).collect(),
        };
        Some(if method == "bind" { self.bound(callee, &given, at) } else { self.call_value(callee, &given, at) })
    }

    /// `function` with some of its arguments. A library may be what calls it, so it is tried with those alone too.
    pub(super) fn bound(&mut self, function: &Value, arguments: &[Argument<'_>], at: &Origin) -> Value {
        if arguments.is_empty() {
            return function.clone();
        }
        self.call_value(function, arguments, at);
        let given = arguments.iter().take(LISTED).map(|(key, value)| (key.map(Into::into), value.clone()));
        let parts: Vec<_> = std::iter::once((None, function.clone())).chain(given).collect();
        Value::unknown(at.span.end).tainted_by(parts.iter().map(|(_, part)| part)).holding(parts, Referent::Bound)
    }

    pub(super) fn call_on(&mut self, object: &Value, method: usize, arguments: &[Argument<'_>], at: &Origin) -> Value {
        let method = self.method_of(object, method);
        let is_wanted = object.entries().iter().any(|(key, field)| key.is_some() && sets_apart(field))
            || object.keys().next().is_some() && self.syntax_of(method).is_some_and(|it| !it.receiver.is_empty());
        let with_object = is_wanted.then(|| [arguments, &[(Some(OBJECT), object.clone())]].concat());
        let result =
            self.call(method, with_object.as_deref().unwrap_or(arguments), &Value::default(), Called::Directly, at);
        // A client that holds a key does not hand that out with each result.
        if matches!(object.referent, Referent::Object(_)) { result } else { result.tainted_by([object]) }
    }

    pub(super) fn call_method(
        &mut self,
        receiver: &Value,
        variable: Option<&str>,
        name: &str,
        arguments: &[Argument<'_>],
        at: &Origin,
    ) -> Value {
        if let Some(result) = self.call_indirectly(receiver, name, arguments, at) {
            return result;
        }
        let role = self.frame.language.method_role(name);
        let is_own = matches!(&receiver.referent, Referent::Symbol(object) if is_own_object(object));
        // A regular expression has no text.
        let is_pattern = receiver.text.is_empty()
            && matches!(receiver.referent, Referent::Nothing)
            && WORDS.pattern_methods.contains(&name);
        // A function often has the name of the library's method that it wraps.
        let is_wrapper = |id: usize| role.is_some() && !is_own && self.functions[id].results.is_running;
        let defined = self.function_named(name).filter(|id| !is_pattern && !is_wrapper(*id));
        let call = Call { name, receiver: Some(receiver), variable, arguments, at };
        match (&receiver.referent, defined) {
            (_, Some(id)) if is_own => self.call_own(id, arguments, at),
            (Referent::Symbol(symbol), Some(id)) if symbol == WORDS.base_object => {
                self.call_inherited(id, arguments, at)
            }
            (Referent::Symbol(symbol), _) if !symbol.starts_with('.') => {
                match (self.frame.language.call_role(&[symbol, ".", name].concat()), defined) {
                    // A class of the script itself, or a variable that was only declared.
                    (role, Some(id))
                        if role.is_none_or(|role| role != Role::Transmit && role.has_common_name())
                            && (symbol.starts_with(char::is_uppercase)
                                || self.frame.language.grammar.types.is_some()) =>
                    {
                        self.call(id, arguments, &Value::default(), Called::Directly, at)
                    }
                    (role, _) => self.library_call(role, &Call { receiver: None, ..call }),
                }
            }
            (Referent::Service(address), None) if role.is_none_or(Role::is_for_any_client) && !call.has_url() => {
                self.use_service(address, &call)
            }
            (Referent::Child(line), _) if let Some(output) = self.feed(line, &call) => output,
            (Referent::Archive(file), _) => self.add_to_archive(file, &call),
            (Referent::Object(_), Some(id)) => self.call_on(receiver, id, arguments, at),
            (Referent::Object(_), None) if let Some(client) = without_key(receiver).filter(|_| role.is_none()) => {
                self.library_call(None, &Call { receiver: Some(&client), ..call })
            }
            (Referent::Function(_) | Referent::Shape(_), None) if name == "new" => {
                self.call_value(receiver, arguments, at)
            }
            (Referent::Module(_), _) => {
                let member = self.member(receiver, name);
                if matches!(member.referent, Referent::Module(_)) {
                    call.opaque()
                } else {
                    self.call_value(&member, arguments, at)
                }
            }
            (Referent::Channel { .. }, _)
                if matches!(role, Some(Role::Pick | Role::Write | Role::Open | Role::Transmit))
                    || WORDS.request_methods.contains(&name) && call.has_url() =>
            {
                self.library_call(Some(Role::Transmit), &call)
            }
            (Referent::Nothing | Referent::Function(_) | Referent::Items(_), Some(id))
                if role.is_none_or(Role::has_common_name) =>
            {
                self.call_on(receiver, id, arguments, at)
            }
            _ => self.library_call(role, &call),
        }
    }
}
