//! The shell's `for` and `case`, and the lines that `read` takes.

use super::code::LISTED;
use super::value::Value;
use super::{Called, Walk};
use crate::source::Origin;
use crate::syntax::shell::{Arm, Compound, Script, Word};

/// Whether a pattern of `case` may fit `word`. Only a plain one is known not to.
fn may_fit(pattern: &Value, word: &str) -> bool {
    !pattern.is_known()
        || pattern.variants().len() > 1
        || pattern.text.contains(['*', '?', '[', '!', '@'])
        || pattern.text == word
}

/// One line of the input. It is known if the input is, or where lines are paths in the home folder.
pub(super) fn line_of(input: &Value, at: &Origin) -> Value {
    let is_word = !input.text.is_empty() && !input.text.contains(char::is_whitespace) && !input.starts_unknown();
    if is_word {
        return input.clone();
    }
    let is_known = input.is_known();
    let lines = input.text.lines().take(LISTED).map(str::trim).filter(|line| is_known || line.starts_with('~'));
    let lines: Vec<Value> = lines.map(Value::text).chain([Value::unknown(at.span.start)]).collect();
    Value::either(&lines).tainted_by([input])
}

impl Walk<'_> {
    pub(super) fn compound(&mut self, compound: &Compound, input: &Value) -> Value {
        match compound {
            Compound::For { name, values, body } => {
                let values = values.as_deref().map_or(self.frame.arguments.to_vec(), |values| self.fields(values));
                let outputs = self.in_rounds(&Value::list(values), |walk, values| {
                    let value = Value::either(&values.elements());
                    walk.changes.note_write(name, None, &value);
                    walk.variables.insert(name.clone(), value);
                    walk.script(body, input)
                });
                Value::join(&outputs, "\n")
            }
            Compound::If(arms) => {
                let outputs: Vec<Value> = arms.iter().map(|arm| self.arm(arm, Called::Directly, input)).collect();
                any_output(outputs)
            }
            Compound::Case { subject, arms } => self.case(subject, arms, input),
        }
    }

    fn arm(&mut self, body: &Script, called: Called, input: &Value) -> Value {
        let outer = self.frame.called;
        self.frame.called = outer.max(called);
        self.branches += 1;
        let output = self.in_branch(|walk| walk.script(body, input));
        self.frame.called = outer;
        output
    }

    /// A script that is given a subcommand is not there to do the others.
    fn case(&mut self, subject: &[Word], arms: &[Arm], input: &Value) -> Value {
        let (subject, given) = (Value::join(&self.fields(subject), " "), self.frame.command_line.clone());
        let is_subcommand = self.can_afford_repeats()
            && given.iter().all(|word| word.is_known() && word.variants().len() == 1)
            && given.iter().any(|word| word.text == subject.text);
        let (mut outputs, mut falls_through) = (Vec::new(), false);
        for arm in arms {
            let patterns = self.fields(&arm.patterns);
            self.spend(patterns.len() * given.len() / 4);
            let fits = |word: &Value| patterns.iter().any(|pattern| may_fit(pattern, &word.text));
            let is_chosen = !is_subcommand || falls_through || given.iter().chain(subject.variants()).any(fits);
            falls_through = is_chosen && arm.falls_through;
            outputs.push(self.arm(&arm.body, if is_chosen { Called::Directly } else { Called::Otherwise }, input));
        }
        any_output(outputs)
    }

    /// `read` gives each name one field of a line, and the last name the rest.
    pub(super) fn read_into(&mut self, names: &[&str], line: &Value) {
        let marks = self.variables.get("IFS").map(|marks| marks.text.clone()).filter(|marks| !marks.is_empty());
        let is_mark = |c: char| marks.as_ref().map_or(c.is_whitespace(), |marks| marks.contains(c));
        for (position, name) in names.iter().enumerate().take(LISTED) {
            let field = |text: &str| text.splitn(names.len(), is_mark).nth(position).unwrap_or(text).trim().to_owned();
            let value = if names.len() > 1 && line.is_known() { line.map_text(field) } else { line.clone() };
            self.variables.insert((*name).into(), value);
        }
    }
}

/// What is printed where only one of several commands prints. The one that is known says more.
pub(super) fn any_output(mut outputs: Vec<Value>) -> Value {
    outputs.retain(|output| !output.text.is_empty());
    if !outputs.is_empty() && outputs.iter().all(|output| output.text.len() < 200) {
        Value::either(&outputs)
    } else {
        Value::join(&outputs, "\n")
    }
}
