//! Variables that end with their block, as those of `const`, `let` and a comprehension do.
//!
//! They are kept among the variables of their function or module. So a function that is called from the block, and
//! means an outer variable of the same name, may get either.

use ecow::EcoString;

use super::Walk;
use super::branches::Store;
use super::value::Value;
use crate::syntax::code::Expression;

#[derive(Default)]
pub(super) struct Blocks {
    open: usize,
    /// What the open blocks have declared, each name with the value that it had before.
    declared: Vec<(EcoString, Option<Value>)>,
    /// How many functions have been written in the scope so far.
    pub functions: usize,
}

fn add_names<'e>(target: &'e Expression, names: &mut Vec<&'e EcoString>) {
    match target {
        Expression::Name(name) | Expression::Rest(name) => names.push(name),
        Expression::Items(parts) => parts.iter().for_each(|part| add_names(&part.value, names)),
        Expression::Assign(default) => default.targets.iter().for_each(|target| add_names(target, names)),
        _ => {}
    }
}

fn names_in(targets: &[Expression]) -> Vec<&EcoString> {
    let mut names = Vec::new();
    targets.iter().for_each(|target| add_names(target, &mut names));
    names
}

impl Walk<'_> {
    /// Where the code that is running declares its variables.
    pub(super) fn own_store(&self) -> Store {
        match self.scopes.last() {
            Some(scope) if scope.is_function() => Store::Scope(self.scopes.len() - 1),
            scope => scope.map_or(Store::Shell, |scope| Store::Module(scope.module)),
        }
    }

    pub(super) fn in_block(&mut self, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let Some(blocks) = self.scopes.last_mut().map(|scope| &mut scope.blocks) else { return evaluate(self) };
        let (first, functions) = (blocks.declared.len(), blocks.functions);
        blocks.open += 1;
        let value = evaluate(self);
        let Some(blocks) = self.scopes.last_mut().map(|scope| &mut scope.blocks) else { return value };
        blocks.open -= 1;
        if blocks.declared.len() > first {
            // A function may be called after its block has ended, and still see the variables.
            let (declared, are_needed) = (blocks.declared.split_off(first), blocks.functions > functions);
            declared.into_iter().rev().for_each(|(name, outer)| self.end_variable(name, outer, are_needed));
        }
        value
    }

    /// Notes that what is about to be assigned to `targets` holds only in the current block.
    pub(super) fn declare_in_block(&mut self, targets: &[Expression]) {
        if self.scopes.last().is_none_or(|scope| scope.blocks.open == 0) {
            return;
        }
        for name in names_in(targets) {
            let outer = self.store(self.own_store()).and_then(|variables| variables.get(name).cloned());
            if let Some(scope) = self.scopes.last_mut() {
                scope.blocks.declared.push((name.clone(), outer));
            }
        }
    }

    /// Evaluates a loop whose variables are those of the code around it. No earlier value gets into its body.
    pub(super) fn with_reused(&mut self, targets: &[Expression], evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let taken = |name| self.store(self.own_store())?.remove_entry::<EcoString>(name);
        let earlier: Vec<_> = names_in(targets).into_iter().filter_map(taken).collect();
        let value = evaluate(self);
        earlier.into_iter().for_each(|(name, value)| self.end_variable(name, Some(value), true));
        value
    }

    fn end_variable(&mut self, name: EcoString, outer: Option<Value>, is_needed: bool) {
        let Some(variables) = self.store(self.own_store()) else { return };
        match (outer, variables.get(&name).filter(|_| is_needed)) {
            (None, Some(_)) => None,
            (None, None) => variables.remove(&name),
            (Some(outer), None) => variables.insert(name, outer),
            (Some(outer), Some(inner)) => {
                let mut both = [inner.clone(), outer];
                // Where only one choice is looked at, it is the first.
                both.sort_by_key(|value| !value.is_telling());
                variables.insert(name, Value::either(&both))
            }
        };
    }
}
