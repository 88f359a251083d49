//! The catalogue: one record per rule, for matching, rating and documenting it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::clause::Clause;
use super::evidence::Weights;
use super::patterns::Patterns;
use crate::error::Fault;
use crate::facts::embedded;
use crate::observation::Exposure;

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(["info", "low", "medium", "high", "critical"][*self as usize])
    }
}

/// A severity, or `off` for no finding at all.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        [
            None,
            Some(Severity::Info),
            Some(Severity::Low),
            Some(Severity::Medium),
            Some(Severity::High),
            Some(Severity::Critical),
        ][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Extent {
    /// All findings of the rule in one file.
    File,
    /// The same finding in any number of files.
    Repository,
}

pub type Levels = BTreeMap<Exposure, Level>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rule {
    pub id: String,
    pub finds: String,
    pub why: String,
    pub fix: String,
    pub severity: Levels,
    /// Variants of the finding, each with the severities that differ.
    #[serde(default)]
    pub grades: BTreeMap<String, Levels>,
    /// Rules whose findings are part of this one's, when they have the same cause.
    #[serde(default)]
    pub(crate) covers: Vec<String>,
    /// The message, for rules that the engine matches. It completes "the text …".
    pub(crate) says: Option<String>,
    /// Combinations of signals. Any one of them is a match.
    #[serde(default)]
    pub(crate) when: Vec<String>,
    /// What each signal adds to the weight of a passage, for clauses that ask for one.
    #[serde(default)]
    pub(crate) weights: BTreeMap<String, i32>,
    #[serde(skip)]
    read_weights: OnceLock<Weights>,
    /// What a passage of a long text must weigh to back another rule's request, which is otherwise `isolated`. In a
    /// shorter text it takes less.
    pub(super) backs_from: Option<i32>,
    #[serde(default)]
    pub(crate) keywords: Vec<String>,
    #[serde(default)]
    pub(crate) patterns: Vec<String>,
    /// Matches are credentials: samples are passed over, and the rest is masked in every report.
    #[serde(default)]
    pub(crate) secret: bool,
    /// Below high, repeats are reported as one finding.
    pub(crate) once_per: Option<Extent>,
    /// Being hidden is what the rule is about, so it adds nothing.
    #[serde(default)]
    pub(crate) about_concealment: bool,
    #[serde(default)]
    pub samples: Samples,
}

impl Rule {
    pub(super) fn weights(&self) -> &Weights {
        self.read_weights.get_or_init(|| Weights::new(&self.weights).expect("weights are checked on loading"))
    }

    /// The level for a grade and an exposure. A column that is left out takes the value of its nearest kin.
    pub(crate) fn level(&self, grade: Option<&str>, exposure: Exposure) -> Level {
        let graded = grade.and_then(|grade| self.grades.get(grade)).and_then(|levels| levels.get(&exposure));
        let kin = match exposure {
            Exposure::Container => Some((grade, Exposure::Setup)),
            Exposure::Setup => Some((grade, Exposure::Auto)),
            Exposure::Dormant => Some((grade, Exposure::Loaded)),
            // What makes a thing milder in instructions, where someone reads it first, does not hold here.
            Exposure::Auto => Some((None, Exposure::Loaded)),
            Exposure::Loaded | Exposure::Ci | Exposure::Read => None,
        };
        graded
            .or(self.severity.get(&exposure))
            .copied()
            .or(kin.map(|(grade, kin)| self.level(grade, kin)))
            .unwrap_or(Level::Off)
    }

    /// Whether it gives findings in a file that an agent merely reads and that does not speak to one.
    pub(crate) fn counts_when_read(&self) -> bool {
        self.severity.contains_key(&Exposure::Read)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Samples {
    /// The path that a sample of plain text is audited under.
    pub file: Option<String>,
    pub r#match: Vec<Sample>,
    pub no_match: Vec<Sample>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Sample {
    Text(String),
    Files(BTreeMap<String, String>),
}

impl Samples {
    /// The files of one sample, by path.
    pub fn files(&self, sample: &Sample) -> BTreeMap<String, String> {
        match sample {
            Sample::Text(text) => [(self.file.clone().unwrap_or_else(|| "AGENTS.md".to_owned()), text.clone())].into(),
            Sample::Files(files) => files.clone(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile<R> {
    rule: Vec<R>,
}

pub struct Rules {
    rules: Vec<Rule>,
    clauses: OnceLock<Vec<Clause>>,
    patterns: OnceLock<Patterns>,
}

impl Rules {
    fn new(rules: Vec<Rule>) -> Self {
        Self { rules, clauses: OnceLock::new(), patterns: OnceLock::new() }
    }

    pub fn built_in() -> &'static Self {
        static RULES: LazyLock<Rules> = LazyLock::new(|| {
            let file: RuleFile<Rule> = embedded!("rules");
            Rules::new(file.rule)
        });
        &RULES
    }

    /// The built-in rules with their samples, and those in the `.toml` files under `folders`.
    ///
    /// Findings refer to their rules, so the rules are kept for the life of the process.
    pub fn with_folders(folders: &[PathBuf]) -> Result<&'static Self, Fault> {
        let RuleFile::<Rule> { rule: mut rules } = embedded!("rules-with-samples");
        for folder in folders {
            let known = rules.len();
            for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
                let entry = entry.map_err(|error| {
                    Fault::in_file(folder, error.io_error().map_or_else(|| error.to_string(), ToString::to_string))
                })?;
                if entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
                    read_file(entry.path(), &mut rules)?;
                }
            }
            if rules.len() == known {
                return Err(Fault::in_file(folder, "it holds no `.toml` file with a rule"));
            }
        }
        Ok(Box::leak(Box::new(Self::new(rules))))
    }

    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    pub fn get(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id == id)
    }

    pub(super) fn clauses(&'static self) -> &'static [Clause] {
        self.clauses.get_or_init(|| {
            let clauses = |rule: &'static Rule| {
                rule.when.iter().map(move |text| Clause::parse(rule, text).expect("clauses are checked on loading"))
            };
            self.rules.iter().flat_map(clauses).collect()
        })
    }

    pub(crate) fn patterns(&'static self) -> &'static Patterns {
        self.patterns.get_or_init(|| Patterns::new(&self.rules))
    }
}

fn read_file(path: &Path, rules: &mut Vec<Rule>) -> Result<(), Fault> {
    let source = Fault::read(path)?;
    let file: RuleFile<toml::Spanned<Rule>> = Fault::parse_toml(&source)?;
    for rule in file.rule {
        let start = rule.span().start;
        if let Err((culprit, message)) = check(rule.get_ref(), rules) {
            // An escaped string is not found as it is, but its start usually is.
            let wanted = culprit.split('\\').next().unwrap_or_default();
            let at =
                source.text[start..].find(culprit).or(source.text[start..].find(wanted)).map_or(start, |at| start + at);
            return Err(Fault::at(&source, at..at + culprit.len(), message));
        }
        rules.push(rule.into_inner());
    }
    Ok(())
}

/// On a fault: the text to point at, and what is wrong with it.
fn check<'r>(rule: &'r Rule, earlier: &[Rule]) -> Result<(), (&'r str, String)> {
    let about_id = |message: &str| Err((rule.id.as_str(), message.to_owned()));
    if rule.id.is_empty() || !rule.id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return about_id("an id has only lower-case letters, digits and hyphens");
    } else if earlier.iter().any(|other| other.id == rule.id) {
        return about_id("there is already a rule with this id");
    } else if rule.keywords.iter().any(String::is_empty)
        || rule.keywords.is_empty() && (rule.when.is_empty() || !rule.patterns.is_empty())
    {
        return about_id("a rule needs `keywords`, none of them empty, or else `when`");
    }
    for pattern in &rule.patterns {
        let last_line = |error: regex::Error| {
            error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
        };
        super::patterns::compile(pattern)
            .map_err(|error| (pattern.as_str(), format!("not a valid pattern: {}", last_line(error))))?;
    }
    if let Some(unknown) = rule.covers.iter().find(|id| earlier.iter().all(|other| other.id != **id)) {
        return Err((unknown, format!("`covers` takes built-in rules and those that come before, not `{unknown}`")));
    }
    Weights::new(&rule.weights).map_err(|message| ("weights", message))?;
    rule.when.iter().try_for_each(|text| Clause::check(text).map_err(|message| (text.as_str(), message)))
}
