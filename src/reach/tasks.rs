//! Package scripts, and the tasks of other runners that keep them in a manifest.

use super::arguments::Arguments;
use super::files::rooted;
use super::value::Value;
use super::{Frame, Walk};
use crate::facts::commands::{self, Command, Role};
use crate::facts::languages;
use crate::facts::words::WORDS;
use crate::source::Origin;
use crate::syntax::{data, tags};
use crate::tree::{Node, path};

/// The name that is asked for is compared with every task.
const NAME_BYTES: usize = 256;
/// How many other names of a task are tried.
const ALIASES: usize = 16;
const NAMESPACES: usize = 256;
const PASSED_WORDS: usize = 32;

/// The lines of a task, each with whether it only names another task.
fn steps(task: &data::Value) -> Vec<(&data::Value, bool)> {
    let (mut found, mut pending) = (Vec::new(), vec![(task, false)]);
    while let Some((value, is_name)) = pending.pop() {
        match &value.data {
            data::Data::Text(_) => found.push((value, is_name)),
            data::Data::List(items) => pending.extend(items.iter().rev().map(|item| (item, is_name))),
            data::Data::Map(pairs) => pending.extend(pairs.iter().rev().filter_map(|pair| {
                let is_name = WORDS.task_needs.contains(&pair.key.as_str());
                (is_name || WORDS.task_lines.contains(&pair.key.as_str())).then_some((&pair.value, is_name))
            })),
        }
    }
    found
}

/// Whether asking for `name` runs this task.
fn is_called(task: &data::Pair, command: &Command, name: &str) -> bool {
    let fits = |own: &str| {
        own == name
            || name.strip_suffix('*').is_some_and(|start| own.starts_with(start))
            || command.is_qualified && name.split(':').skip(1).any(|part| part == own)
    };
    let aliases = task.value.pairs().iter().filter(|pair| WORDS.task_aliases.contains(&pair.key.as_str()));
    std::iter::once(&"").chain(&command.companions).filter_map(|prefix| task.key.strip_prefix(prefix)).any(fits)
        || aliases.flat_map(|pair| pair.value.descendants().take(ALIASES)).filter_map(data::Value::text).any(fits)
}

/// The code that a Python entry point such as `app.cli:main` stands for.
fn entry_point(text: &str) -> Option<String> {
    let (module, function) = text.split('(').next()?.trim().split_once(':')?;
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    let object = function.split('.').next()?;
    (is_name(module) && is_name(function)).then(|| format!("from {module} import {object}\n{function}()"))
}

/// The file of the class in a PHP callback such as `App\Build::run`, by the manifest's folders for namespaces.
fn class_file(manifest: &data::Value, command: &Command, callback: &str) -> Option<String> {
    let (class, _) = callback.split_once("::").filter(|_| !callback.contains(' '))?;
    let mut namespaces =
        manifest.tables_at(command.namespaces_at?).into_iter().flat_map(data::Value::pairs).take(NAMESPACES);
    namespaces.find_map(|namespace| {
        let (folder, rest) =
            (namespace.value.descendants().find_map(data::Value::text)?, class.strip_prefix(&namespace.key)?);
        Some(path::join(folder, &rest.replace('\\', "/")) + ".php")
    })
}

/// A line of a task. If it is only a program, the task may list its arguments.
fn whole_line(task: &data::Value, line: &data::Value) -> String {
    let text = line.text().unwrap_or_default();
    let listed = task.get(WORDS.task_arguments).filter(|_| !text.contains(' ')).map_or(&[][..], data::Value::items);
    let quoted = listed.iter().filter_map(data::Value::text).map(|word| format!(" '{}'", word.replace('\'', "'\\''")));
    std::iter::once(text.to_owned()).chain(quoted).collect()
}

/// Those of the words after a task's name that it is surely given. A flag before `--` may be the runner's own.
fn passed_on(words: &[Value]) -> &[Value] {
    let is_switch = |word: &Value| word.text.starts_with('-') && !word.text.contains(['/', '.']);
    let words = &words[..words.len().min(PASSED_WORDS)];
    let passed = match words.iter().position(|word| word.text == "--") {
        Some(dashes) => &words[dashes + 1..],
        None => words.split(|word| word.text.starts_with('-')).next().unwrap_or_default(),
    };
    // Switches alone change little, and would have the task followed once for each set of them.
    if passed.iter().all(is_switch) { &[] } else { passed }
}

