//! What the repository's own manifests say: its packages, their commands and dependencies, and which names are private.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::names::normalized;
use super::{Ecosystem, Redirect, Target, grammar};
use crate::facts::hosts::Address;
use crate::limits;
use crate::syntax::data::{self, Format, Value};
use crate::tree::{Node, Tree, path};

#[derive(Debug)]
pub(super) struct Package {
    pub ecosystem: Ecosystem,
    pub folder: String,
    pub name: String,
    /// Its manifest forbids publishing it.
    pub is_private: bool,
    /// It is published to a registry of its own.
    is_elsewhere: bool,
    pub bins: Vec<String>,
    pub dependencies: Vec<String>,
    /// Dependencies that are pinned to another source.
    sourced: Vec<String>,
}

pub(crate) struct Project<'t> {
    tree: &'t Tree,
    pub(super) packages: Vec<Package>,
    redirects: &'t [Redirect],
    locks: std::sync::OnceLock<Vec<String>>,
    npm_lock: std::sync::OnceLock<NpmLock>,
}

#[derive(Default)]
struct NpmLock {
    /// Each command with the package that has it.
    bins: Vec<(String, String)>,
    from_elsewhere: FxHashSet<String>,
}

const MANIFESTS: [(&str, Ecosystem); 3] =
    [("package.json", Ecosystem::Npm), ("pyproject.toml", Ecosystem::PyPi), ("Cargo.toml", Ecosystem::Cargo)];
fn keys<'v>(tables: impl IntoIterator<Item = Option<&'v Value>>) -> impl Iterator<Item = &'v str> {
    tables.into_iter().flatten().flat_map(Value::pairs).map(|pair| pair.key.as_str())
}

fn package(tree: &Tree, node: &Node, ecosystem: Ecosystem) -> Option<Package> {
    let source = tree.source(node).ok().filter(|source| source.text.len() <= limits::PARSED_BYTES)?;
    let root = data::parse(if ecosystem == Ecosystem::Npm { Format::Json } else { Format::Toml }, &source.text).value;
    let own = root
        .get("project")
        .or(root.at(&["tool", "poetry"]))
        .or(root.get("package"))
        .filter(|_| ecosystem != Ecosystem::Npm)
        .unwrap_or(&root);
    let name = own.text_at("name").unwrap_or_default();
    let texts = |key: &'static str| own.all(key).flat_map(Value::descendants).filter_map(Value::text);
    let (bins, mut dependencies): (Vec<&str>, Vec<String>) = match ecosystem {
        Ecosystem::Npm => {
            let sole = own.text_at("bin").map(|_| path::name(name));
            (
                keys([own.get("bin")]).chain(sole).collect(),
                keys(
                    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"]
                        .map(|key| own.get(key)),
                )
                .map(str::to_owned)
                .collect(),
            )
        }
        Ecosystem::PyPi => {
            let lines = texts("dependencies")
                .chain(texts("optional-dependencies"))
                .chain(root.all("dependency-groups").flat_map(Value::descendants).filter_map(Value::text));
            let names =
                lines.filter_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next());
            (
                keys([own.get("scripts")]).collect(),
                names.chain(keys([own.get("dependencies")])).map(str::to_owned).collect(),
            )
        }
        _ => {
            let bins = root.all("bin").flat_map(Value::items).filter_map(|bin| bin.text_at("name"));
            (
                bins.collect(),
                keys([root.get("dependencies"), root.get("dev-dependencies"), root.at(&["workspace", "dependencies"])])
                    .map(str::to_owned)
                    .collect(),
            )
        }
    };
    dependencies.iter_mut().for_each(|name| *name = normalized(ecosystem, name));
    let registry = own.at(&["publishConfig", "registry"]).and_then(Value::text);
    Some(Package {
        ecosystem,
        folder: path::parent(&node.path).to_owned(),
        name: normalized(ecosystem, name),
        is_private: own.text_at("private") == Some("true")
            || own.text_at("publish") == Some("false")
            || texts("classifiers").any(|classifier| classifier.starts_with("Private ::")),
        is_elsewhere: registry.is_some_and(|url| !Address::parse(url).is_default_registry()),
        bins: bins.into_iter().map(|bin| normalized(ecosystem, bin)).collect(),
        dependencies,
        sourced: root
            .at(&["tool", "uv", "sources"])
            .into_iter()
            .flat_map(Value::pairs)
            .filter(|pair| pair.value.get("index").is_some() || pair.value.get("git").is_some())
            .map(|pair| normalized(ecosystem, &pair.key))
            .collect(),
    })
}

