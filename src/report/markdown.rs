//! Markdown for a job summary or a comment. Target text stands only in code spans, where no link, mention or markup is live.

use super::text::{excerpt, fit, location};
use super::{Style, summary};
use crate::{Report, Severity};

/// A comment on GitHub holds 65,536 characters.
const FINDINGS: usize = 40;
const ROWS: usize = 40;

/// Text cannot end a span whose marks are longer than any of its own. Without angle brackets, a careless renderer cannot
/// take it for a tag either.
fn code(text: &str) -> String {
    let text = fit(text, 400).replace('<', "‹").replace('>', "›").replace("](", "] (").replace("::", ": :");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (mark, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{mark}{gap}{text}{gap}{mark}")
}

fn list(title: &str, rows: Vec<String>, out: &mut String) {
    if !rows.is_empty() {
        *out += &format!("### {title}\n\n");
        rows.iter().take(ROWS).for_each(|row| *out += &format!("- {row}\n"));
        *out += &if rows.len() > ROWS { format!("- and {} more\n\n", rows.len() - ROWS) } else { "\n".to_owned() };
    }
}

pub(super) fn render(report: &Report, style: &Style) -> String {
    let verdict = report.verdict().to_string().to_uppercase();
    let mut out = format!(
        "## patdown: {verdict}\n\n{}: {}; {}\n\n",
        code(&report.target),
        summary::findings(report),
        // Only the name of a base comes from outside.
        if report.base.is_some() { code(&summary::coverage(report)) } else { summary::coverage(report) }
    );
    let shown: Vec<_> = style.shown(report, Severity::Medium).collect();
    for finding in shown.iter().take(FINDINGS) {
        out += &format!("### {}: {}\n\n{}\n\n", finding.severity, finding.rule.id, code(&finding.message));
        for (place, label) in finding
            .chain
            .iter()
            .map(|link| (&link.place, link.label.as_str()))
            .chain([(&finding.place, finding.label.as_str())])
        {
            let details = [excerpt(place, 120, 120).0, label.to_owned()]
                .into_iter()
                .filter(|text| !text.is_empty())
                .map(|text| format!(" · {}", code(&text)));
            out += &format!("1. {}{}\n", code(&location(place)), details.collect::<String>());
        }
        out += &finding.decoded.iter().map(|text| format!("\nDecoded: {}\n", code(text))).collect::<String>();
        out += &format!("\n{}\n\n", finding.remedy.as_deref().map_or(summary::fix(finding).to_owned(), code));
    }
    if shown.len() > FINDINGS {
        out += &format!("And {} more findings.\n\n", shown.len() - FINDINGS);
    }
    let running = report.inventory.iter().filter(|entry| entry.is_live());
    let route = |entry| summary::route(entry).into_iter().map(code).collect::<Vec<_>>().join(" → ");
    list(
        "Runs by itself",
        running.map(|entry| format!("{}: {} ({})", entry.when, route(entry), code(&location(&entry.place)))).collect(),
        &mut out,
    );
    list("Changed, for a reviewer to read", report.to_review.iter().map(|file| code(file)).collect(), &mut out);
    list(
        "Accepted",
        report
            .accepted
            .iter()
            .map(|it| format!("{} in {}: {}", it.finding.rule.id, code(&location(&it.finding.place)), code(&it.reason)))
            .collect(),
        &mut out,
    );
    list(
        "Notes",
        summary::contents(report).into_iter().chain(report.notes.iter().map(|note| code(note))).collect(),
        &mut out,
    );
    out
}
