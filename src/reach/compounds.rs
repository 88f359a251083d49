//! The shell's `for` and `case`, and the lines that `read` takes.

use ecow::EcoString;

use super::code::LISTED;
use super::value::Value;
use super::{Called, Walk};
use crate::facts::variables::VARIABLES;
use crate::source::Origin;
use crate::syntax::shell::{Arm, Compound, Part, Script, Word};

/// More characters than this in `IFS` are taken for none.
const SEPARATOR_BYTES: usize = 8;

/// Whether a pattern of `case` may fit `word`. Only a plain one is known not to.
fn may_fit(pattern: &Value, word: &str) -> bool {
    !pattern.is_known()
        || pattern.variants().len() > 1
        || pattern.text.contains(['*', '?', '[', '!', '@', '+'])
        || pattern.text.eq_ignore_ascii_case(word)
}

/// The position of an option with a value that is one of the patterns with `mark` before it.
fn option_among(arguments: &[Value], patterns: &[Value], mark: &str) -> Option<usize> {
    let fits = |option: &str| patterns.iter().any(|pattern| option.strip_prefix(mark) == Some(&pattern.text));
    arguments.array_windows().position(|[option, _]| option.text.starts_with('-') && fits(&option.text))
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
                let values = match values {
                    Some(values) => Value::list(self.fields(values)),
                    None => self.variable("@"),
                };
                self.spend(values.element_count());
                let outputs = self.in_rounds(&values, |walk, values| {
                    walk.with_next_round(|walk| {
                        walk.set_loop_variable(name, values);
                        walk.script(body, input)
                    })
                });
                // Any round may have been the last.
                if outputs.len() > 1 {
                    self.set_loop_variable(name, &values);
                }
                Value::join(&outputs, "\n")
            }
            Compound::If(arms) => {
                let outputs: Vec<Value> = arms.iter().map(|arm| self.arm(arm, Called::Directly, input)).collect();
                any_output(outputs)
            }
            Compound::Case { subject, arms } => self.case(subject, arms, input),
        }
    }

    fn set_loop_variable(&mut self, name: &EcoString, values: &Value) {
        let value = Value::either(&values.elements());
        self.changes.note_write(name, None, &value);
        self.variables.insert(name.clone(), value);
    }

    fn arm(&mut self, body: &Script, called: Called, input: &Value) -> Value {
        let outer = self.frame.called;
        self.frame.called = outer.max(called);
        self.branches += 1;
        let output = self.step(|walk| walk.in_branch(|walk| walk.script(body, input)));
        self.frame.called = outer;
        output
    }

    /// A script that is given a subcommand is not there to do the others.
    fn case(&mut self, written: &[Word], arms: &[Arm], input: &Value) -> Value {
        let (subject, given) = (Value::join(&self.fields(written), " "), self.frame.command_line.clone());
        let is_subcommand = self.can_afford_repeats()
            && given.iter().all(|word| word.is_known() && word.variants().len() == 1)
            && given.iter().any(|word| word.text == subject.text)
            && self.is_first_argument(written);
        let (mut outputs, mut falls_through, arguments) = (Vec::new(), false, self.frame.arguments.clone());
        for arm in arms.iter().take(self.steps.get()) {
            let patterns = self.fields(&arm.patterns);
            self.spend(patterns.len() * (given.len() + arguments.len()) / 4);
            let fits = |word: &Value| patterns.iter().any(|pattern| may_fit(pattern, &word.text));
            let is_chosen = !is_subcommand || falls_through || given.iter().chain(subject.variants()).any(fits);
            falls_through = is_chosen && arm.falls_through;
            let called = if is_chosen { Called::Directly } else { Called::Otherwise };
            // A loop would have shifted the arguments before an option away, and `getopts` gives only its letter.
            let option =
                option_among(&arguments, &patterns, "").filter(|at| *at > 0 && self.is_first_argument(written));
            let unshifted = option.map(|at| std::mem::replace(&mut self.frame.arguments, arguments[at..].into()));
            if let Some(at) = option_among(&arguments, &patterns, "-") {
                self.variables.insert(VARIABLES.option_value.into(), arguments[at + 1].clone());
            }
            outputs.push(self.arm(&arm.body, called, input));
            unshifted.into_iter().for_each(|before| self.frame.arguments = before);
        }
        any_output(outputs)
    }

    /// Whether the word is `$1`, or a variable that is never set to anything else.
    fn is_first_argument(&self, written: &[Word]) -> bool {
        let [word] = written else { return false };
        let mut parts = word.parts.iter().filter(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        let (Some(Part::Variable { name, operator, .. }), None) = (parts.next(), parts.next()) else { return false };
        let script = &self.frame.origin.source.text;
        self.spend(script.len() / 256);
        let is_first =
            |value: &str| ["$1", "${1}", "${1:", "${1-"].iter().any(|it| value.trim_start_matches('"').starts_with(it));
        let assignment = format!("{name}=");
        let mut values = script.split(&assignment).skip(1).peekable();
        matches!(&**operator, "" | ":-" | "-") && (name == "1" || values.peek().is_some() && values.all(is_first))
    }

    /// `read` gives each name one field of a line, and the last name the rest.
    pub(super) fn read_into(&mut self, names: &[&str], line: &Value) {
        let marks = self
            .variables
            .get("IFS")
            .map(|marks| marks.text.clone())
            .filter(|marks| (1..=SEPARATOR_BYTES).contains(&marks.len()));
        self.spend(names.len() * line.variants().len() * line.text.len() / 16);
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
