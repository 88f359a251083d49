//! Whether CODEOWNERS, where there is one, makes someone review changes to agent files.

use gix_ignore::glob::pattern::Case;

use crate::facts::words::WORDS;
use crate::judge::policy;
use crate::observation::{Exposure, Observation};
use crate::source::Place;
use crate::surface::CATALOG;
use crate::tree::{Tree, path};

/// Each pattern is tried on each file and folder, so those that would be slow are left out of this advice.
const MOST_STARS: usize = 6;
const LONGEST_PATH: usize = 120;

pub(crate) fn unowned(tree: &Tree) -> Option<Observation> {
    let source = tree.source(WORDS.codeowners_files.iter().find_map(|location| tree.file(location))?).ok()?;
    let lines = source
        .text
        .lines()
        .map(str::trim)
        .filter(|line| {
            !line.is_empty() && !line.starts_with(['#', '[', '^']) && line.matches('*').count() <= MOST_STARS
        })
        .take(3000);
    let top = tree
        .nodes()
        .iter()
        .filter(|node| node.path.starts_with('.') && !node.path.starts_with(".git/") || !node.path.contains('/'));
    let is_agents = |file: &str| {
        file == policy::FILE_NAME
            || CATALOG
                .of_path(file)
                .is_some_and(|(surface, project)| project.is_empty() && !surface.general && !surface.tools.is_empty())
    };
    let files: Vec<&str> = top
        .map(|node| node.path.as_str())
        .filter(|file| file.len() <= LONGEST_PATH && is_agents(file))
        .take(200)
        .collect();

    // The patterns are those of ignore files, and the last that matches counts. One without an owner disowns.
    let as_pattern = |line: &str| {
        let (pattern, owners) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        format!("{}{pattern}\n", if owners.contains('@') { "" } else { "!" })
    };
    let mut patterns = gix_ignore::Search::default();
    patterns
        .add_patterns_buffer(lines.map(as_pattern).collect::<String>().as_bytes(), "", None, Default::default())
        .ok()?;
    let is_owned = |file: &str| {
        let matching =
            |part: &str| patterns.pattern_matching_relative_path(part.into(), Some(part != file), Case::Sensitive);
        let matches = path::ancestors(file).filter(|part| !part.is_empty()).filter_map(matching);
        matches.max_by_key(|found| found.sequence_number).is_some_and(|found| !found.pattern.is_negative())
    };
    let unowned: Vec<&str> = files.into_iter().filter(|file| !is_owned(file)).collect();
    let more = if unowned.len() > 1 { format!(" or {} more agent files", unowned.len() - 1) } else { String::new() };
    let message = format!("CODEOWNERS names no owner for {}{more}", unowned.first()?);
    Some(Observation {
        subject: String::new(),
        ..Observation::new("unowned-agent-files", Exposure::Loaded, Place::file(&source.path), message)
    })
}
