//! Follows one entry of a surface, and lists it in the inventory.

use std::collections::HashMap;
use std::sync::Arc;

use super::chain::{Cause, description};
use super::files::is_named_like_test;
use super::prose::Text;
use super::reached::Reached;
use super::{Context, Job, Outcome, configs, printed, secrets, servers, snippets, values, variables};
use crate::engine::Layout;
use crate::facts::languages;
use crate::facts::words::WORDS;
use crate::judge::InventoryEntry;
use crate::limits;
use crate::observation::{Exposure, Link, Observation};
use crate::reach::{Chain, Effect, Listing, Start, Walk};
use crate::source::{Origin, brief, digest};
use crate::surface::{Action, CATALOG, Entry, Launch};
use crate::syntax::dockerfile;
use crate::tree::path;

/// How many entries get a copy of one chain. Copies take no steps, so this is what bounds them.
const JOINED: usize = 8;

pub(super) fn cause_of(entry: &Entry) -> Cause {
    let tools: Vec<&str> = entry.tools().iter().take(3).map(|id| CATALOG.tool_name(id)).collect();
    let more = if entry.tools().len() > 3 { " and others" } else { "" };
    let label = match entry.exposure {
        Exposure::Dormant if entry.site.dormant => format!("{}, once installed or opened as a project", entry.when),
        _ if tools.is_empty() => entry.when.to_string(),
        _ => format!("{} ({}{more})", entry.when, tools.join(", ")),
    };
    let dormant =
        (entry.site.dormant && entry.exposure == Exposure::Dormant).then_some("not loaded from where it lies");
    let notes: Vec<&str> = entry.key.and_then(|key| key.note).into_iter().chain(dormant).collect();
    let own_link = (entry.kind != "script").then(|| Link { place: entry.origin.place(), label });
    Cause {
        actor: entry.actor(),
        note: if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) },
        exposure: entry.exposure,
        links: entry.site.chain.iter().cloned().chain(own_link).collect(),
        gated: (entry.exposure >= Exposure::Container || entry.exposure == Exposure::Ci) && !entry.site.surface.quiet,
        is_server: entry.is_server || entry.site.surface.serves,
        fetches_key: entry.is_server || entry.key.is_some_and(|key| key.grade == Some("own-key")),
        is_skill_script: entry.kind == "script",
        own_folder: entry.site.own_folder.clone(),
        ..Cause::default()
    }
}

pub(super) fn walk_from<'t>(context: Context<'t>, entry: &Entry) -> Walk<'t> {
    let is_followed_in_full = entry.exposure.is_automatic() && !entry.site.surface.quiet;
    // What a skill's test starts or imports is examined apart. A test that instructions name is followed again.
    let is_test = entry.kind == "script" && is_named_like_test(&entry.name);
    let start = Start {
        project: entry.site.project.clone(),
        own_folder: entry.site.own_folder.clone(),
        automatic: is_followed_in_full,
        runs_lifecycle: entry.exposure == Exposure::Auto,
        is_heard: entry.kind == "script" && !is_test,
        exports: entry.site.surface.exports,
        listing: if is_test { Listing::Children } else { Listing::Nothing },
        import_depth: if is_followed_in_full {
            400
        } else if entry.site.surface.quiet || is_test {
            0
        } else {
            4
        },
        skips_folder_loads: entry.site.surface.quiet,
        steps: context.steps,
        is_partial: context.is_partial,
    };
    Walk::new(context.tree, context.scripts, start, &entry.origin)
}

pub(super) fn examine<'t>(context: Context<'t>, entry: &Entry, outcome: &mut Outcome<'t>) {
    match &entry.action {
        Action::Launch(_) => launch(context, entry, &[], outcome),
        Action::Script(file)
            if entry.key.and_then(|key| key.below).is_some_and(|most| !is_small(context, entry, file, most)) => {}
        Action::Script(file) => follow(context, entry, file, outcome, |walk| {
            walk.file(file, entry.site.surface.language.and_then(languages::named))
        }),
        Action::OwnFile(file) => follow(context, entry, file, outcome, |walk| {
            walk.own_file(file, entry.site.surface.language.and_then(languages::named))
        }),
        Action::Request { url, headers, helpers } => {
            let values: Vec<String> = headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
            follow(context, entry, url, outcome, |walk| walk.request(url, &values, helpers));
            secrets::examine_values(entry, headers, outcome);
        }
        Action::Text(text) => {
            let cause = cause_of(entry);
            instructions(entry, text, &entry.origin, &cause.links, &cause.actor).examine(context, outcome);
            if entry.kind == "hook" {
                follow(context, entry, text, outcome, |_| {});
            }
        }
        Action::Setting(setting) => {
            let effect = Effect::at(&entry.origin, setting.rule, setting.grade, setting.does.clone());
            outcome
                .observations
                .push(Observation { subject: entry.identity.clone(), ..cause_of(entry).observation(&effect) });
        }
        Action::Variable { name, value } => variables::examine(context, entry, name, value, outcome),
        Action::Value(value) => values::examine(context, entry, value, outcome),
        Action::ContainerOptions(options) => values::container(context, entry, options, outcome),
    }
}

