//! What else the first word of a command may start: it may be an alias, a copy of a program, or one of several.

use super::value::{Referent, Value};
use super::{Called, Walk};
use crate::facts::{commands, languages};
use crate::source::Origin;

/// How many further programs are tried for a word that may be any of several.
const PROGRAMS: usize = 3;
/// Its line is parsed anew for each use.
const STEPS_PER_ALIAS: usize = 32;

impl Walk<'_> {
    /// `name=line`
    pub(super) fn define_alias(&mut self, definition: &Value, at: &Origin) {
        if let Some((name, line)) = definition.text.split_once('=') {
            self.aside(Called::Perhaps, |walk| walk.try_command(line, languages::shell(), at.opaque()));
            self.aliases.insert(name.into(), Value::text(line).tainted_by([definition]));
        }
    }

    /// The command lines that `words` may stand for, besides themselves.
    pub(super) fn other_programs(&self, words: &[Value]) -> Vec<Vec<Value>> {
        let Some((program, arguments)) = words.split_first() else { return Vec::new() };
        let is_installed = |name: &str| commands::is_known(name) && self.find_files(name).is_empty();
        let alias = self.aliases.get(&program.text).filter(|_| self.can_afford_repeats()).map(|line| {
            let shell = Value::text(languages::shell().name);
            vec![shell.clone(), Value::text("-c"), Value::join(&[line.clone(), Value::text("\"$@\"")], " "), shell]
        });
        let original = match self.written_at(&program.text).map(|copy| &copy.referent) {
            Some(Referent::Content(original)) if is_installed(original) && self.written_at(original).is_none() => {
                Some(vec![Value::text(original)])
            }
            _ => None,
        };
        let choices = program.variants().iter().filter(|it| it.text != program.text && is_installed(&it.text));
        let choices = choices.take(if self.can_afford_repeats() { PROGRAMS } else { 0 }).map(|it| vec![it.clone()]);
        alias.into_iter().chain(original).chain(choices).map(|start| [&start, arguments].concat()).collect()
    }

    /// Runs one of those lines. An alias does not apply within itself.
    pub(super) fn invoke_as(&mut self, program: &Value, line: &[Value], input: &Value, at: &Origin) -> Value {
        let alias = self.aliases.remove_entry(&program.text);
        self.spend(if alias.is_some() { STEPS_PER_ALIAS } else { 0 });
        let output = self.step(|walk| walk.invoke(line, input, at));
        self.aliases.extend(alias);
        output
    }
}
