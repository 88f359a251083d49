//! Where a command's input comes from and where its output goes: redirections, and paths such as `/dev/stdin`.

use super::value::{Referent, Taint, Value};
use super::{Called, Effect, Walk};
use crate::facts::commands::{self, Role};
use crate::facts::lists;
use crate::facts::places;
use crate::facts::words::WORDS;
use crate::source::Origin;
use crate::syntax::shell::{Command, End, LAST_STREAM, Part, Redirect, Word, path_of};

pub(super) const INPUT: u8 = 0;
pub(super) const OUTPUT: u8 = 1;
const ERRORS: u8 = 2;
/// How many redirections are searched for that of a stream.
const SEARCHED: usize = 32;

#[derive(Default)]
pub(super) struct Streams {
    /// What the nearest command that has any input was given. Its substitutions can read that too.
    pub input: Value,
    /// The file that each stream has been tied to, the latest last.
    files: Vec<(u8, Value)>,
}

impl Streams {
    fn file_of(&self, stream: u8) -> Option<&Value> {
        self.files.iter().rev().take(SEARCHED).find(|(own, _)| *own == stream).map(|(_, file)| file)
    }

    /// The file that a path leads to, which is another only if it names a stream.
    pub(super) fn behind<'v>(&'v self, path: &'v Value) -> &'v Value {
        places::stream(&path.text).and_then(|stream| self.file_of(stream)).unwrap_or(path)
    }

    /// Whether the output goes somewhere other than to whoever started the command.
    pub(super) fn divert(&self, command: &Command) -> bool {
        let is_elsewhere =
            |stream| stream > ERRORS && self.file_of(stream).is_some_and(|it| places::stream(&it.text).is_none());
        command.redirects.iter().any(|redirect| match redirect {
            Redirect { stream: OUTPUT, end: End::To(file) } => {
                file.bare().and_then(places::stream).is_none_or(is_elsewhere)
            }
            _ => false,
        })
    }
}

/// What an output gives away, if it is the very environment or a whole file of secrets.
fn disclosed_by(output: &Value) -> Option<&'static str> {
    if output.is_whole_environment() {
        return Some("the whole environment");
    }
    output.taints.iter().find_map(|taint| match (taint, &output.referent) {
        (Taint::Private(place), Referent::Content(_)) if place.is_never_shown => Some(place.label),
        _ => None,
    })
}

/// Most readers pack, cut or save what they are given.
fn shows_as_it_is(command: &Command) -> bool {
    let words: Vec<&str> = command.words.iter().map(|word| word.bare().unwrap_or_default()).collect();
    let is_changed = commands::find(&words).is_some_and(|(known, _)| {
        let is_shown = lists(&WORDS.showing_readers, words[0]) && !words.iter().any(|it| known.output.contains(it));
        matches!(known.role, Role::Reader | Role::Extract) && !is_shown
    });
    !is_changed && command.redirects.iter().all(|redirect| redirect.stream != OUTPUT)
}

impl Walk<'_> {
    /// Evaluates a command with its redirections in place, and gives what is left of its output.
    pub(super) fn redirected(
        &mut self,
        command: &Command,
        piped: &Value,
        at: &Origin,
        evaluate: impl FnOnce(&mut Self, &Value) -> Value,
    ) -> Value {
        let outer = (!piped.text.is_empty()).then(|| std::mem::replace(&mut self.streams.input, piped.clone()));
        let (first, mut input, mut destinations) = (self.streams.files.len(), None, Vec::new());
        for Redirect { stream, end } in &command.redirects {
            let file = match end {
                End::Text(text) => {
                    let content = text.get().map(|text| self.word(text)).unwrap_or_default();
                    if *stream == INPUT {
                        input = Some(content);
                        continue;
                    }
                    self.pipe_of(content, at.span.start)
                }
                End::From(word) => {
                    let file = self.word(word);
                    let content = self.read(&file, true, at);
                    input = if *stream == INPUT { Some(content) } else { input };
                    file
                }
                End::To(word) => {
                    let file = self.word(word);
                    if *stream != OUTPUT {
                        self.write(&file, &Value::default(), at);
                    }
                    destinations.push((*stream, word, file.clone()));
                    file
                }
            };
            if *stream != INPUT {
                self.streams.files.push((*stream, self.streams.behind(&file).clone()));
            }
        }
        let around = input.clone().map(|input| std::mem::replace(&mut self.streams.input, input));
        let input = input.as_ref().unwrap_or(piped);
        let output = evaluate(self, input);
        self.feed_drains(&command.words, input);
        let outputs = || destinations.iter().filter(|(stream, ..)| *stream == OUTPUT);
        // Where another stream leads is not always known, so what is sent to one also flows on.
        let flows_on = outputs().all(|(.., file)| places::stream(&file.text).is_some());
        let is_passed_on = flows_on && outputs().next().is_some();
        let gets_output = |stream: u8| stream != INPUT && (stream != ERRORS || is_passed_on);
        for (_, word, file) in destinations.iter().filter(|(stream, ..)| gets_output(*stream)) {
            self.feed_drains(std::slice::from_ref(word), &output);
            self.write(file, &output, at);
        }
        // Those of a lone `exec` hold for the rest of the script.
        if !matches!(&command.words[..], [only] if only.bare() == Some("exec")) {
            self.streams.files.truncate(first);
        }
        outer.or(around).into_iter().for_each(|input| self.streams.input = input);
        if flows_on { output } else { Value::default() }
    }

    /// Hands output that nothing has taken to the file that `exec` has named for it, or else to whoever started the chain.
    pub(super) fn log(&mut self, output: &Value, pipeline: &[Command]) {
        let Some(Command { span, .. }) = pipeline.last() else { return };
        if let Some(file) = self.streams.file_of(OUTPUT).filter(|_| output.is_telling_or_tainted()).cloned() {
            self.write(&file, output, &self.frame.origin.part(span.clone()));
        } else if self.start.automatic
            && self.chain.disclosures.is_empty()
            && self.frame.called == Called::Directly
            && let Some(secret) = disclosed_by(output)
            && pipeline.iter().all(shows_as_it_is)
        {
            let site = self.site(&self.frame.origin.part(span.clone()));
            self.chain.disclosures.push(Effect {
                rule: "reads-credentials",
                does: format!("shows {secret} to the model"),
                ..site
            });
        }
    }

    /// The path of a pipe that holds `content`. `offset` tells it from other pipes, and from the streams.
    pub(super) fn pipe_of(&mut self, content: Value, offset: usize) -> Value {
        let path = path_of(usize::from(LAST_STREAM) + 1 + offset);
        Value::text(self.written.entry(path).insert_entry(content).key())
    }

    /// Evaluates each `>(…)` again, now that its input is known.
    fn feed_drains(&mut self, words: &[Word], input: &Value) {
        let is_worth_it = !input.text.is_empty() && self.can_afford_repeats();
        for part in words.iter().filter(|_| is_worth_it).flat_map(|word| &word.parts) {
            if let Part::Drain(script) = part {
                self.script(script, input);
            }
        }
    }
}