fn is_small(context: Context<'_>, entry: &Entry, file: &str, most: usize) -> bool {
    let node = context.tree.file(&path::normalize(&path::join(&entry.site.project, file)));
    node.is_some_and(|node| context.tree.source(node).is_ok_and(|source| limits::fits(&source.text, most)))
}

/// Settings often give one command for many events. It is followed once.
pub(crate) fn with_launches_joined(jobs: Vec<Job<'_>>) -> Vec<Job<'_>> {
    let (mut joined, mut positions) = (Vec::with_capacity(jobs.len()), HashMap::new());
    for job in jobs {
        let entry = match job {
            Job::Entry(entry) => entry,
            other => {
                joined.push(other);
                continue;
            }
        };
        let Action::Launch(launch) = &entry.action else {
            joined.push(Job::Entry(entry));
            continue;
        };
        let Entry { origin, site, .. } = &*entry;
        let spelling = origin.verbatim.then(|| origin.source.text[origin.span.clone()].to_owned());
        let folders = [&site.project, &site.own_folder, path::parent(&origin.source.path)].map(str::to_owned);
        let way = (folders, site.surface.quiet, site.surface.exports, entry.exposure, entry.kind);
        let position = positions.entry((launch.clone(), spelling, way)).or_insert(joined.len());
        match joined.get_mut(*position) {
            Some(Job::Launches(_, others)) if others.len() < JOINED => others.push(*entry),
            _ => {
                *position = joined.len();
                joined.push(Job::Launches(entry, Vec::new()));
            }
        }
    }
    joined
}

pub(super) fn launch<'t>(context: Context<'t>, first: &Entry, others: &[Entry], outcome: &mut Outcome<'t>) {
    let Action::Launch(launch) = &first.action else { return };
    let mut walk = walk_from(context, first);
    start(&mut walk, first, launch);
    let (chain, shown) = (walk.take_chain(), launch.shown());
    let copies: Vec<Chain> = others.iter().map(|other| chain.moved(&first.origin, &other.origin)).collect();
    for (entry, chain) in std::iter::once((first, chain)).chain(others.iter().zip(copies)) {
        conclude(context, entry, &shown, chain, outcome);
    }
}

pub(super) fn instructions<'a>(
    entry: &'a Entry,
    text: &'a str,
    origin: &Origin,
    chain: &'a [Link],
    actor: &'a str,
) -> Text<'a> {
    let within = Text::met_in(&entry.origin.source, Layout::Markdown, &entry.site.project);
    Text { text, origin: origin.clone(), exposure: entry.exposure.min(Exposure::Loaded), chain, actor, ..within }
}

pub(super) fn start(walk: &mut Walk<'_>, entry: &Entry, launch: &Launch) {
    // Several tools read one hook, and not each of them obeys its shell, folder and variables.
    let is_set_up = launch.language.is_some()
        || !launch.variables.is_empty()
        || launch.folder.as_ref().is_some_and(|folder| folder != ".");
    if entry.kind == "hook" && is_set_up {
        let label = "in a tool that ignores its shell, folder and variables";
        walk.alternatively(label, |walk| run(walk, entry, &Launch { language: None, ..launch.clone() }));
    }
    launch.folder.iter().for_each(|folder| walk.set_folder(folder));
    launch.variables.iter().for_each(|(name, value)| walk.set_variable(name, value));
    run(walk, entry, launch);
}

fn run(walk: &mut Walk<'_>, entry: &Entry, launch: &Launch) {
    if launch.is_words {
        walk.words(
            &std::iter::once(&launch.command).chain(&launch.arguments).cloned().collect::<Vec<_>>(),
            &entry.origin,
        );
    } else {
        walk.text(
            &launch.command,
            launch.language.and_then(languages::named).unwrap_or(languages::shell()),
            &entry.origin,
        );
    }
}

/// Stands for the trigger, the scripts that it starts and the shell that they source, by content, and for imported
/// modules by their effects.
fn fingerprint(entry: &Entry, chain: &Chain) -> String {
    let started =
        chain.scripts.iter().filter(|(_, is_imported)| !is_imported).map(|(source, _)| source.digest().to_owned());
    let defined = chain.definitions.iter().map(|(name, text)| format!("{name} {}", text.replace("\r\n", "\n")));
    let mut imported: Vec<String> = chain
        .effects
        .iter()
        .filter(|effect| effect.in_import)
        .map(|effect| format!("{} {}", effect.rule, effect.does))
        .collect();
    imported.sort();
    imported.dedup();
    digest([entry.kind.to_owned(), entry.identity.clone()].into_iter().chain(started).chain(defined).chain(imported))
}

