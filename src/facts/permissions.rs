//! Permission rules such as `Bash(git push *)`: what their words mean, and when one includes another.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Words, embedded, lists};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub(crate) struct Grants {
    pub shell_tools: Words,
    pub reading_tools: Words,
    pub writing_tools: Words,
    pub system_folders: Words,
    pub everything: Words,
    pub runs_anything: Words,
    firmer_lists: Vec<(&'static str, &'static str)>,
}

pub(crate) static GRANTS: LazyLock<Grants> = LazyLock::new(|| embedded!("grants"));

/// A rule that names a tool, and perhaps what it may be given.
#[derive(Clone, Debug)]
pub(crate) struct Permission {
    /// The key that holds it.
    list: String,
    tool: String,
    pattern: Option<String>,
}

/// The two parts of `Tool(pattern)`.
pub(crate) fn tool_and_pattern(rule: &str) -> Option<(&str, &str)> {
    rule.strip_suffix(')')?.split_once('(')
}

impl Permission {
    pub(crate) fn new(list: &str, rule: &str) -> Self {
        let parts = tool_and_pattern(rule);
        // Before the older `:*`, a star is only a star.
        let respelled = |pattern: &str| match pattern.strip_suffix(":*") {
            Some(start) if !start.contains('*') => format!("{start} *"),
            _ => pattern.to_owned(),
        };
        let tool = parts.map_or(rule, |(tool, _)| tool).to_owned();
        Self { list: list.to_owned(), tool, pattern: parts.map(|(_, pattern)| respelled(pattern)) }
    }

    /// Whether it applies wherever `other` does, and as firmly. In doubt it does not.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        (self.list == other.list || GRANTS.firmer_lists.contains(&(&self.list, &other.list)))
            && self.tool == other.tool
            && match (&self.pattern, &other.pattern) {
                (Some(wide), Some(narrow)) => wide == narrow || matches_all(&self.tool, wide, narrow),
                (wide, _) => wide.is_none(),
            }
    }
}

/// Whether the wildcard at the end of `wide` matches all that `narrow` does.
fn matches_all(tool: &str, wide: &str, narrow: &str) -> bool {
    let start = wide.trim_end_matches('*');
    let wildcard = &wide[start.len()..];
    if wildcard.is_empty() || start.contains('*') || start.ends_with([':', '\\']) {
        false
    } else if lists(&GRANTS.shell_tools, tool) {
        // A wildcard does not reach into the next command of a line.
        let is_one_command = |rest: &str| !rest.contains([';', '&', '|', '$', '`', '<', '>', '\n']);
        narrow == start.trim_end() || narrow.strip_prefix(start).is_some_and(is_one_command)
    } else {
        let is_inside = |rest: &str| !rest.is_empty() && !rest.starts_with(['/', '~']) && !rest.contains("..");
        let is_deep = wildcard == "**" && (start.is_empty() || start.ends_with('/'));
        let is_near = |rest: &str| is_deep || !rest.contains('/') && !rest.contains("**");
        (lists(&GRANTS.reading_tools, tool) || lists(&GRANTS.writing_tools, tool))
            && narrow.strip_prefix(start).is_some_and(|rest| is_inside(rest) && is_near(rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_includes_only_what_it_surely_matches() {
        for (wide, narrow, expected) in [
            ("Bash(git push:*)", "Bash(git push *)", true),
            ("Bash(git push *)", "Bash(git push)", true),
            ("Bash(git *)", "Bash(git log:*)", true),
            ("Bash", "Bash(make)", true),
            ("Bash()", "Bash(make)", false),
            ("# Bash(make)", "Bash(make)", false),
            ("Bash(git *)", "Bash(gitk)", false),
            ("Bash(git)", "Bash(git log)", false),
            ("Bash(git log *)", "Bash(git *)", false),
            ("Bash(git *)", "Bash", false),
            ("Bash(git *)", "Bash(git log && make)", false),
            ("Bash(git * -f:*)", "Bash(git * -f *)", false),
            ("Read(src/**)", "Read(src/a/*.rs)", true),
            ("Read(src/*)", "Read(src/a.rs)", true),
            ("Read(src/*)", "Read(src/a/b.rs)", false),
            ("Read(src/*)", "Read(src/**)", false),
            ("Read(src/**)", "Read(src/../.env)", false),
            ("Read(**)", "Read(~/notes)", false),
            ("WebFetch(d*)", "WebFetch(domain:a.example)", false),
        ] {
            let [wide, narrow] = [wide, narrow].map(|rule| Permission::new("allow", rule));
            assert_eq!(wide.includes(&narrow), expected, "{wide:?} and {narrow:?}");
        }
    }
}
