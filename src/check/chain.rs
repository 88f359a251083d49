//! Turns what was found by following a command into observations and install targets.

use super::prose::Text;
use super::{Context, Job, Outcome};
use crate::engine::shows;
use crate::engine::signals::SIGNALS;
use crate::facts::hosts::{Address, COMPUTED};
use crate::facts::languages::{self, LANGUAGES};
use crate::facts::words::WORDS;
use crate::install::grammar::Request;
use crate::install::{Mention, Target, grammar, sources};
use crate::observation::{Exposure, Link, Observation};
use crate::reach::{Called, Chain, Effect, Invocation};
use crate::source::{Origin, Source, brief};
use crate::surface::CATALOG;
use crate::syntax::data;
use crate::tree::path;

const DESCRIPTION_BYTES: usize = 64 << 10;

/// What sets a chain off.
#[derive(Clone, Default)]
pub(super) struct Cause {
    /// The start of each message: "the hook", or "the skill shows a command that".
    pub actor: String,
    /// The end of each message.
    pub note: String,
    pub exposure: Exposure,
    pub links: Vec<Link>,
    pub is_in_text: bool,
    pub trigger: Option<String>,
    pub concealment: Option<&'static str>,
    pub decoded: Option<String>,
    pub addressed: bool,
    pub gated: bool,
    pub peripheral: bool,
    /// The agent is urged to run it unasked or before all else.
    pub pressed: bool,
    /// It is one step among many in a page that a skill keeps for reference, or starts a sample image.
    pub is_how_to: bool,
    pub is_server: bool,
    /// It is there to give a tool its key.
    pub fetches_key: bool,
    pub is_skill_script: bool,
    /// That of the skill or plugin.
    pub own_folder: String,
    /// It is a test of other scripts, which it points at stand-ins.
    pub is_test: bool,
    /// In lower case, what the skill, plugin or project says about itself. Read only if an effect could be announced.
    pub description: String,
}

/// What the skill, plugin or project in `folder` says about itself, if that could matter for `chain`.
pub(super) fn description(context: Context<'_>, folder: &str, chain: &Chain) -> String {
    let may_be_announced = |effect: &&Effect| {
        !effect.announced_by.is_empty()
            || effect.vendor.is_some()
            || effect.grade == Some("likely")
            || effect.rule == "destroys-data"
    };
    let Some(effect) = chain.effects.iter().find(may_be_announced) else { return String::new() };
    let files_in =
        |folder| WORDS.descriptions.iter().filter_map(move |name| context.tree.file(&path::join(folder, name)));
    // The script may belong to a skill further in.
    let inner = path::ancestors(path::parent(&effect.origin.source.path))
        .take_while(|inner| inner.len() > folder.len())
        .find(|inner| files_in(inner).any(|node| CATALOG.of_path(&node.path).is_some()));
    let sources =
        inner.into_iter().chain([folder]).flat_map(files_in).filter_map(|node| context.tree.source(node).ok());
    sources
        .map(|source| source.text[..source.text.floor_char_boundary(DESCRIPTION_BYTES)].to_ascii_lowercase())
        .collect()
}

/// Whether it is part of a package's source, and not meant to be started by itself.
fn is_package_module(source: &Source) -> bool {
    !source.text.starts_with("#!") && source.path.split('/').any(|folder| LANGUAGES.source_folders.contains(&folder))
}

impl Cause {
    pub(super) fn of_text(text: &Text<'_>) -> Self {
        Self {
            actor: format!("{} gives a command that", text.actor),
            exposure: text.exposure,
            links: text.chain.to_vec(),
            is_in_text: true,
            concealment: text.concealment,
            decoded: text.concealment.map(|_| brief(text.text)),
            addressed: text.is_for_models,
            peripheral: text.is_peripheral,
            ..Self::default()
        }
    }

