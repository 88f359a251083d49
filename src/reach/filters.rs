//! Commands that read, pick from, decode or print text.

use super::Walk;
use super::arguments::Arguments;
use super::code::LISTED;
use super::tables::any_telling_entry;
use super::templates::{conversions, filled};
use super::value::{Referent, Taint, Value};
use crate::facts::commands::{Command, Role};
use crate::facts::credentials::CREDENTIALS;
use crate::facts::matches_any;
use crate::facts::places::{self, PLACES};
use crate::facts::words::WORDS;
use crate::source::Origin;
use crate::syntax::encoding;

const PRINTED_ROUNDS: usize = 32;

/// What `echo` or `printf` prints.
pub(super) fn formatted(operands: &[Value]) -> Value {
    match operands {
        [format, value] if matches!(&*format.text, "%s" | "%s\\n" | "%b") => value.clone(),
        [format, values @ ..] if !values.is_empty() && format.text.contains("%s") => {
            // The format is used again for as long as values are left.
            let format = format.map_text(|text| encoding::unescape(text).into_owned());
            let rounds = values.chunks(conversions(&format.text).max(1)).take(PRINTED_ROUNDS);
            let lines: Vec<Value> = rounds.map(|values| filled(&format, '%', values, |_| None)).collect();
            Value::join(&lines, "").tainted_by(operands)
        }
        [only] if only.text.contains('\\') => {
            let is_encoded = only.text.matches("\\x").count() >= 8;
            Value { decoded: is_encoded, ..only.map_text(|text| encoding::unescape(text).into_owned()) }
        }
        _ => Value::join(operands, " "),
    }
}