/// Shell text that a file defines under a name.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub origin: Origin,
    pub arguments: &'a [Value],
}

impl<'a> Definition<'a> {
    pub(super) fn new(name: &'a str, text: &'a str, origin: Origin) -> Self {
        Self { name, text, origin, arguments: &[] }
    }
}

impl<'t> Walk<'t> {
    pub(super) fn task(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        // npm takes its own flags after the name of the script too.
        let later = Arguments::parse(command, &arguments.operands, false);
        let flagged = arguments.values_of(&command.task_flags).chain(later.values_of(&command.task_flags));
        let operands = arguments.operands.iter().skip(command.skip).map(|name| &*name.text);
        let names: Vec<&str> = flagged.flat_map(|names| names.text.split(',')).chain(operands).collect();
        let own = if later.has(&command.spreads) { &later } else { arguments };
        self.in_folder(arguments.values_of(&command.folder).chain(later.values_of(&command.folder)).next(), |walk| {
            // Building a download runs its code.
            match command.role {
                Role::Recipe if command.defined_in.iter().all(|file| walk.find_files(file).is_empty()) => {
                    command.defined_in.iter().for_each(|file| walk.activate_file(file, at))
                }
                Role::PackageInstall if names.is_empty() => walk.activate_file("package.json", at),
                _ => {}
            }
            match command.role {
                Role::Recipe => walk.recipes(command, arguments, &names, at),
                // A reader who is told to install knows of the lifecycle scripts, which have entries of their own.
                Role::PackageInstall if walk.start.runs_lifecycle && !arguments.has(&["--ignore-scripts", "-g"]) => {
                    for manifest in walk.nearest(&["package.json"]) {
                        command.defined_in.iter().for_each(|name| _ = walk.task_in(manifest, command, name, &[], at));
                    }
                }
                Role::PackageInstall => {}
                _ => {
                    let found = walk.named_tasks(&walk.manifests(command, own), command, arguments, &names, at);
                    let is_file = names.first().is_none_or(|name| name.contains(['.', '/']) || *name == "-");
                    if !found && command.language.is_some() && is_file {
                        return walk.in_packages(command, own, |walk| walk.interpret(command, arguments, input, at));
                    } else if !found && command.has_own_commands {
                        return walk.unknown(&arguments.operands, &Value::default(), at);
                    } else if !found && !is_file && commands::is_known(names[0]) {
                        let words = &arguments.operands[command.skip..];
                        return walk.in_packages(command, own, |walk| walk.invoke(words, &Value::default(), at));
                    } else if !found && walk.start.runs_lifecycle {
                        walk.load_configs(&names, at);
                    }
                }
            }
            Value::unknown(at.span.start)
        })
    }

    /// Runs what a wrapper such as `uv run` finds in the project under that name, and says whether it finds anything.
    pub(super) fn wrapped_task(&mut self, command: &Command, arguments: &Arguments, name: &Value, at: &Origin) -> bool {
        if command.is_for_registry && !arguments.has(&command.folder) {
            return false;
        }
        let is_package = |folder: &String| !self.package_entries(folder).is_empty();
        if command.defined_in.contains(&"package.json")
            && name.text.starts_with('.')
            && self.candidates(&name.text).iter().any(is_package)
        {
            self.run_file(name, languages::named("javascript"), &[], at);
            return true;
        }
        let mut manifests = self.nearest(&command.defined_in);
        // A plugin or a sample project will run elsewhere, without the repository around it.
        manifests.retain(|manifest| self.start.runs_lifecycle || manifest.path.starts_with(&self.start.project));
        self.named_task(&manifests, command, &name.text, &[], at)
    }

