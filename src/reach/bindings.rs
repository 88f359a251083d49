//! Which variable a name means in the languages that are not shells, and what assigning to it does.

use ecow::EcoString;

use super::branches::Store;
use super::code::{LISTED, is_own_object, own_field};
use super::value::{Referent, Taint, Value};
use super::{Called, Walk};
use crate::facts::calls::Role;
use crate::source::Span;
use crate::syntax::code::{Assignment, Binding, Chain, DEFAULT, Expression, Function, Step};

/// How many running functions are searched for one around the current one.
const NESTED_FUNCTIONS: usize = 32;

impl Walk<'_> {
    /// The scope that holds `name`, among the current function and those around it, and the value there.
    fn scope_of(&self, name: &str) -> Option<(usize, &Value)> {
        let current = self.scopes.len().checked_sub(1).filter(|at| self.scopes[*at].is_function());
        std::iter::successors(current, |at| self.scopes[*at].outer)
            .take(NESTED_FUNCTIONS)
            .find_map(|at| Some((at, self.scopes[at].variables.get(name)?)))
    }

    /// The value of a variable of the current function, or of one around it.
    pub(super) fn local(&self, name: &str) -> Option<&Value> {
        self.scope_of(name).map(|(_, value)| value)
    }

    /// The running function that the one at `span` is written in.
    pub(super) fn scope_around(&self, module: usize, span: &Span) -> Option<usize> {
        let encloses = |outer: &Span| outer.start <= span.start && span.end <= outer.end;
        let mut scopes = self.scopes.iter().enumerate().rev().take(NESTED_FUNCTIONS);
        scopes.find(|(_, scope)| scope.module == module && scope.span.as_ref().is_some_and(encloses)).map(|(at, _)| at)
    }

    pub(super) fn look_up_name(&self, name: &str) -> Option<&Value> {
        match self.scope_of(name) {
            Some((_, value)) => Some(value),
            None => self.modules.get(self.scopes.last()?.module)?.globals.get(name).inspect(|value| {
                if !matches!(value.referent, Referent::Function(_) | Referent::Module(_) | Referent::Symbol(_)) {
                    self.changes.note_read(name);
                }
            }),
        }
    }

    /// The library that a name once meant, if these steps would start a program or send with that and with nothing else.
    pub(super) fn hidden_library(&self, name: &str, steps: &[Step]) -> Option<Value> {
        let module = &self.modules[self.scopes.last()?.module];
        let library = module.hidden.get(name).filter(|_| self.local(name).is_none())?;
        let acts = |value: &Value| {
            let Referent::Symbol(symbol) = &value.referent else { return false };
            let members = steps.iter().map_while(Step::key).map(EcoString::as_str);
            let path = std::iter::once(symbol.as_str()).chain(members).collect::<Vec<_>>().join(".");
            self.frame
                .language
                .call_role(&path)
                .is_some_and(|role| matches!(role, Role::Run | Role::Spawn | Role::Become | Role::Http))
        };
        (acts(library) && !module.globals.get(name).is_some_and(acts)).then(|| library.clone())
    }

    /// Does what the definition of a function does besides.
    pub(super) fn introduce(&mut self, function: &Function, value: &Value, hides_nothing: bool) {
        // A method named `open` or `run` leaves the language's or a library's function of that name in view.
        let is_taken = || {
            self.frame.language.call_role(&function.name).is_some()
                || self
                    .look_up_name(&function.name)
                    .is_some_and(|it| matches!(it.referent, Referent::Symbol(_) | Referent::Module(_)))
        };
        if !(hides_nothing && is_taken()) {
            self.bind(&function.name, value.clone(), true);
        }
        // Python evaluates a default here, whether or not a call needs it.
        let is_eager = self.frame.language.grammar.indented && !self.frame.language.grammar.bare_calls;
        for parameter in function.parameters.iter().filter(|_| is_eager) {
            if matches!(&parameter.value, Expression::Chain(chain) if matches!(chain.steps.last(), Some(Step::Call(_))))
            {
                self.statement(&parameter.value);
            }
        }
    }

    /// What a pattern takes from `whole` by this name.
    fn part_named(&mut self, whole: &Value, name: &str) -> Value {
        if matches!(&whole.referent, Referent::Symbol(object) if is_own_object(object))
            && let Some(variable) = self.variable_of_field(EcoString::from(".") + name)
        {
            return self.name(&variable);
        }
        let part = self.member(whole, name);
        let is_method = |id: &usize| self.syntax_of(*id).is_some_and(|it| it.is_method);
        let is_unbound = part.says_nothing() && self.frame.language.call_role(name).is_some();
        self.function_named(name).filter(|id| is_unbound && is_method(id)).map_or(part, Value::of_function)
    }

    pub(super) fn bind(&mut self, name: &str, value: Value, declares: bool) {
        let Some(module) = self.scopes.last().map(|scope| scope.module).filter(|_| !name.is_empty()) else { return };
        let store = if declares && !name.starts_with('.') {
            self.own_store()
        } else {
            self.scope_of(name).map_or(Store::Module(module), |(at, _)| Store::Scope(at))
        };
        self.set(store, name, value);
    }

    pub(super) fn assignment(&mut self, Assignment { targets, value, mode }: &Assignment) -> Value {
        let value = self.expression(value);
        targets.iter().for_each(|target| self.set_field(target, &value));
        match mode {
            Binding::Inherit if value.function().is_none() => return Value::default(),
            Binding::Local => self.declare_in_block(targets),
            _ => {}
        }
        for (position, target) in targets.iter().enumerate() {
            // `a, b = [x, y]`, where one element may stand for many.
            let part = match value.entries() {
                _ if targets.len() < 2 || !matches!(value.referent, Referent::Items(_)) => None,
                [(_, each)] => Some(each),
                parts => parts.get(position).filter(|_| parts.len() == targets.len()).map(|(_, part)| part),
            };
            // What was put into the list later may be any of its elements.
            let is_loose =
                |taint: &&Taint| value.entries().iter().take(LISTED).all(|(_, it)| !it.taints.contains(taint));
            let part = part.map(|part| value.taints.iter().filter(is_loose).cloned().fold(part.clone(), Value::with));
            self.assign_to(target, part.unwrap_or_else(|| value.clone()), *mode);
        }
        value
    }

    pub(super) fn assign_to(&mut self, target: &Expression, value: Value, mode: Binding) {
        match target {
            Expression::Name(name) if mode == Binding::Append => {
                let both = [self.name(name), value];
                let are_lists = both.iter().all(|part| matches!(part.referent, Referent::Items(_)));
                let joined = if are_lists { Value::concatenated(&both) } else { Value::join(&both, "") };
                self.bind(name, joined, false);
            }
            Expression::Name(field) if field.starts_with('.') => self.set_own_field(field, value),
            Expression::Name(name) | Expression::Rest(name) => {
                // A function that the body of a class sets is a method.
                if let (Referent::Function(id), Binding::Update) = (&value.referent, mode) {
                    self.functions_by_name.entry(name.clone()).or_insert(*id);
                }
                self.bind(name, value, mode != Binding::Update)
            }
            // `{ a, b: c } = value`
            Expression::Items(items) => {
                let listed = value.elements();
                // `{ ...table }` looks like a list of one too, and is taken apart by name.
                let is_single = matches!(&listed[..], [only] if only.is_telling() && only.entries().is_empty());
                let is_list =
                    (listed.len() > 1 || is_single && value.element_count() == 1) && value.keys().next().is_none();
                let is_spread = is_list && items.last().is_some_and(|last| matches!(last.value, Expression::Rest(_)));
                for (position, item) in items.iter().enumerate() {
                    // `[a, b] = [x, y]` and `[a, ...b] = [x, y, z]`
                    if is_spread && position + 1 == items.len() {
                        self.assign_to(&item.value, Value::list(listed.iter().skip(position).cloned()), mode);
                        continue;
                    } else if is_list && (is_spread || listed.len() == items.len()) && position < listed.len() {
                        self.assign_to(&item.value, listed[position].clone(), Binding::Declare);
                        continue;
                    }
                    let own_name = match &item.value {
                        Expression::Name(name) => Some(name),
                        Expression::Assign(default) if let [Expression::Name(name)] = &*default.targets => Some(name),
                        _ => None,
                    };
                    let member = item
                        .key
                        .as_ref()
                        .or(own_name)
                        .filter(|key| mode != Binding::Each || value.field(key).is_some())
                        .map(|key| self.part_named(&value, key));
                    self.assign_to(&item.value, member.unwrap_or_else(|| value.clone()), Binding::Declare);
                }
            }
            Expression::Chain(chain) => {
                let Chain { head, steps, span } = &**chain;
                if steps.iter().any(|step| matches!(step, Step::Call(_))) {
                    self.statement(target);
                } else {
                    self.statement(head);
                    for step in steps {
                        if let Step::Index(keys) = step {
                            keys.iter().for_each(|key| self.statement(&key.value));
                        }
                    }
                }
                self.set_environment(chain, &value);
                if let Some(Step::Member(name)) = steps.last() {
                    self.call_setter(name, &value, span);
                }
                if let (Some(Step::Member(name)), Referent::Function(id)) = (steps.last(), &value.referent) {
                    self.functions_by_name.insert(name.clone(), *id);
                    // `socket.onmessage = …` is handed what the connection receives.
                    if let Expression::Name(owner) = head
                        && let Some(channel @ Value { referent: Referent::Channel { .. }, .. }) =
                            self.look_up_name(owner)
                    {
                        let (received, at) = (channel.clone(), self.frame.origin.part(span.clone()));
                        self.call(*id, &[(None, received)], &Value::default(), Called::Directly, &at);
                    }
                }
                match (own_field(head, steps), head) {
                    (Some(field), _) if steps.len() == 1 => self.set_own_field(&field, value),
                    (Some(field), _) => self.add_to(&field, &value),
                    (None, Expression::Name(name)) if name == "module" && steps.len() == 1 => {
                        self.bind(DEFAULT, value, false)
                    }
                    (None, Expression::Name(name))
                        if matches!(name.as_str(), "module" | "exports")
                            && let Some(Step::Member(export)) = steps.last() =>
                    {
                        // An export is kept as a variable, but does not replace one.
                        if self.look_up_name(export).is_none() {
                            self.bind(export, value, false)
                        }
                    }
                    (None, Expression::Name(name))
                        if let ([Step::Member(member)], Some(Referent::Module(id))) =
                            (&**steps, self.look_up_name(name).map(|it| &it.referent)) =>
                    {
                        self.set(Store::Module(*id), member, value)
                    }
                    (None, Expression::Name(name))
                        if let [Step::Member(field)] = &**steps
                            && let Some(client) = self.client_with_key(name, field, &value) =>
                    {
                        self.bind(name, client, false)
                    }
                    (None, Expression::Name(name)) => {
                        self.add_to(name, &value);
                        if let [step] = &**steps
                            && let Some(key) = step.key()
                        {
                            self.set_entry(name, key, value, mode);
                        }
                    }
                    _ => {}
                }
            }
            Expression::Assign(default) => {
                let value = Value::either(&[value, self.expression(&default.value)]);
                default.targets.iter().for_each(|target| self.assign_to(target, value.clone(), Binding::Declare));
            }
            // What stands before an attribute of JSX.
            _ => self.statement(target),
        }
    }

    /// `os.environ["NAME"] = value`
    fn set_environment(&mut self, Chain { head, steps, span }: &Chain, value: &Value) {
        let [owner @ .., last] = &**steps else { return };
        let Some(name) = last.key().filter(|_| value.is_telling()) else {
            return;
        };
        let Some(keys) = owner.iter().map(Step::key).collect::<Option<Vec<_>>>() else { return };
        let Expression::Name(head) = head else { return };
        let head = self.name(head);
        if *keys.into_iter().fold(head, |owner, key| self.member(&owner, key)).taints == [Taint::Environment] {
            self.set_for_programs(name, value, &self.frame.origin.part(span.clone()));
        }
    }

    /// The variable holds `part` from now on, somewhere in it.
    pub(super) fn add_to(&mut self, name: &str, part: &Value) {
        if let Some(whole) =
            self.look_up_name(name).filter(|whole| !matches!(whole.referent, Referent::Symbol(_) | Referent::Module(_)))
        {
            let whole = whole.clone().tainted_by([part]);
            self.change_in_place(name, whole, part);
        }
    }
}
