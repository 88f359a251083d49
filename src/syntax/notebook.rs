//! The code of a Jupyter notebook.

use super::data::Value;
use crate::source::Span;

type Piece = (Span, String);

/// What it hands to the shell, and all its other code as one text, with the place where that starts.
pub(crate) fn code(notebook: &Value) -> (Vec<Piece>, Option<Piece>) {
    let (mut commands, mut program) = (Vec::new(), None::<Piece>);
    let cells = notebook.get("cells").map_or(&[][..], Value::items);
    let code_cells = cells.iter().filter(|cell| cell.get("cell_type").and_then(Value::text) == Some("code"));
    for source in code_cells.filter_map(|cell| cell.get("source")) {
        let text: String = source.descendants().filter_map(Value::text).collect();
        if let Some(script) = ["%%bash", "%%sh"].iter().find_map(|magic| text.strip_prefix(magic)) {
            commands.push((source.span.clone(), script.to_owned()));
            continue;
        }
        for line in text.lines().filter(|line| !line.starts_with('%')) {
            match line.trim_start().strip_prefix('!') {
                Some(command) => commands.push((source.span.clone(), command.to_owned())),
                None => program.get_or_insert_with(|| (source.span.clone(), String::new())).1.extend([line, "\n"]),
            }
        }
    }
    (commands, program)
}
