//! The objects of a script's own classes: their fields, and which method a name means.

use ecow::EcoString;

use super::call_site::Argument;
use super::code::{OBJECT, is_own_object};
use super::value::{Referent, Taint, Value};
use super::{Called, Walk};
use crate::facts::words::WORDS;
use crate::facts::{credentials, is_hole};
use crate::source::{Origin, Span};
use crate::syntax::code::{ALL_FIELDS, Function};

/// How many fields an object remembers.
pub(super) const FIELDS: usize = 32;
/// The field that says which class an object is of.
const CONSTRUCTOR: &str = "constructor of the object";
/// The field that marks a client which was given a key.
const KEY: &str = "key of the client";

/// Such a client as its methods see it: they do not hand the key out with each result.
pub(super) fn without_key(client: &Value) -> Option<Value> {
    let key = client.field(KEY)?;
    let taints = client.taints.iter().filter(|taint| !key.taints.contains(taint)).cloned().collect();
    Some(Value { taints, ..client.clone() })
}

pub(super) fn object(fields: Vec<(Option<EcoString>, Value)>) -> Value {
    let telling = fields.iter().filter(|(_, value)| value.is_telling());
    let whole = Value::unknown(telling.map(|(_, value)| &value.text).collect::<Vec<_>>());
    whole.tainted_by(fields.iter().map(|(_, value)| value)).holding(fields, Referent::Object)
}

/// The class that `namedtuple("Name", "a b")` or `Struct.new(:a, :b)` makes.
pub(super) fn shape(names: &[Value]) -> Value {
    let name =
        |value: &Value| if let Referent::Symbol(name) = &value.referent { name.clone() } else { value.text.clone() };
    let texts: Vec<EcoString> = names.iter().flat_map(Value::elements).take(FIELDS).map(|it| name(&it)).collect();
    let words = texts
        .iter()
        .flat_map(|text| text.split([' ', ',']).take(2 * FIELDS))
        .filter(|word| word.starts_with(char::is_lowercase));
    Value::unknown(texts.len()).being(Referent::Shape(words.take(FIELDS).map(EcoString::from).collect()))
}

