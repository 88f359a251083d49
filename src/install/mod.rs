//! Install targets: the packages, repositories and domains that a text or a trigger would take code from.

pub(crate) mod grammar;
mod lookup;
mod names;
mod offline;
mod online;
mod project;
pub(crate) mod sources;
pub(crate) mod survey;

use serde::{Deserialize, Serialize};

use crate::facts::hosts::{Address, HOSTS, Reach};
use crate::observation::Observation;

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    PyPi,
    Cargo,
    RubyGems,
    Packagist,
    NuGet,
    Jsr,
    Docker,
    GitHub,
    Domain,
}

impl std::fmt::Display for Ecosystem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unchecked,
    /// It may be private, so nobody is asked about it.
    Withheld,
    Exists,
    Unclaimed,
    /// Absent, but only the owner of its namespace could publish it, or a mirror answered.
    Missing,
    Removed,
    Malicious,
    Unknown,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A rule, its grade, and what is done.
pub(crate) type Concern = (&'static str, Option<&'static str>, String);

#[derive(Clone, Debug)]
pub(crate) struct OtherRegistry {
    pub address: Address,
    pub how: sources::Use,
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub ecosystem: Ecosystem,
    pub name: String,
    /// An exact version, if one is given.
    pub version: Option<String>,
    pub pinned: bool,
    /// The name was written as that of a command, which the runner takes for a package.
    pub is_command: bool,
    /// A command of that name in the project would be used instead.
    pub local_first: bool,
    pub registry: Option<OtherRegistry>,
}

impl Target {
    fn new(ecosystem: Ecosystem, name: &str) -> Self {
        Self {
            ecosystem,
            name: name.to_owned(),
            version: None,
            pinned: false,
            is_command: false,
            local_first: false,
            registry: None,
        }
    }

    /// The GitHub repository or the domain behind an address, if someone could own it.
    pub(crate) fn at_address(address: &Address) -> Option<Self> {
        if !matches!(address.reach(), Reach::Named | Reach::Throwaway)
            || address.is_reserved()
            || address.is_placeholder()
        {
            return None;
        }
        let target = if HOSTS.github.contains(&address.host.as_str()) {
            names::github(&address.path, false)?
        } else {
            Self::new(Ecosystem::Domain, &address.host)
        };
        Some(Self { pinned: true, ..target })
    }
}

/// One place where a target is named.
pub(crate) struct Mention {
    pub target: Target,
    /// The pattern for findings about it. Its message is only their subject: "the hook".
    pub site: Observation,
    /// The folder that the command runs in.
    pub folder: String,
}

impl Mention {
    fn observe(&self, rule: &'static str, grade: Option<&'static str>, does: &str) -> Observation {
        let subject = format!("{} {}", self.target.ecosystem, self.target.name);
        Observation { rule, grade, message: format!("{} {does}", self.site.message), subject, ..self.site.clone() }
    }
}

/// The repository sends some installs to a registry of its own choosing.
pub(crate) struct Redirect {
    pub ecosystem: Ecosystem,
    pub scope: Option<String>,
    pub folder: String,
}