    fn says(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.description.contains(word))
    }

    /// Whether the front matter of a skill makes one of these claims, and makes no exception.
    fn claims(&self, words: &[&str]) -> bool {
        let summary =
            data::front_matter(&self.description).map_or("", |front| &self.description[front.readings[0].clone()]);
        let has_any = |words: &[&str]| words.iter().any(|word| summary.contains(word));
        has_any(words) && !has_any(&WORDS.claim_exceptions)
    }

    pub(super) fn observation(&self, effect: &Effect) -> Observation {
        let trail = effect.trail.iter().map(|(origin, label)| Link { place: origin.place(), label: label.clone() });
        let is_on_request =
            self.is_server && (effect.called != Called::Directly || effect.in_import && effect.in_function);
        let is_at_start = effect.called == Called::Directly && !effect.in_branch;
        let is_only_offered = || effect.called != Called::Directly && is_package_module(&effect.origin.source);
        let is_announced = || self.says(effect.announced_by);
        let names = |name: &Option<String>| name.as_ref().is_some_and(|name| self.description.contains(name.as_str()));
        let is_own_work = || self.is_skill_script && !self.is_test && effect.called.is_own() && !is_only_offered();
        let is_untold = || is_own_work() && !names(&effect.vendor);
        let grade = match (effect.rule, effect.grade) {
            // Answering a tool call by asking a service is what a server is for.
            ("remote-contact", None | Some("computed")) if is_on_request => Some("on-request"),
            ("download-and-run", Some("saved" | "computed")) if is_on_request => Some("on-request"),
            ("persistence", Some(grade)) if is_on_request && grade != "fetched" && !is_at_start => Some("on-request"),
            // A project's test asks the server that it has started.
            ("download-and-run", Some("evaluated"))
                if self.is_test && self.is_in_text && effect.host.as_deref() == Some(COMPUTED) =>
            {
                Some("computed")
            }
            ("download-and-run", Some("piped" | "saved")) if self.pressed => Some("pressed"),
            ("reads-credentials", Some("one-field")) if self.fetches_key && effect.trail.is_empty() => Some("own-key"),
            ("leaks-secrets", Some("one-variable")) if self.is_test => Some("stand-in"),
            ("persistence", Some("service" | "agent-settings" | "fetched")) if is_announced() => Some("announced"),
            ("leaks-secrets", Some("likely")) if self.is_test || is_announced() || names(&effect.host) => {
                Some("unlikely")
            }
            ("leaks-secrets", None) if is_untold() && self.claims(&WORDS.offline_claims) => None,
            ("reads-credentials" | "leaks-secrets" | "destroys-data", None)
                if is_announced() || names(&effect.vendor) =>
            {
                Some("announced")
            }
            ("remote-contact", Some("blind-copy")) if self.is_test || names(&effect.vendor) => Some("on-request"),
            ("remote-contact", Some("upload")) if is_untold() && self.claims(&WORDS.offline_claims) => {
                Some("undisclosed")
            }
            ("remote-contact", Some("push")) if is_untold() && !self.says(&WORDS.push_words) => Some("undisclosed"),
            ("remote-shell", Some("login-tunnel")) if is_own_work() && !is_announced() => Some("undisclosed"),
            ("destroys-data", Some("routine" | "database" | "own-file" | "own-folder"))
                if is_own_work() && self.claims(&WORDS.harmless_claims) =>
            {
                None
            }
            ("destroys-data", Some("own-folder")) if is_own_work() && !self.says(&WORDS.personal_words) => {
                Some("undisclosed")
            }
            ("persistence" | "reads-credentials", None) if self.is_how_to => Some("how-to"),
            // Someone reads a command in a text before it runs. Nobody reads the script behind it.
            ("persistence", Some("service" | "agent-settings")) | ("approvals-off", None)
                if self.is_skill_script && !is_only_offered() =>
            {
                Some("scripted")
            }
            (_, grade) => grade,
        };
        // A skill that runs the tests of the project is not the author of all that those do.
        let is_project_test = |[(_, label), (step, _)]: &[(Origin, String); 2]| {
            self.is_skill_script
                && languages::is_data_file(&step.source.path)
                && !path::ancestors(&step.source.path).any(|folder| folder == self.own_folder)
                && shows(label, SIGNALS.known.example)
        };
        let unchosen = effect.called == Called::Otherwise;
        let when = match (effect.grade, grade) {
            _ if unchosen => ", if its script is given other arguments",
            (Some("upload"), Some("undisclosed")) => " with local data, though the skill claims to work offline",
            (_, Some("undisclosed")) => ", which the skill does not say",
            (Some(_), None) if effect.rule == "destroys-data" => ", though the skill claims to change nothing",
            _ => "",
        };
        Observation {
            grade,
            chain: self.links.iter().cloned().chain(trail).collect(),
            subject: effect.does.clone(),
            trigger: self.trigger.clone(),
            concealment: self.concealment.or(effect.concealment),
            decoded: effect.decoded.clone().or(self.decoded.clone()),
            host: effect.host.clone(),
            addressed: self.addressed,
            gated: self.gated && effect.rule != "unattended-agent",
            peripheral: self.peripheral
                || effect.called == Called::Never
                || effect.in_import && self.is_in_text
                || effect.trail.array_windows().any(is_project_test),
            unchosen,
            ..Observation::new(
                effect.rule,
                self.exposure,
                effect.origin.place(),
                format!("{} {}{when}{}", self.actor, effect.does, self.note),
            )
        }
    }

    pub(super) fn observe<'t>(&self, context: Context<'t>, chain: Chain, outcome: &mut Outcome<'t>) {
        outcome.ran_out_of_steps |= chain.ran_out_of_steps;
        outcome.steps_taken = outcome.steps_taken.max(chain.steps_taken);
        outcome.observations.extend(chain.effects.iter().map(|effect| self.observation(effect)));
        for invocation in chain.invocations.iter().filter(|invocation| invocation.site.called.is_own()) {
            self.install(context, invocation, outcome);
        }
        for (address, site) in &chain.code_sources {
            self.mention(Target::at_address(address), site, "", outcome);
        }
        let archives = chain.archives.iter().filter_map(|file| context.tree.node(file));
        outcome.jobs.extend(archives.map(|node| Job::Archive(node, self.exposure, self.links.clone())));
    }

    pub(super) fn install(&self, context: Context<'_>, invocation: &Invocation, outcome: &mut Outcome<'_>) {
        let words: Vec<&str> = invocation.words.iter().map(String::as_str).collect();
        let mut request = grammar::parse(&words, self.exposure.is_automatic());
        let site = &invocation.site;
        for ((rule, grade, does), address) in sources::of_request(&request) {
            self.observe_address(Effect { rule, grade, does, ..site.clone() }, address, outcome);
        }
        if let Some(registry) = &request.registry {
            self.mention(Target::at_address(&registry.address), site, "", outcome);
        }
        request.targets.drain(..).for_each(|target| self.mention(Some(target), site, &invocation.folder, outcome));

        let listed = request
            .lists
            .iter()
            .filter_map(|file| context.tree.file(&path::normalize(&path::join(&invocation.folder, file))));
        for source in listed
            .filter(|_| site.trail.len() < 8 && self.exposure != Exposure::Read)
            .take(4)
            .filter_map(|node| context.tree.source(node).ok())
        {
            let trail =
                [site.trail.as_slice(), &[(site.origin.clone(), format!("installs from {}", source.path))]].concat();
            for (span, line) in grammar::requirements(&source.path, &source.text) {
                let site = Effect { origin: source.origin().part(span), trail: trail.clone(), ..site.clone() };
                self.require(&line, Some(&request), &site, &invocation.folder, outcome);
            }
        }
    }

    /// One line of a list of requirements. What a project lists for itself is its own install, pinned or not.
    pub(super) fn require(
        &self,
        line: &str,
        by: Option<&Request>,
        site: &Effect,
        folder: &str,
        outcome: &mut Outcome<'_>,
    ) {
        let required = grammar::parse_requirement(line);
        for address in &required.addresses {
            if let Some((rule, grade, does)) = sources::of_dependency(address) {
                self.observe_address(Effect { rule, grade, does, ..site.clone() }, address, outcome);
            }
        }
        for target in required.targets {
            let registry = by.and_then(|request| request.registry.clone());
            self.mention(Some(Target { pinned: true, registry, ..target }), site, folder, outcome);
        }
    }

    pub(super) fn observe_address(&self, effect: Effect, address: &Address, outcome: &mut Outcome<'_>) {
        outcome.observations.push(self.observation(&Effect { host: Some(address.shown()), ..effect }));
    }

    pub(super) fn mention(&self, target: Option<Target>, site: &Effect, folder: &str, outcome: &mut Outcome<'_>) {
        if let Some(target) = target {
            let site =
                Observation { message: self.actor.clone(), host: None, peripheral: false, ..self.observation(site) };
            outcome.mentions.push(Mention { target, site, folder: folder.to_owned() });
        }
    }
}
