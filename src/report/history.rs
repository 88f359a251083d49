//! The history of the agent files, for a terminal and as JSON.

use super::human::{BOLD, DIM};
use super::text::{fit, fit_end};
use super::{Style, json};
use crate::{History, Severity};

const ROWS: usize = 6;

pub fn history(history: &History, style: &Style) -> String {
    let mut out = String::new();
    let most = if style.verbosity > 0 { usize::MAX } else { ROWS };
    let room = style.width.saturating_sub(12).max(30);
    for change in &history.changes {
        let head = style.paint(BOLD, format!("{} {}", &change.commit[..10], change.date));
        out += &format!("{head}  {}\n  {}\n", fit(&change.author, 50), fit(&change.subject, room + 10));
        let files =
            change.files.iter().map(|(file, how)| style.paint(DIM, format!("{how:<8}  {}", fit_end(file, room))));
        let shown =
            change.findings.iter().filter(|finding| finding.severity >= style.min_severity.unwrap_or(Severity::Low));
        let findings = shown.map(|finding| format!("{:<8}  {}", finding.severity, fit(&finding.message, room)));
        for rows in [files.collect::<Vec<_>>(), findings.collect()] {
            rows.iter().take(most).for_each(|row| out += &format!("  {row}\n"));
            out += &if rows.len() > most { format!("  and {} more (-v)\n", rows.len() - most) } else { String::new() };
        }
        out.push('\n');
    }
    let closing = [
        (history.changes.is_empty() && !history.has_more, "No commit touches an agent file.\n"),
        (history.has_more, "Older commits touch agent files too (--limit).\n"),
        (history.is_cut_off, "The clone is shallow; `git fetch --unshallow` brings the rest.\n"),
    ];
    out + &closing.into_iter().filter(|(holds, _)| *holds).map(|(_, line)| line).collect::<String>()
}

pub fn history_json(history: &History) -> String {
    let commits = history.changes.iter().map(|change| {
        serde_json::json!({
            "commit": change.commit,
            "author": change.author,
            "date": change.date,
            "subject": change.subject,
            "files": change.files.iter().map(|(path, change)| serde_json::json!({ "path": path, "change": change })).collect::<Vec<_>>(),
            "findings": change.findings.iter().map(json::found).collect::<Vec<_>>(),
        })
    });
    json::write(
        &serde_json::json!({ "version": json::VERSION, "commits": commits.collect::<Vec<_>>(), "has_more": history.has_more, "shallow": history.is_cut_off }),
        true,
    )
}
