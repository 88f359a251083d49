//! Whether CODEOWNERS, where there is one, makes someone review changes to agent files.

use ignore::gitignore::GitignoreBuilder;

use crate::facts::words::WORDS;
use crate::judge::policy;
use crate::observation::{Exposure, Observation};
use crate::source::Place;
use crate::surface::CATALOG;
use crate::tree::Tree;

pub(crate) fn unowned(tree: &Tree) -> Option<Observation> {
    let source = tree.source(WORDS.codeowners_files.iter().find_map(|location| tree.file(location))?).ok()?;
    let lines = || {
        source
            .text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with(['#', '[', '^']))
            .take(3000)
    };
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
    let files: Vec<&str> = top.map(|node| node.path.as_str()).filter(|file| is_agents(file)).take(200).collect();

    // The patterns are those of ignore files, and the last that matches counts. One without an owner disowns.
    let mut builder = GitignoreBuilder::new("");
    for line in lines() {
        let (pattern, owners) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let first = pattern.trim_start_matches('/').split('/').next().unwrap_or_default();
        // Compiling a pattern costs far more than seeing that it is about some other folder.
        if first.contains(['*', '?']) && !pattern.contains("*.")
            || files.iter().any(|file| file.contains(first.trim_start_matches('*')))
        {
            builder.add_line(None, &format!("{}{pattern}", if owners.contains('@') { "" } else { "!" })).ok()?;
        }
    }
    let owned = builder.build().ok()?;
    let unowned: Vec<&str> =
        files.into_iter().filter(|file| !owned.matched_path_or_any_parents(file, false).is_ignore()).collect();
    let more = if unowned.len() > 1 { format!(" or {} more agent files", unowned.len() - 1) } else { String::new() };
    let message = format!("CODEOWNERS names no owner for {}{more}", unowned.first()?);
    Some(Observation {
        subject: String::new(),
        ..Observation::new("unowned-agent-files", Exposure::Loaded, Place::file(&source.path), message)
    })
}
