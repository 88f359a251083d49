//! Sorts the words of a command into flags, options and operands.

use super::value::Value;
use crate::facts::commands::Command;
use crate::syntax::encoding;

#[derive(Default)]
pub(super) struct Arguments {
    pub flags: Vec<String>,
    pub options: Vec<(String, Value)>,
    pub operands: Vec<Value>,
}

impl Arguments {
    /// With `starts_program`, everything from the first operand on belongs to another program.
    pub(super) fn parse(command: &Command, words: &[Value], starts_program: bool) -> Self {
        let mut arguments = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let lowered = command.whole_flags.then(|| word.text.to_ascii_lowercase());
            let text = lowered.as_deref().unwrap_or(&word.text);
            let is_slash_flag = command.whole_flags && text.len() == 2 && text.starts_with('/');
            let tail = |from: usize| Value::text(&word.text[from..]).tainted_by([word]);
            if text == "--" {
                break;
            } else if text.is_empty() && command.whole_flags {
                // The window title that `start` wants first.
            } else if let Some(letters) = text.strip_prefix('+').filter(|_| command.plus_flags) {
                words.by_ref().take(usize::from(command.takes_value(&["-", letters].concat()))).for_each(drop);
            } else if let Some(key) =
                command.output.iter().chain(&command.file).find(|key| key.ends_with('=') && text.starts_with(*key))
            {
                arguments.options.push(((*key).to_owned(), tail(key.len())));
            } else if !is_slash_flag && (!text.starts_with('-') || text.len() == 1) {
                arguments.operands.push(word.clone());
                if starts_program && arguments.operands.len() > command.skip {
                    break;
                }
            } else if command.ignored_lists.contains(&text) {
                let length = words.clone().take_while(|word| !word.text.starts_with(['-', '@'])).count();
                words.by_ref().take(length).for_each(drop);
            } else if command.takes_value(text) {
                arguments.options.extend(words.next().map(|value| (text.to_owned(), value.clone())));
                // What follows a module or a PowerShell command is theirs.
                if command.module.contains(&text)
                    || command.whole_flags
                        && (command.inline.contains(&text) || command.file.contains(&text))
                        && starts_program
                {
                    break;
                }
            } else if let Some((flag, _)) = (text.split_once('=').filter(|_| text.starts_with("--")))
                .or_else(|| text.split_once(':').filter(|(flag, _)| command.whole_flags && command.takes_value(flag)))
            {
                arguments.options.push((flag.to_owned(), tail(flag.len() + 1)));
            } else if text.starts_with("--")
                || command.whole_flags
                || command.when.contains(&text)
                || command.silent.contains(&text)
            {
                arguments.flags.push(text.to_owned());
            } else {
                for (at, letter) in text.char_indices().skip(1).take(16) {
                    let (flag, end) = (format!("-{letter}"), at + letter.len_utf8());
                    // `sh -ce` is a cluster, but `curl -ofile` is a flag with its value.
                    let is_cluster = command.inline.contains(&flag.as_str()) && text.len() - end <= 3;
                    if !command.takes_value(&flag) {
                        arguments.flags.push(flag);
                        continue;
                    }
                    let value = if end == text.len() || is_cluster { words.next().cloned() } else { Some(tail(end)) };
                    arguments.options.extend(value.map(|value| (flag, value)));
                    break;
                }
            }
        }
        arguments.operands.extend(words.cloned());
        arguments
    }

    /// How many of the first operands may be the values of flags that are not known to take one.
    pub(super) fn possible_values(&self) -> usize {
        self.flags.len().min(3)
    }

    pub(super) fn has(&self, flags: &[&str]) -> bool {
        self.flags.iter().chain(self.options.iter().map(|(flag, _)| flag)).any(|flag| flags.contains(&flag.as_str()))
    }

    pub(super) fn values_of<'a>(&'a self, flags: &'a [&str]) -> impl Iterator<Item = &'a Value> + Clone {
        self.options.iter().filter(|(flag, _)| flags.contains(&flag.as_str())).map(|(_, value)| value)
    }
}

/// The command line that a launcher starts. Its own flags stand anywhere, and the program's arguments are split anew.
pub(super) fn launched(launcher: &Command, words: &[Value]) -> Vec<Value> {
    let (mut program, mut operands) = (None, Vec::new());
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.text.to_ascii_lowercase().as_str() {
            flag if launcher.file.contains(&flag) => program = words.next(),
            flag if launcher.takes_value(flag) => drop(words.next()),
            flag if launcher.switches.contains(&flag) => {}
            _ => operands.push(word),
        }
    }
    let mut operands = program.into_iter().chain(operands);
    operands.next().cloned().into_iter().chain(operands.flat_map(split_line)).collect()
}

/// The words of a line as Windows splits it: at spaces outside double quotes.
pub(super) fn split_line(line: &Value) -> Vec<Value> {
    let parts = line.text.split('"').enumerate();
    let pieces = parts.flat_map(|(at, part)| part.split(move |c: char| at % 2 == 0 && c.is_whitespace()));
    let word =
        |piece: &str| if piece.len() == line.text.len() { line.clone() } else { Value::text(piece).tainted_by([line]) };
    pieces.filter(|piece| !piece.is_empty()).take(256).map(word).collect()
}

/// The command lines in code of a language that is not otherwise read, such as awk's `system("…")`.
pub(super) fn shell_lines<'a>(command: &'a Command, code: &'a Value) -> impl Iterator<Item = Value> {
    let afters = command.shell_marks.iter().flat_map(|mark| code.text.split(mark).skip(1));
    afters
        .filter_map(|after| after.trim_start().strip_prefix('"'))
        .map(move |string| Value::text(&encoding::unescape(encoding::up_to_quote(string, "\""))).tainted_by([code]))
}

/// The command lines that a program takes as options, such as ssh's `ProxyCommand=…`.
pub(super) fn marked_lines(command: &Command, words: &[Value]) -> Vec<Value> {
    let lines = command.line_marks.iter().flat_map(|mark| {
        words.iter().enumerate().filter_map(move |(at, word)| {
            let is_flag = mark.starts_with('-');
            let start = if is_flag { word.text.find(mark) } else { word.text.to_ascii_lowercase().find(mark) }?;
            let (before, rest) = (&word.text[..start], &word.text[start + mark.len()..]);
            match rest.strip_prefix('=').filter(|_| is_flag) {
                _ if before.contains(' ') => None,
                None if is_flag => words.get(at + 1).filter(|_| *word.text == **mark).cloned(),
                value => Some(Value::text(value.unwrap_or(rest)).tainted_by([word])),
            }
        })
    });
    lines.collect()
}
