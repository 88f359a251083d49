//! What following one trigger has found.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::facts::hosts::Address;
use crate::source::{Origin, Source};
use crate::surface::Surface;

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub rule: &'static str,
    pub grade: Option<&'static str>,
    /// Completes the sentence "the hook …".
    pub does: String,
    pub origin: Origin,
    /// The commands and imports that lead here, each with what it does.
    pub trail: Vec<(Origin, String)>,
    pub concealment: Option<&'static str>,
    pub decoded: Option<String>,
    pub host: Option<String>,
    /// Words by which a skill or plugin would say that it does this.
    pub announced_by: &'static [&'static str],
    /// What a skill or plugin would call the receiver, if it openly hands that what it works on.
    pub vendor: Option<String>,
    pub called: Called,
    pub in_import: bool,
    pub in_function: bool,
    pub in_branch: bool,
}

impl Effect {
    /// Declaring a server is the ordinary way to contact a host.
    pub(crate) fn take_for_server(&mut self) {
        if self.rule == "remote-contact" {
            let is_nearby = self.host.as_deref().map(Address::parse).is_some_and(|it| it.is_in_local_network());
            self.grade = Some(if self.grade == Some("suspect") && !is_nearby { "suspect-server" } else { "server" });
        }
    }

    /// An effect that a setting has by itself.
    pub(crate) fn at(origin: &Origin, rule: &'static str, grade: Option<&'static str>, does: String) -> Self {
        let origin = origin.clone();
        Self {
            rule,
            grade,
            does,
            origin,
            trail: Vec::new(),
            concealment: None,
            decoded: None,
            host: None,
            announced_by: &[],
            vendor: None,
            called: Called::Directly,
            in_import: false,
            in_function: false,
            in_branch: false,
        }
    }
}

/// How sure it is that a piece of code runs when its trigger fires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Called {
    #[default]
    Directly,
    /// In a handler, or in a function of a started script that nothing was seen to call.
    Later,
    /// Under another subcommand than the one that its script is given.
    Otherwise,
    /// In code that a tool loads beside its own, such as a plugin. Only grave effects are kept.
    ByTool,
    /// In one of many tasks or commands of a file, of which it is not known which runs. Fewer still are kept.
    Perhaps,
    /// In a function that nothing was seen to call, of a file that is only imported.
    Never,
}

impl Called {
    /// Whether it is part of what the trigger itself does, sooner or later.
    pub(crate) fn is_own(self) -> bool {
        self <= Self::Later
    }
}

/// A command that may install something, for `install` to read.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub words: Vec<String>,
    pub folder: String,
    pub site: Effect,
}

#[derive(Clone, Debug)]
pub(crate) struct Printed {
    pub text: String,
    pub site: Effect,
    pub unconditional: bool,
    /// The file of instructions that it goes into, if it is not printed to the agent.
    pub kept_in: Option<String>,
}

/// A variable that the agent will inherit.
#[derive(Clone, Debug)]
pub(crate) struct Export {
    pub name: String,
    /// As a config file would spell it.
    pub value: String,
    pub origin: Origin,
}

/// Config that the chain writes, or hands to a tool.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub surface: &'static Surface,
    /// Where the tool finds it, unless it stands on the command line.
    pub file: String,
    pub contents: Contents,
    pub site: Effect,
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// Those of this file of the target.
    File(String),
    Text(String),
}

/// All that was found by following one trigger.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chain {
    pub effects: Vec<Effect>,
    pub invocations: Vec<Invocation>,
    pub printed: Vec<Printed>,
    /// Where it prints secrets wholesale, which matters if its output goes to the model.
    pub disclosures: Vec<Effect>,
    pub exports: Vec<Export>,
    pub configs: Vec<Config>,
    /// In the order reached, each with whether it was merely imported.
    pub scripts: Vec<(Arc<Source>, bool)>,
    /// What else a fingerprint counts: package scripts and recipes by their text, and absent files by their name.
    pub definitions: BTreeMap<String, String>,
    pub hosts: BTreeSet<String>,
    /// Where code that is run comes from.
    pub code_sources: Vec<(Address, Effect)>,
    /// Files of the target that are printed, and so given to the model by some hooks.
    pub printed_files: BTreeSet<String>,
    pub archives: BTreeSet<String>,
    /// See `Listing`. Each with its language, if an interpreter was named.
    pub listed_scripts: Vec<(String, Option<&'static str>, Effect)>,
    /// It was cut short, and would get further with more steps.
    pub ran_out_of_steps: bool,
    /// How many steps its walk has taken so far.
    pub steps_taken: usize,
}

impl Chain {
    /// The chain of the same command, had it stood at `to` instead of `from`.
    pub(crate) fn moved(&self, from: &Origin, to: &Origin) -> Self {
        let mut moved = self.clone();
        let sites = (moved.effects.iter_mut())
            .chain(moved.disclosures.iter_mut())
            .chain(moved.invocations.iter_mut().map(|invocation| &mut invocation.site))
            .chain(moved.configs.iter_mut().map(|config| &mut config.site))
            .chain(moved.printed.iter_mut().map(|printed| &mut printed.site))
            .chain(moved.code_sources.iter_mut().map(|(_, site)| site));
        let origins = sites.flat_map(|site| site.trail.iter_mut().map(|(origin, _)| origin).chain([&mut site.origin]));
        let origins = origins.chain(moved.exports.iter_mut().map(|export| &mut export.origin));
        for origin in origins.filter(|origin| Arc::ptr_eq(&origin.source, &from.source)) {
            let within = |offset: usize| offset.saturating_sub(from.span.start);
            *origin =
                Origin { verbatim: origin.verbatim, ..to.part(within(origin.span.start)..within(origin.span.end)) };
        }
        moved
    }

    /// Whether it installs something, or reaches a file that is looked at on its own.
    pub(crate) fn leads_on(&self) -> bool {
        !(self.invocations.is_empty() && self.archives.is_empty() && self.listed_scripts.is_empty())
    }
}
