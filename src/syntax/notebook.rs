//! The code of a Jupyter notebook.

use super::data::Value;
use crate::source::Span;

type Piece = (Span, String);

/// Each line that a kernel or a magic may hand to a shell, and the plain code as one text that starts at its first cell.
pub(crate) fn code(notebook: &Value) -> (Vec<Piece>, Option<Piece>) {
    let (mut commands, mut program) = (Vec::new(), None::<Piece>);
    let code_cells = notebook.descendants().filter(|cell| cell.text_at("cell_type") == Some("code"));
    for source in code_cells.filter_map(|cell| cell.get("source").or(cell.get("input"))) {
        let text: String = source.descendants().filter_map(Value::text).collect();
        for line in text.lines() {
            let command = line.trim_start().trim_start_matches('!');
            commands.extend(command.contains(' ').then(|| (source.span.clone(), command.to_owned())));
            if !line.trim_start().starts_with(['%', '!']) {
                program.get_or_insert_with(|| (source.span.clone(), String::new())).1.extend([line, "\n"]);
            }
        }
    }
    (commands, program)
}
