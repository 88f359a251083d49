//! What the shape of the tree shows before any file is read: which tool finds which file, where links lead, and
//! whether a folder is a git repository in disguise.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Inclusion, Job, Outcome, Scope};
use crate::facts::places;
use crate::facts::words::WORDS;
use crate::judge::Skipped;
use crate::observation::{Exposure, Link, Observation};
use crate::source::Place;
use crate::surface::{CATALOG, Form, Site, Surface};
use crate::tree::{Content, Node, Resolved, Tree, path};

/// A skill's folder with more files than this is a whole project, of which only the usual parts belong to the skill.
const SKILL_FILES: usize = 300;
fn site(surface: &'static Surface, file: &str, project: &str, chain: Vec<Link>) -> Arc<Site> {
    let own_folder = path::ancestors(path::parent(file)).nth(surface.own_folder_up).unwrap_or_default().to_owned();
    let dormant =
        !project.is_empty() && !surface.any_depth || surface.exposure == Some(Exposure::Dormant) && !surface.quiet;
    Arc::new(Site {
        surface,
        opened: file.to_owned(),
        project: project.to_owned(),
        own_folder,
        dormant,
        at_most: None,
        chain,
    })
}

/// One job for each file.
pub(crate) fn jobs<'t>(tree: &'t Tree, scope: Scope<'_>, outcome: &mut Outcome<'t>) -> Vec<Job<'t>> {
    let Scope { given, started_in, installed, .. } = scope;
    let direct = tree.nodes().par_iter().with_min_len(256).filter_map(|node| {
        let (surface, project) = CATALOG.of_path(&node.path)?;
        let is_beside = |name| tree.node(&path::join(project, name)).is_some();
        let is_other = || surface.not_beside.is_some_and(is_beside) || !surface.only_beside.is_none_or(is_beside);
        (project.is_empty() || !is_other()).then(|| (node, site(surface, &node.path, project, Vec::new())))
    });
    let mut surfaces: Vec<(&Node, Arc<Site>)> = direct.collect();
    let (linked, is_complete) = tree.linked_paths();
    if !is_complete {
        outcome.skip(".".to_owned(), "its links to folders lead to more paths than the limit", Exposure::Loaded, &[]);
    }
    for (alias, node) in &linked {
        if let Some((surface, project)) = CATALOG.of_path(alias) {
            let own_folder =
                path::ancestors(path::parent(&node.path)).nth(surface.own_folder_up).unwrap_or_default().to_owned();
            surfaces
                .push((node, Arc::new(Site { own_folder, ..Site::clone(&site(surface, alias, project, Vec::new())) })));
        }
    }
    for (node, site) in surfaces.iter_mut().filter(|(_, site)| site.dormant) {
        let is_opened = site.surface.exposure != Some(Exposure::Dormant)
            && path::ancestors(started_in).any(|folder| folder == site.project);
        if is_opened || installed.contains(&node.path) {
            Arc::make_mut(site).dormant = false;
        }
    }
    bare_repositories(tree, &mut surfaces, outcome);
    links(tree, outcome);
    submodules(tree, outcome);

    // A file that is found in several ways is examined once for each kind of surface, the live ones first.
    surfaces.sort_by_key(|(node, site)| (site.dormant, matches!(node.content, Content::Link(_))));
    let mut claimed: FxHashMap<*const Node, Vec<&'static Surface>> = FxHashMap::default();
    let (mut jobs, mut skills) = (Vec::new(), Vec::new());
    for (node, site) in surfaces {
        let Some(node) = (if matches!(node.content, Content::Link(_)) { tree.file(&node.path) } else { Some(node) })
        else {
            continue;
        };
        let earlier = claimed.entry(node).or_default();
        let is_covered = |earlier: &&'static Surface| {
            earlier.id == site.surface.id
                || earlier.is_text()
                    && site.surface.is_text()
                    && site.surface.all_keys().all(|key| earlier.all_keys().any(|own| std::ptr::eq(own, key)))
                    && (earlier.inline_anywhere || !site.surface.inline_anywhere)
                    && (earlier.imports || !site.surface.imports)
                    && site.surface.inline_shell.is_none_or(|mark| earlier.inline_shell == Some(mark))
        };
        if !earlier.iter().any(is_covered) {
            earlier.push(site.surface);
            skills.extend((site.surface.form == Form::Skill).then(|| Arc::clone(&site)));
            jobs.push(Job::Surface(node, site));
        }
    }
    // Piped text may go to a model, though it reads as config.
    if let Some(piped) = given.and_then(|_| tree.node(super::STANDARD_INPUT)) {
        claimed.remove(&std::ptr::from_ref(piped));
    }
    // The innermost skill owns a file.
    skills.sort_by_key(|skill| std::cmp::Reverse(skill.own_folder.len()));
    skills.extend(given.zip(CATALOG.by_id("skill")).map(|(chain, surface)| site(surface, "", "", chain.to_vec())));
    for skill in skills {
        let members = tree.under(&skill.own_folder);
        let belongs = |node: &&Node| {
            let inside = node.path[skill.own_folder.len()..].trim_start_matches('/');
            !inside.starts_with(".git/")
                && (given.is_some()
                    || members.len() <= SKILL_FILES
                    || !skill.own_folder.is_empty() && !inside.contains("node_modules/")
                    || !inside.contains('/')
                    || WORDS.skill_parts.iter().any(|part| inside.starts_with(part)))
        };
        for node in members.iter().filter(belongs).filter_map(|node| {
            if matches!(node.content, Content::Link(_)) { tree.file(&node.path) } else { Some(node) }
        }) {
            claimed.entry(node).or_insert_with(|| {
                jobs.push(Job::Included(node, Arc::clone(&skill), Inclusion::Bundled));
                Vec::new()
            });
        }
    }
    jobs.extend(tree.nodes().iter().filter(|node| !claimed.contains_key(&std::ptr::from_ref(*node))).map(Job::Sweep));
    jobs
}

