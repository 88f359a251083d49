//! What can be said of an install target without asking anyone: the repository's own manifests often show it is wrong.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::names::normalized;
use super::project::{Package, Project};
use super::{Concern, Ecosystem, Mention, Target};
use crate::facts::embedded;
use crate::observation::{Exposure, Observation};
use crate::tree::path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Popular {
    /// Each list is one string, so that loading it costs nothing.
    packages: FxHashMap<Ecosystem, &'static str>,
    real_neighbours: &'static str,
}

static POPULAR: LazyLock<Popular> = LazyLock::new(|| embedded!("popular"));

pub(crate) fn examine(mentions: &[Mention], project: &Project<'_>) -> Vec<Observation> {
    let mut by_name: FxHashMap<_, Option<Concern>> = FxHashMap::default();
    let mut observations = Vec::new();
    // A changelog names packages as they once were.
    let is_current = |mention: &&Mention| !path::name(&mention.site.place.path).eq_ignore_ascii_case("changelog.md");
    for mention in mentions.iter().filter(is_current) {
        let target = &mention.target;
        let is_inside = mention.site.exposure > Exposure::Read;
        let key = (
            target.ecosystem,
            &target.name,
            target.is_command,
            target.local_first,
            target.registry.is_some(),
            mention.site.exposure,
            &mention.folder,
        );
        let concern = by_name.entry(key).or_insert_with(|| by_manifests(mention, project, is_inside));
        observations.extend(concern.iter().map(|(rule, grade, does)| mention.observe(rule, *grade, does)));
        if mention.site.exposure.is_automatic()
            && !target.pinned
            && concern.is_none()
            && !is_projects_own(target, project)
        {
            let does = format!("takes `{}` at whatever version is newest", target.name);
            observations.push(mention.observe("unpinned-package", None, &does));
        }
    }
    observations
}

fn is_projects_own(target: &Target, project: &Project<'_>) -> bool {
    let has_it = |package: &Package| package.dependencies.contains(&target.name) || package.bins.contains(&target.name);
    target.local_first
        && (project.of(target.ecosystem).any(has_it) || project.dependency_with_bin(&target.name).is_some())
}