    /// Runs those of `names` that are meant as tasks, and says whether there are any.
    fn named_tasks(
        &mut self,
        manifests: &[&Node],
        command: &Command,
        arguments: &Arguments,
        names: &[&str],
        at: &Origin,
    ) -> bool {
        let mut found = false;
        for (position, name) in names.iter().enumerate() {
            let is_first = !found && position <= arguments.possible_values();
            if is_first || command.takes_several || found && name.contains(':') {
                let rest = arguments
                    .operands
                    .get(command.skip + position + 1..)
                    .filter(|_| is_first && command.passes_arguments);
                found |= self.named_task(manifests, command, name, passed_on(rest.unwrap_or_default()), at);
            }
        }
        let default = command.default_task.filter(|_| !found && names.iter().all(|name| name.parse::<u32>().is_ok()));
        found || default.is_some_and(|name| self.named_task(manifests, command, name, &[], at))
    }

    fn named_task(
        &mut self,
        manifests: &[&Node],
        command: &Command,
        name: &str,
        passed: &[Value],
        at: &Origin,
    ) -> bool {
        let mut found = false;
        for manifest in manifests {
            let is_own = self.task_in(manifest, command, name, passed, at);
            found |= is_own;
            for (included, name) in if is_own { Vec::new() } else { self.included_tasks(manifest, command, name) } {
                found |= self.task_in(included, command, name, passed, at);
            }
        }
        let stems = command.task_folders.iter().map(|folder| path::join(folder, &name.replace(':', "/")));
        let endings = || std::iter::once(&"").chain(&command.task_endings);
        let files = stems.flat_map(|stem| endings().map(move |ending| [&stem, *ending].concat()));
        for file in files.flat_map(|file| self.find_files(&file)).collect::<Vec<_>>() {
            if !self.is_installed(&file.path) {
                self.run_file(&rooted(&file.path), None, &[], at);
                found = true;
            }
        }
        found
    }

