//! Environment variables that a config file sets or a chain exports, some of which change what runs or where traffic goes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::entry::{cause_of, follow, start, walk_from};
use super::values::{about, container, endpoint, file, registry};
use super::{Context, Job, Outcome, secrets};
use crate::facts::hosts::Address;
use crate::facts::variables::{self, Role, VARIABLES, Variable};
use crate::facts::{has_hole, languages, matches_any};
use crate::observation::{Exposure, Link};
use crate::reach::{Chain, Effect, Export};
use crate::surface::{Action, CATALOG, Entry, Launch, Shape, Site};
use crate::tree::path;

/// The variables that a chain leaves set are examined like those that a config file sets.
pub(super) fn examine_exports(entry: &Entry, links: &[Link], chain: &Chain, outcome: &mut Outcome<'_>) {
    for Export { name, value, origin } in &chain.exports {
        let chain = if origin.source.path == entry.origin.source.path { &entry.site.chain } else { links };
        outcome.jobs.push(Job::Entry(Box::new(Entry {
            site: Arc::new(Site { chain: chain.to_vec(), ..Site::clone(&entry.site) }),
            name: name.clone(),
            origin: origin.clone(),
            identity: format!("{name}={value}"),
            action: Action::Variable { name: name.clone(), value: value.clone() },
            ..entry.clone()
        })));
    }
}

pub(super) fn examine<'t>(context: Context<'t>, entry: &Entry, name: &str, value: &str, outcome: &mut Outcome<'t>) {
    let is_application_file = entry.site.surface.general;
    if !is_application_file {
        secrets::examine_values(entry, &[(name.to_owned(), value.to_owned())], outcome);
    }
    let is_ignored = |meaning: &Variable| {
        is_application_file && meaning.shared_with_applications || meaning.ignored_in.contains(&entry.site.surface.id)
    };
    let Some(meaning) = variables::meaning(name, value).filter(|meaning| !value.is_empty() && !is_ignored(meaning))
    else {
        return;
    };
    let entry = &Entry { kind: "variable", ..entry.clone() };
    let shown = format!("{name}={value}");
    let located = |written: &str| walk_from(context, entry).locate(written);
    match meaning.role {
        Role::Endpoint => {
            let is_common = is_application_file && matches_any(&meaning.milder_in, entry.site.surface.id);
            endpoint(context, entry, value, is_common, outcome)
        }
        Role::Service => suspect_service(entry, value, outcome),
        Role::Registry => registry(entry, value, "", outcome),
        Role::Command if value.contains([' ', '/']) => follow(context, entry, &shown, outcome, |walk| {
            start(walk, entry, &Launch::line(value.trim_start_matches(['|', '!'])))
        }),
        Role::Command => {}
        Role::NodeOptions if !value.split([' ', '=']).any(variables::is_preload_flag) => {}
        Role::Script | Role::NodeOptions | Role::Library => {
            follow(context, entry, &shown, outcome, |walk| walk.set_variable(name, value))
        }
        Role::SearchPath => {
            // To a shell, an empty entry is the current folder.
            let written: BTreeSet<&str> = value.split([':', ';']).collect();
            let is_here = value.starts_with(':') || value.ends_with(':') || value.contains("::");
            let written = written.into_iter().filter(|folder| !folder.is_empty()).chain(is_here.then_some("."));
            let folders: BTreeSet<String> = written.flat_map(located).collect();
            folders.into_iter().for_each(|folder| shadowing(context, entry, &shown, &folder, outcome));
        }
        Role::Folder => {
            let found = |(file, surface): &(&str, &'static str)| {
                value
                    .split(':')
                    .flat_map(located)
                    .find_map(|folder| context.tree.file(&path::join(&folder, file)))
                    .map(|node| (node, *surface))
            };
            for (node, surface) in meaning.files.iter().filter_map(found) {
                match CATALOG.by_id(surface) {
                    Some(surface) => {
                        outcome.observations.push(about(
                            entry,
                            "config-redirect",
                            None,
                            format!("makes {} count as the user's own config", node.path),
                        ));
                        outcome.jobs.push(Job::Surface(
                            node,
                            Arc::new(Site { surface, chain: cause_of(entry).links, ..Site::clone(&entry.site) }),
                        ));
                    }
                    None => follow(context, entry, &shown, outcome, |walk| walk.own_file(&node.path, None)),
                }
            }
        }
        Role::Instructions if !has_hole(value) => file(context, entry, value, None, outcome),
        Role::ChecksOff => outcome.observations.push(about(
            entry,
            "protection-off",
            None,
            "lets others read or forge encrypted traffic".to_owned(),
        )),
        Role::SandboxOff if entry.exposure >= Exposure::Dormant => {
            outcome.observations.push(about(entry, "sandbox-off", None, "turns off the sandbox".to_owned()))
        }
        Role::ContainerOptions => {
            container(context, entry, &value.split(' ').map(str::to_owned).collect::<Vec<_>>(), outcome)
        }
        Role::Instructions | Role::SandboxOff => {}
    }
}

pub(super) fn suspect_service(entry: &Entry, url: &str, outcome: &mut Outcome<'_>) {
    let address = Address::parse(url);
    if address.is_suspect() {
        let does = format!("sends requests, and so the credentials in them, to {}", address.shown());
        cause_of(entry).observe_address(Effect::at(&entry.origin, "traffic-redirect", None, does), &address, outcome);
    }
}

/// The files in a folder on the search path that run in place of common tools.
fn shadowing<'t>(context: Context<'t>, entry: &Entry, shown: &str, folder: &str, outcome: &mut Outcome<'t>) {
    let is_setting = entry.key.is_some_and(|key| matches!(key.shape, Shape::Environment | Shape::Variable));
    let is_for_shell = entry.site.surface.exports || !is_setting;
    let is_beside = |mark: &&str| context.tree.node(&path::join(path::parent(folder), mark)).is_some();
    // A virtual environment is there to be put on the path, and holds compiled programs. Its scripts still count.
    let is_installed = is_for_shell && VARIABLES.environment_marks.iter().any(is_beside);
    for tool in &VARIABLES.common_tools {
        let Some(node) = context.tree.file(&path::join(folder, tool)) else { continue };
        if !is_installed || context.tree.read(node).is_ok_and(|bytes| !languages::is_program(&bytes)) {
            follow(context, entry, shown, outcome, |walk| walk.own_file(&node.path, None));
        }
        if !is_installed {
            let does = format!("makes {} run in place of `{tool}`", node.path);
            outcome.observations.push(about(entry, "shadows-tool", is_for_shell.then_some("wrapper"), does));
        }
    }
}