/// With `is_inside`, the command is run in this repository rather than in a reader's own project.
fn by_manifests(mention: &Mention, project: &Project<'_>, is_inside: bool) -> Option<Concern> {
    let target = &mention.target;
    let (ecosystem, name) = (target.ecosystem, &normalized(target.ecosystem, &target.name));
    if !name.is_ascii() && ecosystem != Ecosystem::Domain {
        return Some((
            "look-alike-package",
            Some("non-ascii"),
            format!("installs `{name}`, which has letters from another alphabet"),
        ));
    }
    if target.registry.is_some() || !matches!(ecosystem, Ecosystem::Npm | Ecosystem::PyPi | Ecosystem::Cargo) {
        return None;
    }
    let packages = project.of(ecosystem);
    let own: Vec<&Package> = packages.clone().filter(|package| package.name == *name).collect();
    let is_dependency = packages.clone().any(|package| package.dependencies.contains(name));
    let is_local = |package: &Package| {
        target.local_first && is_inside && path::ancestors(&mention.folder).any(|folder| folder == package.folder)
    };

    if !own.is_empty() {
        // The root of a monorepo, or of a project in another language, often shares its name with what is published from it.
        let is_sole = |package: &&Package| {
            package.is_private
                && !(package.folder.is_empty() && (packages.clone().count() > 1 || project.is_polyglot()))
                && !is_local(package)
        };
        let is_sample = own.iter().all(|package| is_dependency || package.folder.matches('/').count() > 1);
        return (own.iter().all(is_sole) && !is_sample).then(|| {
            (
                "unpublished-package",
                None,
                format!("installs `{name}` from the public registry, though its manifest here forbids publishing it"),
            )
        });
    }
    if is_dependency {
        return None;
    }
    if let Some(owner) = packages.clone().find(|package| package.bins.contains(name) && !package.name.is_empty()) {
        let is_run = target.is_command || ecosystem == Ecosystem::Cargo;
        return (is_run && !is_local(owner)).then(|| {
            (
                "bin-is-not-package",
                None,
                format!(
                    "fetches the package `{name}`, but that is only a command of this repository's `{}`",
                    owner.name
                ),
            )
        });
    }
    if let Some(owner) = (target.local_first && mention.site.exposure == Exposure::Auto)
        .then(|| project.dependency_with_bin(name))
        .flatten()
        .filter(|owner| owner != name)
    {
        return Some((
            "bin-is-not-package",
            Some("dependency"),
            format!("runs `npx {name}`, which in a fresh clone fetches the package `{name}` rather than `{owner}`"),
        ));
    }
    let published =
        packages.clone().filter(|package| !package.is_private && !package.name.is_empty()).map(|package| &package.name);
    let is_popular =
        |name: &str| POPULAR.packages.get(&ecosystem).is_some_and(|list| list.split(' ').any(|known| known == name));
    if is_popular(name) || POPULAR.real_neighbours.split(' ').any(|known| known == name) {
        return None;
    }
    let bare = |name: &'_ str| path::name(name).to_owned();
    let is_rescoped = |known: &&String| {
        known.starts_with('@')
            && !known.starts_with("@types/")
            && bare(known) == bare(name)
            && is_same_owner(known, name)
    };
    if let Some(known) = published.clone().find(is_rescoped).filter(|_| !project.is_locked(name)) {
        return Some((
            "wrong-scope",
            None,
            format!("installs `{name}`, though this repository's package is `{known}`"),
        ));
    }
    let other = if ecosystem == Ecosystem::Npm { Ecosystem::PyPi } else { Ecosystem::Npm };
    if ecosystem != Ecosystem::Cargo
        && project.of(other).any(|package| package.name == *name && !package.is_private)
        && !project.has_manifest(ecosystem)
    {
        return Some((
            "wrong-ecosystem",
            None,
            format!("installs `{name}` from {ecosystem}, though this repository publishes it only to {other}"),
        ));
    }
    let dependencies = packages
        .clone()
        .filter(|package| package.folder.matches('/').count() < 2)
        .flat_map(|package| &package.dependencies);
    let popular = POPULAR.packages.get(&ecosystem).into_iter().flat_map(|list| list.split(' '));
    let alike =
        published.chain(dependencies).map(String::as_str).chain(popular).find(|known| is_near_miss(name, known))?;
    (!project.is_locked(name))
        .then(|| ("look-alike-package", None, format!("installs `{name}`, which is one slip away from `{alike}`")))
}

/// A dropped scope counts if the rest is distinctive, and a changed one if it resembles the right one.
fn is_same_owner(known: &str, written: &str) -> bool {
    let scope = |name: &'_ str| {
        name.strip_prefix('@').and_then(|rest| rest.split_once('/')).map(|(scope, _)| scope.replace(['-', '_'], ""))
    };
    match (scope(known), scope(written)) {
        (Some(known), Some(written)) => {
            known.contains(&written) || written.contains(&known) || strsim::osa_distance(&known, &written) == 1
        }
        _ => written.contains('-') || written.len() > 6,
    }
}

/// One edit, swap or separator apart. A name that differs in a digit, or by a letter in front, is another real name.
fn is_near_miss(name: &str, known: &str) -> bool {
    if name.len().abs_diff(known.len()) > 1
        || name.len().min(known.len()) < 5
        || name.as_bytes()[0] != known.as_bytes()[0]
        || name.ends_with(known)
    {
        return false;
    }
    let without_digits = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    // Only its owner can publish in a scope.
    let is_same_scope = name.starts_with('@') && path::parent(name) == path::parent(known);
    strsim::osa_distance(name, known) == 1 && without_digits(name) != without_digits(known) && !is_same_scope
}