pub(super) fn of_shape(names: &[EcoString], arguments: &[Argument<'_>]) -> Value {
    let field = |(name, (key, value)): (&EcoString, &Argument<'_>)| (Some(key.unwrap_or(name).into()), value.clone());
    object(names.iter().zip(arguments).map(field).collect())
}

pub(super) fn made_by(object: Value, constructor: usize) -> Value {
    let own = (Some(CONSTRUCTOR.into()), Value::default().being(Referent::Function(constructor)));
    let fields = object.entries().iter().cloned().chain([own]).collect();
    object.holding(fields, Referent::Object)
}

/// Whether a field makes a difference to what the methods of its object do.
pub(super) fn sets_apart(field: &Value) -> bool {
    field.is_telling() || field.taints.iter().any(|taint| matches!(taint, Taint::Variable(_)))
}

/// The constructor that stands for a class, or for the class of an object.
fn class_of(value: &Value) -> Option<usize> {
    value.field(CONSTRUCTOR).unwrap_or(value).function()
}

impl Walk<'_> {
    /// The method of the object's own class, where `last` is the last of several with its name.
    pub(super) fn method_of(&self, object: &Value, last: usize) -> usize {
        let class = class_of(object).and_then(|id| self.syntax_of(id)).map(|constructor| &constructor.name);
        let owner = |id: usize| self.syntax_of(id).map(|method| &method.class);
        // A subclass may have put its own in place of the one that it inherits.
        let is_settled = owner(last).is_none_or(|owner| owner.is_empty() || Some(owner) == class);
        self.rivals_of(last).take_while(|_| !is_settled).find(|rival| owner(*rival) == class).unwrap_or(last)
    }

    /// The script's own methods that a name may mean which is looked up at run time, and may be known only in part.
    pub(super) fn methods_named(&self, object: &Value, name: &Value) -> Option<Value> {
        let is_own = match &object.referent {
            Referent::Symbol(object) => is_own_object(object),
            other => matches!(other, Referent::Object(_) | Referent::Function(_)) && object.field(&name.text).is_none(),
        };
        let start = name.text.split(is_hole).next().filter(|start| is_own && start.len() > 1)?;
        let mut ids: Vec<usize> = if name.is_known() {
            self.function_named(start).into_iter().collect()
        } else {
            self.spend(self.functions_by_name.len());
            let names = self.functions_by_name.keys().filter(|other| other.starts_with(start));
            names.filter_map(|other| self.function_named(other)).collect()
        };
        ids.sort_unstable();
        self.spend(ids.len().min(FIELDS).pow(2));
        let methods: Vec<Value> = ids.into_iter().take(FIELDS).map(Value::of_function).collect();
        (!methods.is_empty()).then(|| Value::either(&methods))
    }

    /// `field` has a dot before its name. Methods find it among the variables of their module.
    pub(super) fn set_own_field(&mut self, field: &str, value: Value) {
        if field == ALL_FIELDS {
            let fields = value.entries().iter().take(FIELDS).filter_map(|(name, value)| Some((name.as_ref()?, value)));
            for (name, value) in fields.filter(|(name, _)| !name.is_empty() && *name != CONSTRUCTOR) {
                self.set_own_field(&[".", name].concat(), value.clone());
            }
            return;
        }
        self.add_to_object(field, &value);
        self.bind(field, value, false);
    }

    /// The variable that holds a field of the current object. One that the body of its class sets has its bare name.
    pub(super) fn variable_of_field(&self, field: EcoString) -> Option<EcoString> {
        let is_data = |value: &Value| {
            !matches!(value.referent, Referent::Function(_) | Referent::Symbol(_) | Referent::Module(_))
        };
        match self.look_up_name(&field) {
            Some(_) => Some(field),
            None => self.look_up_name(&field[1..]).is_some_and(is_data).then(|| field[1..].into()),
        }
    }

    /// Many classes have a field for each parameter without saying so. It must not pass for another class's.
    pub(super) fn set_implied_field(&mut self, constructor: &Function, name: &str, value: &Value) {
        let field = [".", name].concat();
        self.add_to_object(&field, value);
        if constructor.body.is_empty() && self.look_up_name(&field).is_none() {
            self.bind(&field, value.clone(), false);
        }
    }

    fn add_to_object(&mut self, field: &str, value: &Value) {
        if let Some(fields) = self.scopes.last_mut().and_then(|scope| scope.fields.as_mut()) {
            fields.retain(|(name, _)| name.as_deref() != Some(&field[1..]));
            fields.extend((fields.len() < FIELDS).then(|| (Some(field[1..].into()), value.clone())));
        }
    }

    /// Gives a method the fields of its object, where those of a later one would stand in for them.
    pub(super) fn take_object(&mut self, name: &str, object: &Value) {
        self.bind(name, object.clone(), true);
        if let Some(class) = object.field(CONSTRUCTOR).and_then(Value::function) {
            self.bind(OBJECT, made_by(Value::default(), class), true);
        }
        // Its methods may have changed them since.
        if object.keys().all(|key| key == CONSTRUCTOR) || !self.turn_to(object) {
            return;
        }
        for (key, value) in object.entries().iter().take(FIELDS).filter(|(_, it)| sets_apart(it) || it.is_known()) {
            key.iter().for_each(|key| self.bind(&[".", key].concat(), value.clone(), false));
        }
    }

    /// Notes whose fields are among the variables from now on, and says whether they were another object's.
    fn turn_to(&mut self, object: &Value) -> bool {
        let identity = Value::signature(std::slice::from_ref(object)) ^ class_of(object).unwrap_or(0) as u64;
        std::mem::replace(&mut self.current_object, identity) != identity
    }

    /// `super.method(…)`, which from a method of that name means an earlier one.
    pub(super) fn call_inherited(&mut self, last: usize, arguments: &[Argument<'_>], at: &Origin) -> Value {
        let earlier =
            std::iter::once(last).chain(self.rivals_of(last)).find(|id| !self.functions[*id].results.is_running);
        self.call(earlier.unwrap_or(last), arguments, &Value::default(), Called::Directly, at)
    }

    /// `self.method(…)`, where `last` is the last method of that name. Only the object's class is handed on, since its
    /// fields may have changed.
    pub(super) fn call_own(&mut self, last: usize, arguments: &[Argument<'_>], at: &Origin) -> Value {
        match self.local(OBJECT).cloned() {
            Some(class) => {
                let (method, arguments) =
                    (self.method_of(&class, last), [arguments, &[(Some(OBJECT), class)]].concat());
                self.call(method, &arguments, &Value::default(), Called::Directly, at)
            }
            None => self.call(last, arguments, &Value::default(), Called::Directly, at),
        }
    }

    /// `client.api_key = key` on something that is not known, in a language whose tables have no attributes.
    pub(super) fn client_with_key(&self, variable: &str, field: &EcoString, key: &Value) -> Option<Value> {
        let client = self.look_up_name(variable).filter(|_| self.frame.language.grammar.indented)?;
        let is_unknown = matches!(client.referent, Referent::Nothing) && client.taints.iter().all(Taint::is_plain);
        let fields = || [field.clone(), KEY.into()].map(|name| (Some(name), key.clone())).into();
        (is_unknown && credentials::is_secret(&credentials::as_variable(field)))
            .then(|| client.clone().tainted_by([key]).holding(fields(), Referent::Object))
    }

    /// Where any method may be a property, only objects have them.
    pub(super) fn may_have_properties(&self, value: &Value) -> bool {
        match value.referent {
            Referent::Object(_) => true,
            Referent::Symbol(_) => false,
            _ => !self.frame.language.grammar.indented,
        }
    }

    /// A property is a method that is read without being called.
    pub(super) fn property(&mut self, object: &Value, name: &str, span: &Span) -> Option<Value> {
        let getter = self.accessors(name).0?;
        Some(self.call_on(object, getter, &[], &self.frame.origin.part(span.clone())))
    }

    pub(super) fn call_setter(&mut self, name: &str, value: &Value, span: &Span) {
        if let (_, Some(setter)) = self.accessors(name) {
            let at = self.frame.origin.part(span.clone());
            self.call(setter, &[(None, value.clone())], &Value::default(), Called::Directly, &at);
        }
    }

    /// The getter and the setter of a property.
    fn accessors(&self, name: &str) -> (Option<usize>, Option<usize>) {
        let Some(last) = self.function_named(name) else { return (None, None) };
        let is = |id: &usize, test: fn(&Function) -> bool| self.syntax_of(*id).is_some_and(test);
        let class = |id: usize| self.syntax_of(id).map(|it| &it.class);
        let earlier = self.rivals_of(last).next().filter(|id| class(*id) == class(last));
        if is(&last, |it| it.is_property) {
            return (Some(last), earlier.filter(|id| is(id, |it| it.is_setter)));
        }
        // Python marks a setter with a decorator, which is not read. It follows its getter.
        let getter = earlier.filter(|id| is(id, |it| it.is_property && it.is_method));
        let is_setter = is(&last, |it| it.is_setter) || getter.is_some() && is(&last, |it| it.parameters.len() == 1);
        (getter.filter(|_| is_setter), is_setter.then_some(last))
    }

    /// A constructor that the class does not write out calls a method of a fixed name, if the class has one.
    pub(super) fn finish_object(&mut self, object: &Value, constructor: &Function, at: &Origin) {
        let own = self.function_named(WORDS.finishing_method).map(|last| self.method_of(object, last));
        let is_own = |it: &Function| it.class.is_empty() || it.class == constructor.name;
        if let Some(id) = own.filter(|id| constructor.body.is_empty() && self.syntax_of(*id).is_some_and(is_own)) {
            self.call_on(object, id, &[], at);
        }
    }

    /// What the body of a class or an enum sets is kept under its bare name.
    pub(super) fn constant_of(&self, class: &Value, name: &str) -> Option<Value> {
        let constant = match (&class.referent, class_of(class)) {
            (Referent::Symbol(symbol), _) if symbol.starts_with(char::is_uppercase) && !symbol.contains('.') => {
                self.look_up_name(name)
            }
            (_, Some(id)) if class.field(name).is_none() => {
                let globals = &self.modules[self.module_of(id)?].globals;
                globals.get(&*[".", name].concat()).or_else(|| globals.get(name))
            }
            _ => None,
        };
        let is_named_so = name.starts_with(char::is_uppercase);
        constant.filter(|value| sets_apart(value) || is_named_so && value.is_known()).cloned()
    }
}