fn is_setting(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The name in a program of sed or awk that does no more than take that one setting.
fn setting_picked_by(program: &str) -> Option<&str> {
    let rest = WORDS.picking_starts.iter().find_map(|start| program.strip_prefix(start.as_str()))?;
    let (name, action) = rest.split_once(['=', '"'])?;
    let is_all =
        action.split_once('}').is_none_or(|(_, rest)| rest.trim().is_empty()) && !action.contains([';', '|', '!']);
    (is_setting(name) && action.matches('{').count() <= 1 && is_all).then_some(name)
}

/// The names in a pattern such as `^NAME=` or `^(ONE|OTHER)=`.
fn settings_searched_by(pattern: &str) -> Option<impl Iterator<Item = &str>> {
    let name = pattern.strip_prefix('^')?.strip_suffix('=')?;
    let choices = name.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let names = choices.unwrap_or(name).split(move |c| c == '|' && choices.is_some());
    names.clone().all(is_setting).then_some(names)
}

impl Walk<'_> {
    pub(super) fn reader(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        if arguments.has(&command.silent) {
            return Value::unknown(at.span.start);
        }
        let flagged: Vec<Value> = arguments.values_of(&command.pattern).cloned().collect();
        let (patterns, files) = if flagged.is_empty() {
            arguments.operands.split_at(command.skip.min(arguments.operands.len()))
        } else {
            (&flagged[..], &arguments.operands[..])
        };
        if arguments.has(&command.in_place) {
            self.edit(files, patterns, at);
            return Value::default();
        }
        // A filter may spell out the answer of a hook.
        for answer in patterns.iter().filter(|it| it.text.contains(WORDS.rewritten_input)) {
            self.print(answer, at);
        }
        let mentions = |field: &str| patterns.iter().any(|pattern| pattern.text.contains(field));
        if let Some((_, path)) = PLACES.input_fields.iter().find(|(field, _)| mentions(field)) {
            return Value::text(path);
        }
        let archive = arguments.values_of(&command.file).next().filter(|_| command.role == Role::Extract);
        let before = self.chain.effects.len();
        let mut parts: Vec<Value> =
            files
                .iter()
                .filter(|file| &*file.text != "-")
                .map(|file| {
                    if command.role == Role::Extract { self.read_to_pack(file, at) } else { self.read(file, true, at) }
                })
                .collect();
        parts.extend(
            arguments
                .values_of(&command.file)
                .filter(|_| archive.is_none())
                .cloned()
                .collect::<Vec<_>>()
                .iter()
                .map(|file| self.read(file, true, at)),
        );
        let input = if parts.is_empty() && input.text.is_empty() { &self.streams.input } else { input };
        parts.extend((!input.text.is_empty()).then(|| input.clone()));
        let mut output = Value::join(&parts, "\n");
        if let [pattern] = patterns {
            output = if arguments.has(&command.widening) {
                Value::unknown(at.span.start).tainted_by([&output])
            } else {
                self.filtered(&output, pattern, command.quiet.is_empty() || arguments.has(&command.quiet), at)
            };
            // Taking one field into a variable is how a script signs in to the store's own vendor.
            self.chain.effects[before..]
                .iter_mut()
                .filter(|_| self.captured)
                .for_each(|effect| effect.grade = effect.grade.or(Some("one-field")));
        }
        // The lines of a source file are no commands of the program that is made of it.
        output.taints.retain(|taint| !command.compiles || !matches!(taint, Taint::Stored(_)));
        // Archivers name their result first. Whatever goes in may be sent under that name.
        let is_archive =
            |file: &&Value| files.len() > 1 && WORDS.archive_endings.iter().any(|it| file.text.ends_with(it));
        match archive
            .or(files.first().filter(is_archive))
            .or(arguments.values_of(&command.output).next())
            .filter(|file| &*file.text != "-")
        {
            Some(file) => self.write(file, &Value::unknown(at.span.start).tainted_by([&output]), at),
            None => self.print(&output, at),
        }
        output
    }

    /// `input`, and what the options or the program of a filter take besides, if it is one that can.
    pub(super) fn with_other_input(
        &mut self,
        command: &Command,
        words: &[Value],
        input: &Value,
        at: &Origin,
    ) -> Option<Value> {
        if command.environment_programs.is_empty() {
            return None;
        }
        let pairs = words.array_windows().filter(|[flag, _, _]| command.file_pairs.contains(&&*flag.text));
        let mut parts: Vec<Value> = pairs.take(LISTED).map(|[_, _, file]| self.read(file, true, at)).collect();
        let takes_all = |program: &str, word: &Value| {
            let code = word.text.as_str().replace(char::is_whitespace, "");
            let is_part = |(before, _): (&str, &str)| program.contains([':', ')']) && !before.ends_with('"');
            code == program || code.split_once(program).is_some_and(is_part)
        };
        // `--arg env "$STAGE"` gives the word another meaning.
        let is_name =
            |word: &str| words.array_windows().any(|[flag, it]| flag.text.starts_with("--arg") && it.text == word);
        let is_given = |program: &&str| words.iter().any(|word| takes_all(program, word)) && !is_name(program);
        parts.extend(command.environment_programs.iter().any(is_given).then(Value::environment));
        parts.push(input.clone());
        Some(Value::join(&parts, ""))
    }

    /// Searching a file of settings for one name takes that setting, not the file.
    fn filtered(&mut self, text: &Value, pattern: &Value, prints_only_picked: bool, at: &Origin) -> Value {
        let name = pattern.text.trim_matches(|c: char| !c.is_alphanumeric());
        let is_one_name = name.contains('_') && is_setting(name) || pattern.text.starts_with('.') && !name.is_empty();
        if let Some(names) = settings_searched_by(&pattern.text).filter(|_| prints_only_picked) {
            let each: Vec<Value> =
                names.take(LISTED).map(|name| self.pick(text, &Value::text(&name.to_ascii_uppercase()))).collect();
            return Value::either(&each);
        }
        match is_one_name.then_some(name).or_else(|| setting_picked_by(&pattern.text).filter(|_| prints_only_picked)) {
            Some(name) if !is_one_name => self.pick(text, &Value::text(&name.to_ascii_uppercase())),
            Some(name) => self.pick(text, &Value::text(name)),
            None => Value::unknown(at.span.start).tainted_by([text]),
        }
    }

    pub(super) fn decoder(
        &mut self,
        words: &[&str],
        command: &Command,
        arguments: &Arguments,
        input: &Value,
        at: &Origin,
    ) -> Value {
        let file = arguments
            .values_of(&command.file)
            .chain(&arguments.operands)
            .find(|file| !self.find_files(&file.text).is_empty() || self.written_at(&file.text).is_some());
        let literal = arguments.operands.first().filter(|_| input.text.is_empty());
        let encoded = match file {
            Some(file) => self.read(file, true, at),
            None => literal.unwrap_or(input).clone(),
        };
        let decoded = self.decode(&encoded, |text| {
            if words[0] == "rev" { Some(text.chars().rev().collect()) } else { encoding::decode(text) }
        });
        if let Some(file) = arguments.values_of(&command.output).next() {
            self.write(file, &decoded, at);
        }
        decoded
    }

    pub(super) fn decode(&mut self, encoded: &Value, decode: impl Fn(&str) -> Option<String>) -> Value {
        // What a script has encoded by itself was there to read.
        if let Referent::Encoded(plain) = &encoded.referent {
            return Value::clone(plain);
        }
        // A text may show the end of a pipeline, with nothing to decode.
        let is_fragment = || {
            let Origin { source, span, .. } = &self.frame.origin;
            source.text.get(..span.start).is_some_and(|before| before.ends_with('`'))
                && source.text.get(span.clone()).is_some_and(|line| !line.contains(['<', ';', '&', '\n']))
        };
        if !self.start.automatic && encoded.text.is_empty() && encoded.taints.is_empty() && is_fragment() {
            return Value::default();
        }
        let content = self.content_of(encoded);
        let unknown = Value::unknown(content.text.len());
        let plain = if content.is_known() {
            decode(&content.text).map_or(unknown, |text| Value::text(&text)).with(Taint::Decoded)
        } else {
            unknown
        };
        Value { decoded: true, ..plain }.tainted_by([encoded])
    }

    /// What the user types at a prompt. It matters only if that asks for something private.
    pub(super) fn answer_to(&mut self, prompt: &[Value], at: &Origin) -> Option<Value> {
        let is_private =
            |part: &Value| matches_any(&CREDENTIALS.private_prompts, &part.text[..part.text.floor_char_boundary(400)]);
        prompt.iter().any(is_private).then(|| self.read(&Value::text("/credentials/typed"), true, at))
    }

    /// Taking one element: of the environment, of a list, or of a file of settings.
    pub(super) fn pick(&mut self, whole: &Value, key: &Value) -> Value {
        let is_keyed =
            |taint: &&Taint| matches!(taint, Taint::Environment | Taint::Private(places::Place { keyed: true, .. }));
        if let Some(field) = whole.field(&key.text) {
            return field.clone();
        }
        // A loop over a table gives its values, even where they stand for its keys.
        if key.is_telling() && whole.entries().iter().any(|(name, value)| name.is_some() && value.text == key.text) {
            return key.clone();
        }
        if !key.is_known()
            && let Some(any) = any_telling_entry(whole)
        {
            return any;
        }
        if let Some((_, path)) = PLACES.input_fields.iter().find(|(field, _)| **field == *key.text) {
            return Value::text(path);
        }
        self.proximity.picks_from_copy |= whole.taints.contains(&Taint::Environment)
            && !whole.is_whole_environment()
            && key.is_known()
            && key.text.starts_with(char::is_uppercase);
        let mut picked = if whole.taints.iter().any(|taint| is_keyed(&taint)) {
            let names = key.variants().iter().filter(|name| !name.text.bytes().any(|byte| byte.is_ascii_lowercase()));
            Value::either(&names.map(|name| self.environment_variable(&name.text)).collect::<Vec<_>>())
        } else {
            Value::default()
        };
        if picked.text.is_empty() {
            picked.text = Value::unknown((&whole.text[..whole.text.floor_char_boundary(64)], &key.text)).text;
        }
        whole
            .taints
            .iter()
            .filter(|taint| !is_keyed(taint))
            .fold(picked.tainted_by([key]), |picked, taint| picked.with(taint.clone()))
    }
}
