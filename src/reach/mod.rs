//! Follows a command to everything that it reaches, and records what it would do there.
//!
//! Scripts are evaluated on paper. Every branch is taken, and each value carries where it came from, so a download
//! that is run three files later, or a key that is sent under another name, is seen for what it is.

mod aliases;
mod arguments;
mod bindings;
mod blocks;
mod branches;
mod call_site;
mod callbacks;
mod calls;
mod chain;
mod changes;
mod code;
mod commands;
mod compounds;
mod configs;
mod derived;
mod documents;
mod edits;
mod effects;
mod entering;
mod environment;
mod events;
mod expansions;
mod fields;
mod files;
mod filters;
mod functions;
mod guesses;
mod interpreters;
mod lasting;
mod library;
mod listeners;
mod loops;
mod modules;
mod narrowing;
mod nearby;
mod network;
mod objects;
mod options;
mod outlets;
mod packages;
mod packing;
mod parameters;
mod planting;
mod plugins;
mod powershell;
mod programs;
mod promises;
mod proximity;
mod recipes;
mod remotes;
mod results;
mod scripts;
mod services;
mod sharing;
mod shell;
mod start;
mod stored;
mod streams;
mod tables;
mod tasks;
mod templates;
mod transfers;
mod value;
mod workspaces;
mod wrappers;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use ecow::{EcoString, EcoVec};
use rustc_hash::{FxHashMap, FxHashSet};

use self::chain::Printed;
pub(crate) use self::chain::{Called, Chain, Config, Contents, Effect, Export, Invocation};
pub(crate) use self::effects::container_escape;
pub(crate) use self::scripts::Scripts;
pub(crate) use self::start::{Listing, Start};
use self::value::{Taint, Value};
use crate::facts::hosts::Address;
use crate::facts::languages::{Language, holds_commands};
use crate::facts::words::WORDS;
use crate::limits;
use crate::source::Origin;
use crate::syntax::data;
use crate::syntax::shell::Dialect;
use crate::tree::{Node, Tree};

/// Stands for the root of the target inside a value, so that paths can be joined and taken apart as absolute ones.
const ROOT: &str = "/\u{2302}";

/// The text being evaluated, and how it came to be.
#[derive(Clone)]
struct Frame {
    origin: Origin,
    /// The path of the script, or nothing for a command in a config file.
    script: Rc<str>,
    /// The script that was started, of which this may be a module.
    program: Rc<str>,
    language: &'static Language,
    arguments: Rc<[Value]>,
    /// The arguments that the script was started with, before any `shift` or function.
    command_line: Rc<[Value]>,
    /// What the holes in the text stand for, if the text was itself a value.
    holes: EcoVec<Taint>,
    concealment: Option<&'static str>,
    decoded: Option<EcoString>,
    called: Called,
    in_import: bool,
    /// Its functions are there for another file to call.
    is_library: bool,
    /// It is a piece of a file that is tried as a command, and may well be none.
    is_tried: bool,
}

