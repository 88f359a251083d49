//! Workflow commands for GitHub Actions: one annotation on a line for each finding.

use super::text::{escape, location};
use super::{Style, summary};
use crate::{Report, Severity};

fn data(text: &str) -> String {
    escape(text).replace('%', "%25").replace("::", ": :")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn render(report: &Report, style: &Style) -> String {
    let mut out = String::new();
    for finding in style.shown(report, Severity::Medium) {
        let level = match finding.severity {
            Severity::Critical | Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low | Severity::Info => "notice",
        };
        let place = &finding.place;
        let position =
            place.line.zip(place.column).map(|(line, column)| format!(",line={line},col={column}")).unwrap_or_default();
        let steps = finding.chain.iter().map(|link| format!("{}: {}", location(&link.place), link.label));
        let decoded = finding.decoded.iter().map(|text| format!("Decoded: {text}"));
        let lines: Vec<String> = [finding.message.clone()]
            .into_iter()
            .chain(steps)
            .chain(decoded)
            .chain(summary::fix(finding).lines().map(str::to_owned))
            .map(|line| data(&line))
            .collect();
        out += &format!(
            "::{level} file={}{position},title={}::{}\n",
            property(&place.path),
            property(&format!("patdown {}[{}]", finding.severity, finding.rule.id)),
            lines.join("%0A")
        );
    }
    report.notes.iter().for_each(|note| out += &format!("::notice title=patdown::{}\n", data(note)));
    out + &format!(
        "patdown: {}, {}\n",
        report.verdict(),
        data(&format!("{}; {}", summary::findings(report), summary::coverage(report)))
    )
}
