//! Commands that change a file where it lies.

use super::Walk;
use super::code::LISTED;
use super::value::{Taint, Value};
use crate::source::Origin;

/// The new text in `s/old/new/`, with any mark for the `/`, or in Perl's `s{old}{new}`.
fn substituted(program: &str) -> Option<&str> {
    let rest = program.strip_prefix('s')?;
    let mark = rest.chars().next().filter(char::is_ascii_punctuation)?;
    if mark == '{' {
        return Some(rest.split_once("}{")?.1.rsplit_once('}')?.0);
    }
    let mut marks = rest.match_indices(mark).map(|(at, _)| at).filter(|at| !rest[..*at].ends_with('\\'));
    let start = marks.nth(1)? + 1;
    Some(&rest[start..marks.next()?])
}

/// What a program of sed or Perl puts into its file.
fn added_by(program: &str) -> Option<String> {
    let command = match program.strip_prefix('/') {
        Some(pattern) => pattern.split_once('/')?.1,
        None => program.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '$' | ',')),
    };
    let command = command.trim_start();
    let line = || Some(command.strip_prefix(['a', 'i', 'c'])?.trim_start_matches(['\\', ' ', '\n']));
    Some(substituted(command).or_else(line)?.replace("\\n", "\n").replace("\\/", "/").replace("\\|", "|"))
}

impl Walk<'_> {
    pub(super) fn edit(&mut self, files: &[Value], programs: &[Value], at: &Origin) {
        let added = programs.iter().take(LISTED).filter_map(|program| added_by(&program.text));
        let lines: Vec<Value> =
            [Value::unknown(at.span.start)].into_iter().chain(added.map(|it| Value::text(&it))).collect();
        let content = Value::join(&lines, "\n").tainted_by(programs).tainted_by(files);
        for file in files {
            // What is written is added to what has been written before.
            self.spend(content.text.len() + self.written_at(&file.text).map_or(0, |it| it.text.len() / 8));
            if self.steps.get() > 0 {
                self.write(file, &content, at);
            }
        }
    }

    /// A compressor gives each file its `ending`, or takes that off again.
    pub(super) fn repack(&mut self, files: &[Value], ending: &str, at: &Origin) {
        for file in files.iter().take(LISTED) {
            let content = self.read(file, false, at);
            if !content.taints.iter().all(Taint::is_plain) {
                let other =
                    |name: &str| name.strip_suffix(ending).map_or_else(|| [name, ending].concat(), str::to_owned);
                self.write(&file.map_text(other), &content, at);
            }
        }
    }
}
