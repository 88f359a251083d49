//! One renderer per format. A renderer never judges, and everything that came from the target passes through `escape`.

mod diagnostic;
mod github;
mod history;
mod html;
mod human;
mod inventory;
mod json;
mod manual;
mod markdown;
mod sarif;
mod summary;
mod surfaces;
mod text;

pub use self::diagnostic::{fault, finding};
pub use self::history::{history, history_json};
pub use self::inventory::inventory;
pub use self::json::failure as json_failure;
pub use self::manual::{explain, rule_list, rules_page};
pub use self::surfaces::surfaces_page;
pub use self::text::{complaint, escape};
use crate::{Report, Severity};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    /// One JSON object on a line for each target
    Jsonl,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// For a job summary or a comment
    Markdown,
    /// One page that needs nothing else
    Html,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub color: bool,
    pub width: usize,
    /// The least severity that is shown. If none, formats for people start at medium and the others show all.
    pub min_severity: Option<Severity>,
    /// The threshold that was asked for, in place of the policy's.
    pub fail_on: Option<Severity>,
    /// Below zero only the verdict is printed, and above zero nothing is shortened.
    pub verbosity: i8,
}

impl Default for Style {
    fn default() -> Self {
        Self { color: false, width: 80, min_severity: None, fail_on: None, verbosity: 0 }
    }
}

impl Style {
    fn shown<'r>(&self, report: &'r Report, default: Severity) -> impl Iterator<Item = &'r crate::Finding> + use<'r> {
        // Whatever fails the run is shown.
        let usual = self.fail_on.or(report.fail_on).map_or(default, |failing| failing.min(default));
        let least = self.min_severity.unwrap_or(if self.verbosity > 0 { Severity::Info } else { usual });
        report.findings.iter().filter(move |finding| finding.severity >= least)
    }

    fn paint(&self, style: anstyle::Style, text: impl std::fmt::Display) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}

impl Format {
    /// Whether the output for several targets is that for each, one after another.
    pub fn streams(self) -> bool {
        matches!(self, Self::Human | Self::Jsonl | Self::Github | Self::Markdown)
    }

    pub fn render(self, reports: &[Report], style: &Style) -> String {
        match self {
            Self::Human => reports.iter().map(|report| human::render(report, style)).collect(),
            Self::Json => reports.iter().map(|report| json::render(report, style, true)).collect(),
            Self::Jsonl => reports.iter().map(|report| json::render(report, style, false)).collect(),
            Self::Sarif => sarif::render(reports, style),
            Self::Github => reports.iter().map(|report| github::render(report, style)).collect(),
            Self::Markdown => reports.iter().map(|report| markdown::render(report, style)).collect(),
            Self::Html => html::render(reports, style),
        }
    }
}
