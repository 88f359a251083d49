//! The checks. Each looks at one file or one entry and yields observations, and perhaps more work. None rates or prints.

mod chain;
mod concealment;
mod config;
mod configs;
mod editor;
pub(crate) mod entry;
mod files;
mod grants;
mod instructions;
pub(crate) mod layout;
pub(crate) mod masking;
pub(crate) mod owners;
mod printed;
mod prose;
mod reached;
mod secrets;
mod servers;
mod shown;
mod snippets;
mod sweep;
mod unattended;
mod values;
mod variables;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use self::files::{Buffers, is_document, is_named_like_test, is_script_too, is_text};
use crate::engine::Rules;
use crate::install::{Mention, Redirect};
use crate::judge::{InventoryEntry, Skipped};
use crate::observation::{Exposure, Link, Observation};
use crate::reach::Scripts;
use crate::surface::{Entry, Site};
use crate::tree::{Node, Tree};

/// The path under which text from standard input is audited.
pub(crate) const STANDARD_INPUT: &str = "<stdin>";

/// Which files are looked at, and as what.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'s> {
    /// Files that nothing loads or runs are looked at only if they are among these.
    pub changed: Option<&'s FxHashSet<String>>,
    /// Every file is handed to the agent, by way of these links.
    pub given: Option<&'s [Link]>,
    /// Config is live in this folder and those above it.
    pub started_in: &'s str,
    /// And so are these files.
    pub installed: &'s [String],
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'t> {
    pub tree: &'t Tree,
    pub rules: &'static Rules,
    pub scripts: &'t Scripts,
    /// How many steps one trigger may take.
    pub steps: usize,
    /// The target is a few files, without the folder that they came from.
    pub is_partial: bool,
}

/// How an instruction file brings in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Inclusion {
    Imported,
    /// It lies in the skill's folder.
    Bundled,
    /// It is only named or linked.
    Named,
    /// Data or a template in the skill's folder, which the skill names.
    Consulted,
}

pub(crate) enum Job<'t> {
    /// A file that no tool looks for.
    Sweep(&'t Node),
    Surface(&'t Node, Arc<Site>),
    /// A file that comes with instructions.
    Included(&'t Node, Arc<Site>, Inclusion),
    /// A script that instructions start.
    Named(&'t Node, Box<snippets::Named>),
    Entry(Box<Entry>),
    /// An entry that starts a command, and others that start the same one in the same way.
    Launches(Box<Entry>, Vec<Entry>),
    Reached(Box<reached::Reached>),
    Archive(&'t Node, Exposure, Vec<Link>),
}

#[derive(Default)]
pub(crate) struct Outcome<'t> {
    pub observations: Vec<Observation>,
    pub inventory: Vec<InventoryEntry>,
    pub mentions: Vec<Mention>,
    pub redirects: Vec<Redirect>,
    /// Files that are given to the model, each with its kind.
    pub loaded: Vec<(String, &'static str)>,
    pub skipped: Vec<Skipped>,
    /// The files that were read, each with its size, or none if it is binary.
    pub examined: Vec<(&'t Node, Option<usize>)>,
    pub jobs: Vec<Job<'t>>,
    pub ran_out_of_steps: bool,
    pub steps_taken: usize,
}

impl<'t> Outcome<'t> {
    pub(crate) fn append(&mut self, mut other: Self) {
        self.examined.append(&mut other.examined);
        self.jobs.append(&mut other.jobs);
        self.append_results(other);
    }

    /// Takes all that does not refer to the other's tree.
    pub(crate) fn append_results(&mut self, mut other: Outcome<'_>) {
        self.observations.append(&mut other.observations);
        self.inventory.append(&mut other.inventory);
        self.mentions.append(&mut other.mentions);
        self.redirects.append(&mut other.redirects);
        self.loaded.append(&mut other.loaded);
        self.skipped.append(&mut other.skipped);
    }

    /// A file was not examined in full. Where an agent would load or run it, that is a finding.
    pub(crate) fn skip(&mut self, path: String, reason: &str, exposure: Exposure, chain: &[Link]) {
        let message = format!("{path} was not examined in full: {reason}");
        let observation = Observation::new("unexamined", exposure, crate::source::Place::file(&path), message);
        self.observations.push(Observation { chain: chain.to_vec(), ..observation });
        self.skipped.push(Skipped { path, reason: reason.to_owned() });
    }
}

impl<'t> Job<'t> {
    pub(crate) fn run(&self, context: Context<'t>, buffers: &mut Buffers, outcome: &mut Outcome<'t>) {
        match self {
            Self::Sweep(node) => files::sweep(context, node, buffers, outcome),
            Self::Surface(node, site) => files::surface(context, node, site, buffers, outcome),
            Self::Included(node, site, inclusion) => files::included(context, node, site, *inclusion, buffers, outcome),
            Self::Named(node, named) => snippets::follow(context, node, named, outcome),
            Self::Entry(entry) => entry::examine(context, entry, outcome),
            Self::Launches(first, others) => entry::launch(context, first, others, outcome),
            Self::Reached(script) => reached::examine(context, script, outcome),
            // Opening an archive starts a whole audit, which is not a check's to do.
            Self::Archive(..) => {}
        }
    }

    pub(crate) fn is_trigger(&self) -> bool {
        matches!(self, Self::Entry(entry) | Self::Launches(entry, _) if entry.kind != "script")
    }

    /// The file that it is about, and how exposed that is.
    pub(crate) fn subject(&self, tree: &Tree) -> (String, Exposure) {
        match self {
            Self::Sweep(node) => (tree.shown_path(node), Exposure::Read),
            Self::Surface(node, _) | Self::Included(node, ..) | Self::Named(node, _) | Self::Archive(node, ..) => {
                (tree.shown_path(node), Exposure::Loaded)
            }
            Self::Reached(script) => (script.source.path.to_string(), script.exposure),
            Self::Entry(entry) | Self::Launches(entry, _) => (entry.origin.source.path.to_string(), entry.exposure),
        }
    }
}