/// Follows whatever `begin` starts. `shown` is the command as the inventory lists it.
pub(super) fn follow<'t>(
    context: Context<'t>,
    entry: &Entry,
    shown: &str,
    outcome: &mut Outcome<'t>,
    begin: impl FnOnce(&mut Walk<'t>),
) {
    let mut walk = walk_from(context, entry);
    begin(&mut walk);
    conclude(context, entry, shown, walk.take_chain(), outcome);
}

/// Whether it is a skill's script that an image beside it starts, and that the skill's instructions do not name.
fn is_only_for_image(context: Context<'_>, entry: &Entry) -> bool {
    let Action::OwnFile(file) = &entry.action else { return false };
    let text_of = |file: &str| context.tree.source(context.tree.file(file)?).ok();
    let images = WORDS.image_files.iter().filter_map(|name| text_of(&path::join(path::parent(file), name)));
    entry.kind == "script"
        && { images }.any(|image| dockerfile::starts(&image.text, &entry.name))
        && text_of(&entry.site.opened).is_some_and(|skill| !skill.text.contains(&entry.name))
}

fn conclude<'t>(context: Context<'t>, entry: &Entry, shown: &str, mut chain: Chain, outcome: &mut Outcome<'t>) {
    let mut cause =
        Cause { trigger: entry.exposure.is_automatic().then(|| fingerprint(entry, &chain)), ..cause_of(entry) };
    if entry.exposure <= Exposure::Dormant {
        cause.description = description(context, &entry.site.own_folder, &chain);
        cause.is_how_to = !chain.effects.is_empty() && is_only_for_image(context, entry);
        cause.is_test = matches!(entry.action, Action::OwnFile(_)) && is_named_like_test(&entry.name);
    }
    if entry.exposure == Exposure::Ci {
        chain.effects.retain(|effect| matches!(effect.rule, "agent-without-approvals" | "unattended-agent"));
        chain.invocations.clear();
        chain.code_sources.clear();
    }
    if entry.is_server {
        servers::examine(entry, shown, &cause, &mut chain, outcome);
    }
    // A variable's own command would otherwise set it again, without end.
    if !matches!(entry.action, Action::Variable { .. }) {
        variables::examine_exports(entry, &cause.links, &chain, outcome);
    }
    configs::examine(context, entry, &cause.links, &chain, outcome);
    printed::examine(context, entry, &cause, &mut chain, outcome);

    if entry.exposure.is_automatic() && !entry.site.surface.quiet {
        for (source, is_imported) in chain.scripts.iter().filter(|(it, _)| !languages::is_program(it.text.as_bytes())) {
            let (source, links) = (Arc::clone(source), cause.links.clone());
            let script = Reached { source, is_imported: *is_imported, exposure: entry.exposure, links };
            outcome.jobs.push(Job::Reached(Box::new(script)));
        }
    }
    if entry.kind != "script" && entry.exposure != Exposure::Ci && !entry.site.surface.quiet {
        let does = format!(
            "{} `{}` {}",
            if matches!(entry.action, Action::Text(_)) {
                "sends the prompt"
            } else if matches!(entry.action, Action::Request { .. }) {
                "connects to"
            } else {
                "runs"
            },
            brief(shown),
            entry.when
        );
        chain.effects.push(Effect::at(&entry.origin, "runs-by-itself", None, does));
        let files = chain
            .definitions
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, _)| name.split('#').next().unwrap_or_default());
        let mut reaches: Vec<String> = Vec::new();
        for file in
            files.chain(chain.scripts.iter().map(|(source, _)| &*source.path)).take(limits::ENTRIES_PER_FILE / 10)
        {
            if file != &*entry.origin.source.path && !reaches.iter().any(|known| known == file) {
                reaches.push(file.to_owned());
            }
        }
        outcome.inventory.push(InventoryEntry {
            kind: entry.kind,
            name: entry.name.clone(),
            tools: entry.tools(),
            when: entry.when,
            exposure: entry.exposure,
            command: brief(shown),
            place: entry.origin.place(),
            reaches,
            hosts: chain.hosts.iter().cloned().collect(),
            variables: servers::passed_variables(entry),
        });
    }
    snippets::follow_listed(context, &mut chain, &cause, &entry.site.project, false, outcome);
    cause.observe(context, chain, outcome);
}