pub(crate) struct Walk<'t> {
    tree: &'t Tree,
    parsed: &'t Scripts,
    start: Start,
    steps: Cell<usize>,
    depth: usize,
    gave_up: bool,
    frame: Frame,
    trail: Vec<(Origin, String)>,
    /// The end of the trail by which each script was first entered.
    first_trails: FxHashMap<Rc<str>, Vec<(Origin, String)>>,
    chain: Chain,
    seen_effects: FxHashSet<u64>,
    /// The tasks and texts that were entered. This is what ends cycles.
    entered: FxHashSet<(String, u64)>,
    /// By the address of a file and the doubt about it: the hashes of the arguments that it has been evaluated with.
    ways_in: FxHashMap<(usize, u64), Vec<u64>>,
    /// The addresses of the files that are being evaluated.
    running: Vec<usize>,
    /// The files that fit each pattern.
    searches: RefCell<FxHashMap<String, Vec<&'t Node>>>,

    folder: Value,
    /// The folder was given for one command, so nothing can have left it unseen.
    is_folder_certain: bool,
    variables: FxHashMap<EcoString, Value>,
    search_path: Vec<String>,
    /// Folders that the chain has added to those that modules are looked for in.
    module_path: Vec<String>,
    /// Files that the chain has written, and folders that it has unpacked a download into, by their normalised path.
    written: BTreeMap<String, Value>,
    unpacked: FxHashMap<String, Value>,
    /// Output goes to a pipe, file or variable rather than to the agent.
    captured: bool,
    streams: streams::Streams,
    /// The last thing printed, which is the prompt for a `read` that has none of its own.
    last_printed: Value,
    /// Carries the taints of what a program in another language than the shell's has printed into a pipe.
    piped: Value,
    branches: usize,
    /// By the code of a script, or by a name that the shell had to fill in.
    programs_started: usize,
    overwritten: branches::Overwritten,
    changes: changes::Changes,
    /// With the file that it was opened in.
    socket: Option<(Rc<Address>, Arc<str>)>,
    /// A shell that was started with nothing to run. Together with a socket, that is a remote shell.
    idle_shell: Option<Effect>,
    proximity: proximity::Proximity,
    /// Code that runs when its script ends.
    traps: Vec<(Frame, Value, Origin)>,

    functions: Vec<functions::Function>,
    functions_checked: usize,
    /// By the addresses of its syntax and of its source, since copies of a file share their syntax.
    functions_by_body: FxHashMap<(usize, usize), usize>,
    functions_by_name: FxHashMap<EcoString, usize>,
    shell_functions: FxHashMap<EcoString, usize>,
    aliases: FxHashMap<EcoString, Value>,
    /// The functions that wait for an event, each after its name.
    listeners: Vec<(EcoString, usize)>,
    /// What each promise has been settled with, by the function that makes it.
    settled: FxHashMap<usize, Value>,
    modules: Vec<modules::Module>,
    modules_by_path: FxHashMap<Rc<str>, usize>,
    /// Those that a partly known name may mean, each with where it is imported.
    possible_modules: Vec<(Frame, &'t Node, Origin)>,
    scopes: Vec<code::Scope>,
    /// Stands for the object whose fields were last put among the variables of their module.
    current_object: u64,
    /// Tells this call or round from others of the same code, where they may differ in what they do. Otherwise 0.
    circumstance: u64,
    /// Loops inside a second round get none of their own, so that nesting does not double the work each time.
    is_in_next_round: bool,
    defaults: options::Defaults,
    /// Empty tables of variables, so that not every call has to grow one.
    spare_tables: Vec<FxHashMap<EcoString, Value>>,
}

impl<'t> Walk<'t> {
    pub(crate) fn new(tree: &'t Tree, parsed: &'t Scripts, start: Start, origin: &Origin) -> Self {
        let frame = Frame {
            origin: origin.clone(),
            script: "".into(),
            program: "".into(),
            language: crate::facts::languages::shell(),
            arguments: Rc::new([]),
            command_line: Rc::new([]),
            holes: EcoVec::new(),
            concealment: None,
            decoded: None,
            called: Called::Directly,
            in_import: false,
            is_library: false,
            is_tried: false,
        };
        Self {
            tree,
            parsed,
            steps: Cell::new(start.steps),
            folder: files::rooted(&start.project),
            is_folder_certain: false,
            start,
            depth: 0,
            gave_up: false,
            frame,
            trail: Vec::new(),
            first_trails: FxHashMap::default(),
            chain: Chain::default(),
            seen_effects: FxHashSet::default(),
            entered: FxHashSet::default(),
            ways_in: FxHashMap::default(),
            running: Vec::new(),
            searches: RefCell::default(),
            variables: FxHashMap::default(),
            search_path: Vec::new(),
            module_path: Vec::new(),
            written: BTreeMap::new(),
            unpacked: FxHashMap::default(),
            captured: false,
            streams: streams::Streams::default(),
            last_printed: Value::default(),
            piped: Value::default(),
            branches: 0,
            programs_started: 0,
            overwritten: branches::Overwritten::default(),
            changes: changes::Changes::default(),
            socket: None,
            idle_shell: None,
            proximity: proximity::Proximity::default(),
            traps: Vec::new(),
            functions: Vec::new(),
            functions_checked: 0,
            functions_by_body: FxHashMap::default(),
            functions_by_name: FxHashMap::default(),
            shell_functions: FxHashMap::default(),
            aliases: FxHashMap::default(),
            listeners: Vec::new(),
            settled: FxHashMap::default(),
            modules: Vec::new(),
            modules_by_path: FxHashMap::default(),
            possible_modules: Vec::new(),
            scopes: Vec::new(),
            current_object: 0,
            circumstance: 0,
            is_in_next_round: false,
            defaults: options::Defaults::default(),
            spare_tables: Vec::new(),
        }
    }