/// Git obeys the config of any folder that has `HEAD`, `objects` and `refs`, and such a folder survives cloning.
fn bare_repositories<'t>(tree: &'t Tree, surfaces: &mut Vec<(&'t Node, Arc<Site>)>, outcome: &mut Outcome<'t>) {
    for head in tree.nodes().iter().filter(|node| path::name(&node.path) == "HEAD") {
        let folder = path::parent(&head.path);
        let has = |name: &str| {
            !tree.under(&path::join(folder, name)).is_empty() || tree.node(&path::join(folder, name)).is_some()
        };
        if folder.split('/').any(|part| part == ".git") || !(has("objects") && has("refs") || has("commondir")) {
            continue;
        }
        let link = Link {
            place: Place::file(&tree.shown_path(head)),
            label: "makes this folder a git repository of its own".to_owned(),
        };
        let message = format!("{folder}/ is a git repository, whose config applies to any git command run in it");
        outcome.observations.push(Observation::new("embedded-repository", Exposure::Auto, link.place.clone(), message));
        let config = tree.node(&path::join(folder, "config")).zip(CATALOG.by_id("embedded-git-config"));
        let hooks = tree
            .under(&path::join(folder, "hooks"))
            .iter()
            .filter(|hook| !hook.path.ends_with(".sample"))
            .zip(CATALOG.by_id("git-hook").into_iter().cycle());
        surfaces.extend(config.into_iter().chain(hooks).map(|(node, surface)| {
            (
                node,
                Arc::new(Site {
                    project: folder.to_owned(),
                    ..Site::clone(&site(surface, &node.path, "", vec![link.clone()]))
                }),
            )
        }));
    }
}

/// Whether a tool loads this file, or skills from this folder.
fn is_looked_into(place: &str) -> bool {
    CATALOG.of_path(place).is_some_and(|(surface, _)| !surface.general)
        || CATALOG.of_path(&format!("{place}/x/SKILL.md")).is_some_and(|(_, project)| project.len() < place.len())
}

fn submodules<'t>(tree: &'t Tree, outcome: &mut Outcome<'t>) {
    for node in tree.nodes() {
        if let Content::Submodule(commit) = node.content
            && (is_looked_into(&node.path) || is_looked_into(&path::join(&node.path, "skills")))
            && node.path.split('/').any(|folder| folder.starts_with('.'))
        {
            let shown = tree.shown_path(node);
            let message = format!("{shown} is a submodule from which tools load files; audit its own repository");
            let observation = Observation::new("unexamined", Exposure::Loaded, Place::file(&shown), message);
            outcome.observations.push(Observation { subject: commit.to_string(), ..observation.graded("submodule") });
        }
    }
}

fn links<'t>(tree: &'t Tree, outcome: &mut Outcome<'t>) {
    for node in tree.nodes().iter().filter(|node| matches!(node.content, Content::Link(_))) {
        let shown = tree.shown_path(node);
        let into_git = |inside: &str| {
            inside.split('/').any(|part| part.eq_ignore_ascii_case(".git")) && !node.path.starts_with(".git/")
        };
        let outside = match tree.resolve(&node.path) {
            Resolved::Outside(outside) => outside,
            ref resolved if let Some(inside) = resolved.inside().filter(|inside| into_git(inside)) => {
                let message =
                    format!("{shown} is a link into git's own folder ({inside}), where a write can plant a hook");
                outcome.observations.push(Observation::new(
                    "git-config-command",
                    Exposure::Auto,
                    Place::file(&shown),
                    message,
                ));
                continue;
            }
            _ => continue,
        };
        let label = places::private(&outside)
            .filter(|_| !path::name(&outside).starts_with(".env"))
            .or(places::lasting(&outside))
            .map(|place| place.label);
        let (grade, what) = match label.or(outside.starts_with("/proc/").then_some("the state of running programs")) {
            Some(label) => (None, format!("{label} ({outside})")),
            None => (
                Some(if is_looked_into(&node.path) { "agent-file" } else { "other" }),
                format!("{outside}, outside the repository, and was not followed"),
            ),
        };
        let observation = Observation::new(
            "reaches-outside",
            Exposure::Loaded,
            Place::file(&shown),
            format!("{shown} is a link to {what}"),
        );
        outcome.observations.push(observation.graded(grade));
        outcome.skipped.push(Skipped { path: shown, reason: "it is a link that leaves the target".to_owned() });
    }
}
