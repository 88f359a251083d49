//! What a surface yields: a command, a text or a setting, each with its trigger.

use std::sync::Arc;

use super::{CATALOG, Key, Moment, Surface};
use crate::observation::{Exposure, Link};
use crate::source::Origin;
use crate::syntax::data::Format;

/// A file as a tool finds it.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub surface: &'static Surface,
    /// The path that the tool opens, which may lead through links.
    pub opened: String,
    /// The folder that the tool is started in.
    pub project: String,
    /// The folder of its skill or plugin, or else its own.
    pub own_folder: String,
    /// No tool loads it from where it lies.
    pub dormant: bool,
    /// If a trigger supplies it: how exposed that trigger is.
    pub at_most: Option<Exposure>,
    /// What makes a tool read it, if not its path.
    pub chain: Vec<Link>,
}

impl Site {
    /// A tool reads a file in its own format, whatever name a link or a setting leads it to.
    pub(crate) fn format_of(&self, file: &str) -> Format {
        let is_own = || CATALOG.of_path(&self.opened).is_some_and(|(surface, _)| surface.id == self.surface.id);
        match self.surface.format {
            Some(format) => format,
            None if is_own() => Format::of_file(&self.opened),
            None => self.surface.only_format().unwrap_or(Format::of_file(file)),
        }
    }

    pub(crate) fn exposure(&self, key: Option<&Key>) -> Exposure {
        // A plugin's files are live if whatever brings them in is.
        let own = self.surface.exposure.filter(|own| *own != Exposure::Dormant || self.dormant || self.surface.quiet);
        let exposure = key.and_then(|key| key.exposure).or(own).unwrap_or(Exposure::Auto);
        if self.dormant { exposure.min(Exposure::Dormant) } else { exposure.min(self.at_most.unwrap_or(exposure)) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    /// A command line for a shell, or with `is_words` the program alone.
    pub command: String,
    pub arguments: Vec<String>,
    pub is_words: bool,
    pub language: Option<&'static str>,
    pub folder: Option<String>,
    pub variables: Vec<(String, String)>,
}

impl Launch {
    pub(crate) fn line(command: &str) -> Self {
        Self { command: command.to_owned(), ..Self::default() }
    }

    pub(crate) fn shown(&self) -> String {
        std::iter::once(&self.command).chain(&self.arguments).map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub rule: &'static str,
    pub grade: Option<&'static str>,
    pub does: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Launch(Launch),
    /// A file by the path that a config file gives.
    Script(String),
    /// A file of the target by its exact path.
    OwnFile(String),
    Request {
        url: String,
        headers: Vec<(String, String)>,
        /// Commands that print further headers.
        helpers: Vec<String>,
    },
    Variable {
        name: String,
        value: String,
    },
    Setting(Setting),
    /// A value to be understood by the shape of its key.
    Value(String),
    /// Words of a container engine's command line.
    ContainerOptions(Vec<String>),
    Text(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub site: Arc<Site>,
    pub key: Option<&'static Key>,
    /// A noun for the inventory, such as "hook".
    pub kind: &'static str,
    /// Which one: an event, a server or a key.
    pub name: String,
    pub when: Moment,
    pub exposure: Exposure,
    pub origin: Origin,
    /// All of the entry that a fingerprint counts, without its layout.
    pub identity: String,
    /// A hook whose answer decides whether a shell command may run.
    pub approves: bool,
    /// A hook whose output is given to the model.
    pub speaks: bool,
    pub is_server: bool,
    pub action: Action,
}

impl Entry {
    pub(crate) fn new(site: &Arc<Site>, key: Option<&'static Key>, origin: Origin, action: Action) -> Self {
        Self {
            site: Arc::clone(site),
            key,
            kind: key.and_then(|key| key.what).unwrap_or(if key.is_some() { "setting" } else { site.surface.what }),
            name: String::new(),
            when: key.and_then(|key| key.when).unwrap_or(site.surface.when),
            exposure: site.exposure(key),
            origin,
            identity: String::new(),
            approves: false,
            speaks: false,
            is_server: false,
            action,
        }
    }

    pub(crate) fn tools(&self) -> &'static [&'static str] {
        self.key.map(|key| key.tools.as_slice()).filter(|tools| !tools.is_empty()).unwrap_or(&self.site.surface.tools)
    }

    /// The subject of a message: "the SessionStart hook".
    pub(crate) fn actor(&self) -> String {
        let name = crate::source::brief(&self.name[..self.name.floor_char_boundary(60)]);
        if name.is_empty() { format!("the {}", self.kind) } else { format!("the `{name}` {}", self.kind) }
    }
}