    /// Follows source text that stands at `origin`.
    pub(crate) fn text(&mut self, text: &str, language: &'static Language, origin: &Origin) {
        self.frame.origin = origin.clone();
        self.evaluate(text, Frame { language, ..self.frame.clone() }, &Value::default());
    }

    /// Tries a command that may never run.
    pub(crate) fn sample(&mut self, line: &str, origin: &Origin) {
        let shell = crate::facts::languages::shell();
        self.aside(Called::Perhaps, |walk| walk.try_command(line, shell, origin.clone().opaque()));
    }

    /// Follows another way in which a tool may run the same thing. Only grave effects count.
    pub(crate) fn alternatively(&mut self, label: &str, follow: impl FnOnce(&mut Self)) {
        self.via(&self.frame.origin.clone(), label.to_owned(), |walk| {
            walk.in_folder(None, |walk| {
                walk.aside(Called::ByTool, follow);
                Value::default()
            })
        });
    }

    /// Follows a program and its arguments, which no shell splits but in which the tool fills in variables.
    pub(crate) fn words(&mut self, words: &[String], origin: &Origin) {
        self.frame.origin = origin.clone();
        let words: Vec<Value> = words.iter().map(|word| self.fill_in(word)).collect();
        self.invoke(&words, &Value::default(), origin);
    }

    /// Follows a file that a tool runs or loads.
    pub(crate) fn file(&mut self, path: &str, language: Option<&'static Language>) {
        let (path, at) = (self.fill_in(path), self.frame.origin.clone());
        self.run_file(&path, language, &[], &at);
    }

    /// Follows a file of the target by its exact path.
    pub(crate) fn own_file(&mut self, path: &str, language: Option<&'static Language>) {
        let at = self.frame.origin.clone();
        match self.tree.file(path).filter(|_| language.is_none() && !self.start.automatic && holds_commands(path)) {
            Some(node) => self.try_commands_in(node, crate::facts::languages::shell(), Called::Perhaps, &at),
            None => drop(self.run_file(&files::rooted(path), language, &[], &at)),
        }
    }

    /// Goes back to the folder of the project.
    pub(crate) fn reset_folder(&mut self) {
        self.folder = files::rooted(&self.start.project);
    }

    pub(crate) fn set_folder(&mut self, folder: &str) {
        let folder = self.fill_in(folder);
        self.change_folder(&folder);
    }

    /// Sets a variable as a config file does, with whatever that makes run.
    pub(crate) fn set_variable(&mut self, name: &str, written: &str) {
        let (value, at) = (self.fill_in(written), self.frame.origin.clone());
        self.assign(name, value, &at);
    }

    /// The files and folders of the target that a path in a config file may name.
    pub(crate) fn locate(&mut self, written: &str) -> Vec<String> {
        let path = self.fill_in(written);
        self.candidates(&path.text)
            .into_iter()
            .filter(|path| self.tree.file(path).is_some() || !self.tree.under(path).is_empty())
            .collect()
    }