impl<'t> Project<'t> {
    /// Reads the manifests of the ecosystems in `wanted`.
    pub(crate) fn read(tree: &'t Tree, redirects: &'t [Redirect], wanted: &FxHashSet<Ecosystem>) -> Self {
        let is_script = |ecosystem: &Ecosystem| matches!(ecosystem, Ecosystem::Npm | Ecosystem::PyPi);
        let is_wanted =
            |ecosystem: Ecosystem| wanted.contains(&ecosystem) || is_script(&ecosystem) && wanted.iter().any(is_script);
        let kind = |node: &Node| {
            MANIFESTS.iter().find(|(name, ecosystem)| {
                path::name(&node.path) == *name && is_wanted(*ecosystem) && !node.path.contains("node_modules/")
            })
        };
        let manifests: Vec<_> =
            tree.nodes().iter().filter(|_| !wanted.is_empty()).filter_map(|node| Some((node, kind(node)?.1))).collect();
        let packages = manifests
            .into_par_iter()
            .with_min_len(8)
            .filter_map(|(node, ecosystem)| package(tree, node, ecosystem))
            .collect();
        Self { tree, packages, redirects, locks: Default::default(), npm_lock: Default::default() }
    }

    pub(super) fn of(&self, ecosystem: Ecosystem) -> impl Iterator<Item = &Package> + Clone {
        self.packages.iter().filter(move |package| package.ecosystem == ecosystem)
    }

    pub(super) fn has_manifest(&self, ecosystem: Ecosystem) -> bool {
        self.of(ecosystem).next().is_some()
            || ecosystem == Ecosystem::PyPi
                && self.tree.nodes().iter().any(|node| matches!(path::name(&node.path), "setup.py" | "setup.cfg"))
    }

    pub(super) fn is_polyglot(&self) -> bool {
        MANIFESTS.iter().map(|(name, _)| *name).chain(["go.mod"]).filter(|name| self.tree.node(name).is_some()).count()
            > 1
    }

    /// Whether any lock file names the package.
    pub(super) fn is_locked(&self, name: &str) -> bool {
        let locks = self.locks.get_or_init(|| {
            let nodes = self
                .tree
                .nodes()
                .iter()
                .filter(|node| grammar::INSTALLERS.lock_files.contains(&path::name(&node.path)));
            nodes.take(8).filter_map(|node| Some(self.tree.source(node).ok()?.text.clone())).collect()
        });
        let is_part = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        locks.iter().any(|lock| {
            lock.match_indices(name)
                .any(|(at, _)| !lock[..at].ends_with(is_part) && !lock[at + name.len()..].starts_with(is_part))
        })
    }

    fn npm_lock(&self) -> &NpmLock {
        self.npm_lock.get_or_init(|| {
            let source = self
                .tree
                .file("package-lock.json")
                .and_then(|node| self.tree.source(node).ok())
                .filter(|source| source.text.len() <= limits::PARSED_BYTES);
            let root = source.map(|source| data::parse(Format::Json, &source.text).value);
            let mut lock = NpmLock::default();
            for pair in root.iter().flat_map(|root| root.all("packages")).flat_map(Value::pairs) {
                let Some((_, name)) = pair.key.rsplit_once("node_modules/") else { continue };
                lock.bins.extend(keys([pair.value.get("bin")]).map(|bin| (bin.to_owned(), name.to_owned())));
                let resolved = pair.value.text_at("resolved").and_then(Address::find);
                lock.from_elsewhere
                    .extend(resolved.filter(|address| !address.is_default_registry()).map(|_| name.to_owned()));
            }
            lock
        })
    }

    /// The dependency that has a command of this name.
    pub(super) fn dependency_with_bin(&self, bin: &str) -> Option<&str> {
        let is_dependency = |name: &&str| {
            self.of(Ecosystem::Npm).any(|package| package.dependencies.iter().any(|dependency| dependency == name))
        };
        let well_known = grammar::INSTALLERS
            .bins
            .iter()
            .filter(|(known, _)| *known == bin)
            .map(|(_, package)| *package)
            .find(is_dependency);
        well_known.or_else(|| {
            self.npm_lock().bins.iter().find(|(known, _)| known == bin).map(|(_, package)| package.as_str())
        })
    }

    /// Whether asking a public service about the target could reveal a private name. The lock file is read only with
    /// `is_thorough`.
    pub(crate) fn is_private(&self, target: &Target, folder: &str, is_thorough: bool) -> bool {
        let name = normalized(target.ecosystem, &target.name);
        let scope = name.strip_prefix('@').and_then(|rest| rest.split('/').next());
        let applies = |redirect: &Redirect| match &redirect.scope {
            Some(own) => scope == Some(own),
            None => path::ancestors(folder).any(|above| above == redirect.folder),
        };
        let mut own = self.of(target.ecosystem).filter(|package| package.name == name).peekable();
        target.registry.is_some()
            || self.redirects.iter().any(|redirect| redirect.ecosystem == target.ecosystem && applies(redirect))
            || own.peek().is_some() && own.all(|package| package.is_private || package.is_elsewhere)
            || self.of(target.ecosystem).any(|package| {
                package.sourced.contains(&name)
                    || package.is_elsewhere
                        && scope.is_some_and(|scope| package.name.starts_with(&format!("@{scope}/")))
            })
            || is_thorough && target.ecosystem == Ecosystem::Npm && self.npm_lock().from_elsewhere.contains(&name)
    }
}
