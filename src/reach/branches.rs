//! What a variable holds after code that may not run: its new value, or the one from before.

use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::Walk;
use super::value::{Referent, Taint, Value};
use crate::limits;

/// Where a variable is kept.
#[derive(Clone, Copy)]
pub(super) enum Store {
    Shell,
    Scope(usize),
    Module(usize),
}

/// The values that were overwritten in the branches that are open.
#[derive(Default)]
pub(super) struct Overwritten {
    open_branches: usize,
    values: Vec<(Store, EcoString, Value)>,
    /// What a variable held after its last branch, and the part of that which branches had assigned.
    merged: FxHashMap<EcoString, (Value, Value)>,
    /// The values that the local variables of shell functions hide.
    pub locals: Vec<(EcoString, Value)>,
}

impl Overwritten {
    pub(super) fn is_in_branch(&self) -> bool {
        self.open_branches > 0
    }
}

fn matters(value: &Value) -> bool {
    value.is_telling() || value.text.len() < limits::PATH_BYTES && value.text.contains('/')
}

fn is_same(one: &Value, other: &Value) -> bool {
    one.variants().iter().map(|it| &it.text).eq(other.variants().iter().map(|it| &it.text))
}

impl Walk<'_> {
    pub(super) fn store(&mut self, store: Store) -> Option<&mut FxHashMap<EcoString, Value>> {
        match store {
            Store::Shell => Some(&mut self.variables),
            Store::Scope(at) => self.scopes.get_mut(at).map(|scope| &mut scope.variables),
            Store::Module(at) => self.modules.get_mut(at).map(|module| &mut module.globals),
        }
    }

    /// Evaluates a branch. Inside it an assignment is certain, and after it the earlier value is possible again.
    pub(super) fn in_branch(&mut self, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let first = self.overwritten.values.len();
        self.overwritten.open_branches += 1;
        let value = evaluate(self);
        self.overwritten.open_branches -= 1;
        for (store, name, earlier) in self.overwritten.values.split_off(first) {
            self.bring_back(store, name, earlier);
        }
        value
    }

    fn bring_back(&mut self, store: Store, name: EcoString, earlier: Value) {
        self.spend(earlier.variants().len().pow(2) * (1 + earlier.text.len() / 256) / 4);
        // If two branches in turn assign, neither is taken to leave the variable alone.
        let before = self.overwritten.merged.remove(&name).filter(|(whole, _)| is_same(whole, &earlier));
        let Some(now) = self.store(store).and_then(|variables| variables.get_mut(&name)) else { return };
        let later = std::mem::take(now);
        let (earlier, is_exhaustive) = before.map_or((earlier, false), |(_, assigned)| (assigned, true));
        *now = match (matters(&earlier), matters(&later)) {
            (false, _) => later.clone(),
            (true, true) => Value::either(&[later.clone(), earlier]),
            (true, false) => Value::either(&[earlier, later.clone()]),
        };
        let merged = (now.clone(), if is_exhaustive { now.clone() } else { later });
        self.overwritten.merged.insert(name, merged);
    }

    pub(super) fn declare_local(&mut self, name: &str) {
        self.overwritten.locals.extend(self.variables.remove_entry(name));
    }

    pub(super) fn end_locals(&mut self, first: usize) {
        self.variables.extend(self.overwritten.locals.drain(first..).rev());
    }

    /// Evaluates what cannot change the shell's variables. With `keeps_new`, its own stay for its functions to use.
    pub(super) fn in_child(&mut self, keeps_new: bool, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        self.spend(self.variables.len());
        let (variables, first) = (self.variables.clone(), self.overwritten.values.len());
        let value = evaluate(self);
        if keeps_new {
            self.variables.extend(variables)
        } else {
            self.variables = variables
        }
        self.overwritten.values.truncate(first);
        value
    }

    /// Not every condition is seen as a branch, so a value that says little never displaces one that says more.
    pub(super) fn set(&mut self, store: Store, name: &str, value: Value) {
        let is_in_branch = self.overwritten.is_in_branch();
        if let Some(grave) = value.taints.iter().find(|taint| !taint.is_plain() && !matches!(taint, Taint::Variable(_)))
        {
            // The shell needs no declaration.
            let earlier = self.store(store).and_then(|variables| variables.get(name));
            let is_gain = earlier.map_or(matches!(store, Store::Shell), |earlier| !earlier.taints.contains(grave));
            self.changes.gains += usize::from(is_gain);
        }
        match store {
            Store::Shell => self.changes.note_write(name, self.variables.get(name), &value),
            Store::Module(at) => {
                let module = &mut self.modules[at];
                let earlier = module.globals.get(name);
                self.changes.note_write(name, earlier, &value);
                if let Some(library @ Value { referent: Referent::Symbol(_), .. }) = earlier
                    && (is_in_branch || value.function().is_none())
                {
                    module.hidden.entry(name.into()).or_insert_with(|| library.clone());
                }
            }
            Store::Scope(_) => {}
        }
        // Later branches must not take it for the value from before them all.
        let is_noted = is_in_branch && matters(&value);
        let Some(variables) = self.store(store) else { return };
        let variable = match variables.get_mut(name) {
            Some(variable) => variable,
            None if is_noted => variables.entry(name.into()).or_default(),
            None => return drop(variables.insert(name.into(), value)),
        };
        let is_address = |value: &Value| value.text.starts_with("http");
        if value.says_nothing() || is_address(variable) && is_address(&value) {
            *variable = Value::either(&[value, std::mem::take(variable)]);
            return;
        }
        let value = if value.text.len() < 12 && value.is_known() { value.tainted_by([&*variable]) } else { value };
        let earlier = std::mem::replace(variable, value);
        // A value that is only added to is not lost.
        let is_kept = matters(&earlier) && variable.text.starts_with(&*earlier.text);
        if !is_kept && (is_noted || is_in_branch && matters(&earlier)) {
            self.overwritten.values.push((store, name.into(), earlier));
        }
    }
}