    /// The text with the variables that are known filled in.
    pub(crate) fn expand(&mut self, written: &str) -> String {
        self.fill_in(written).text.to_string()
    }

    /// What has been found since the last call. The state of the evaluation stays.
    pub(crate) fn take_chain(&mut self) -> Chain {
        self.run_traps(0);
        self.call_remaining_functions();
        self.import_possible_modules();
        self.call_remaining_functions();
        // Those may have set more.
        self.run_traps(0);
        // Loops end quietly when the steps do.
        if self.steps.get() == 0 {
            self.step(|_| Value::default());
        }
        // A large program has a socket somewhere and a shell somewhere else.
        if let (Some((address, opened_in)), Some(shell)) = (self.socket.take(), self.idle_shell.take())
            && !self.chain.effects.iter().any(|it| it.rule == "remote-shell" && it.origin.span == shell.origin.span)
            && (address.is_remote()
                || opened_in == shell.origin.source.path
                || WORDS.stream_joins.iter().any(|word| shell.origin.source.text.contains(word)))
        {
            let does = format!("hands a shell to {}", address.shown());
            self.chain.effects.push(Effect { rule: "remote-shell", does, ..shell });
        }
        self.report_proximity();
        (self.chain.ran_out_of_steps, self.chain.steps_taken) = (self.is_spent(), self.start.steps - self.steps.get());
        std::mem::take(&mut self.chain)
    }

    /// Runs `evaluate` unless the limits on work are used up, which is reported once.
    fn step(&mut self, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.steps.get() == 0 || self.depth >= limits::EVALUATION_DEPTH {
            let at = self.frame.origin.clone();
            self.give_up("is too large or too tangled to follow to the end", &at);
            return Value::default();
        }
        self.depth += 1;
        let value = evaluate(self);
        self.depth -= 1;
        self.spend(1 + value.text.len() / 256 + value.element_count() / 4);
        value
    }

    fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get().saturating_sub(steps));
    }

    fn is_in(&self, shell: Dialect) -> bool {
        self.frame.language.dialect == Some(shell)
    }

    /// Whether there is time to evaluate code again for reasons other than its arguments.
    fn can_afford_repeats(&self) -> bool {
        self.start.steps - self.steps.get() < limits::STEPS_WITH_REPEATS
    }

    /// Sets apart in `entered` what is only tried, so that trying a script does not stand in for running it.
    fn doubt(&self) -> u64 {
        match self.frame.called {
            Called::Otherwise | Called::ByTool | Called::Perhaps => (self.frame.called as u64) << 32,
            _ => 0,
        }
    }

    /// Charges for going through a part of a manifest, and says whether steps are left for that.
    fn can_read(&self, part: &data::Value) -> bool {
        if self.steps.get() > 0 {
            self.spend(part.descendants().map(|value| 1 + value.text().map_or(0, str::len) / 16).sum());
        }
        self.steps.get() > 0
    }

    /// The steps are used up and that has been said, so what is left of a script need not be gone through.
    fn is_spent(&self) -> bool {
        self.steps.get() == 0 && self.gave_up
    }

    fn give_up(&mut self, why: &str, at: &Origin) {
        if !std::mem::replace(&mut self.gave_up, true) {
            let called = std::mem::take(&mut self.frame.called);
            self.report("unexamined", None, why.to_owned(), at);
            self.frame.called = called;
        }
    }

    fn in_frame(&mut self, frame: Frame, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.frame, frame);
        let value = self.step(evaluate);
        self.frame = outer;
        value
    }

    /// Evaluates with one more link in the trail that findings show.
    fn via(&mut self, at: &Origin, label: String, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.trail.len() >= limits::CHAIN_DEPTH && !self.frame.in_import {
            self.give_up("leads through more files than are followed", at);
            return Value::default();
        }
        self.trail.push((at.clone(), label));
        let value = evaluate(self);
        self.trail.pop();
        value
    }
}