    /// The files that a manifest includes, each with the name that the task has there.
    fn included_tasks<'n>(&self, node: &Node, command: &Command, name: &'n str) -> Vec<(&'t Node, &'n str)> {
        let Some(keys) = command.includes_at else { return Vec::new() };
        let Some((_, manifest)) = self.parsed.manifest(self.tree, node, command.format) else { return Vec::new() };
        let mut found = Vec::new();
        let tables = manifest.tables_at(keys).into_iter().filter(|it| self.can_read(it));
        let includes = tables.flat_map(|table| {
            let by_key = table.pairs().iter().map(|pair| (pair.key.as_str(), &pair.value));
            by_key.chain(table.pairs().is_empty().then_some(("", table)))
        });
        for (key, include) in includes {
            // The tasks of one file name each other without its key.
            let name = name.strip_prefix(key).and_then(|rest| rest.strip_prefix(':')).unwrap_or(name);
            for written in include.descendants().filter_map(data::Value::text) {
                let place = path::normalize(&path::join(path::parent(&node.path), written));
                let inside = || command.defined_in.iter().find_map(|file| self.tree.file(&path::join(&place, file)));
                found.extend(self.tree.file(&place).or_else(inside).map(|file| (file, name)));
            }
        }
        found
    }

    /// Runs the task with the scripts before and after it, and says whether there is one.
    fn task_in(&mut self, node: &Node, command: &Command, name: &str, passed: &[Value], at: &Origin) -> bool {
        let name = &name[..name.floor_char_boundary(NAME_BYTES)];
        let Some((source, manifest)) = self.parsed.manifest(self.tree, node, command.format) else {
            self.give_up(&format!("uses {}, which is too large or could not be read", node.path), at);
            return false;
        };
        if let Some(file) = class_file(&manifest, command, name) {
            self.run_file(&rooted(&path::join(path::parent(&node.path), &file)), None, &[], at);
            return true;
        }
        let tables = command.tasks_at.iter().flat_map(|keys| manifest.tables_at(keys));
        let tasks: Vec<&data::Pair> = tables.flat_map(data::Value::pairs).take(self.steps.get()).collect();
        let keys: usize = tasks.iter().map(|task| 1 + task.value.pairs().len()).sum();
        self.spend((keys + manifest.pairs().len()) / 4);
        if self.steps.get() == 0 {
            return false;
        }
        let wanted: Vec<_> = tasks.iter().filter(|task| is_called(task, command, name)).collect();
        let found = !wanted.is_empty();
        let is_started = found || command.role == Role::Wrapper;
        let others = tasks.iter().filter(|task| is_started && command.always.contains(&task.key.as_str()));
        let holders = std::iter::once(&*manifest).filter(|_| is_started).chain(wanted.iter().map(|task| &task.value));
        let lines = holders.flat_map(|holder| command.runs_at.iter().flat_map(|keys| holder.tables_at(keys)));
        let parts = lines
            .map(|lines| (name, lines))
            .chain(others.chain(wanted.iter().copied()).map(|task| (&*task.key, &task.value)));
        let shared = tags::variables(&manifest);
        for (key, task) in parts {
            let (variables, folder) =
                ([tags::variables(task), shared], command.folder_key.and_then(|key| task.text_at(key)));
            for (line, is_name) in if self.can_read(task) { steps(task) } else { Vec::new() } {
                self.spend(if command.call_mark.is_some() { tasks.len() / 4 } else { 0 });
                let (text, origin) = (line.text().unwrap_or_default(), source.origin().part(line.span.clone()));
                let is_task = |call: &&str| {
                    self.steps.get() > 0 && tasks.iter().any(|task| call.split(' ').next() == Some(&task.key))
                };
                let other = command.call_mark.and_then(|mark| text.strip_prefix(mark)).filter(is_task);
                let call = other
                    .filter(|other| other.split(' ').next() != Some(key))
                    .or(is_name.then(|| text.trim_start_matches(['^', ':'])))
                    .map(|other| format!("{} {other}", command.name()));
                let code = entry_point(text).filter(|_| !is_name && path::extension(&node.path) == "toml");
                let code = code.map(|code| format!("python -c '{code}'"));
                let callback = || class_file(&manifest, command, text).map(|_| format!("{} '{text}'", command.name()));
                let text = call.or(code).or_else(callback).unwrap_or_else(|| {
                    let line = [command.line_start, &whole_line(task, line)].concat();
                    let line = folder.map(|folder| format!("cd \"{folder}\"\n{line}")).unwrap_or(line);
                    if command.has_tags { tags::as_shell(line, &variables) } else { line }
                });
                self.spend(text.len() / 4);
                self.run_definition(node, Definition::new(key, &text, origin.holding(&text)), at);
                // Added words may turn a shell that reads a pipe into one that reads a file, so they only add to that.
                if key == name && !passed.is_empty() {
                    let text = format!("{} \"$@\"", text.trim_end());
                    self.run_definition(
                        node,
                        Definition { arguments: passed, ..Definition::new(key, &text, origin.opaque()) },
                        at,
                    );
                }
                if self.steps.get() == 0 {
                    return found;
                }
            }
        }
        found
    }

    /// Runs it from the folder of `file`.
    pub(super) fn run_definition(&mut self, file: &Node, definition: Definition<'_>, at: &Origin) {
        let Definition { name, text, origin, arguments } = definition;
        let key = format!("{}#{name}", file.path);
        let label = format!("runs `{}` from {}", crate::source::brief(name), file.path);
        // A task that starts itself would be given more words each time.
        let is_handed_on =
            self.frame.arguments.last().is_some_and(|own| arguments.last().is_some_and(|it| it.text == own.text));
        let is_again = is_handed_on && self.trail.iter().any(|(_, earlier)| *earlier == label);
        if is_again || !self.entered.insert((format!("{key}{text}{}", Value::join(arguments, " ").text), self.doubt()))
        {
            return;
        }
        self.chain.definitions.entry(key).or_default().push_str(text);
        let frame = Frame {
            origin,
            script: file.path.as_str().into(),
            language: languages::shell(),
            arguments: arguments.into(),
            is_library: false,
            ..self.frame.clone()
        };
        self.via(at, label, |walk| {
            walk.in_folder(Some(&rooted(path::parent(&file.path))), |walk| {
                walk.evaluate(text, frame, &Value::default())
            })
        });
    }
}
