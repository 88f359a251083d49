//! What commands do with their arguments.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Globs, Words, embedded};
use crate::syntax::data::Format;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Command {
    /// Each may include subcommands: `uv run`.
    names: Words,
    pub role: Role,
    /// The role holds only with one of these flags. Without, the command is a reader.
    pub when: Words,
    /// Flags that take a value, besides those in the lists below.
    pub values: Words,
    /// A launcher's own flags that take no value. Any other belongs to its program.
    pub switches: Words,
    /// Flags are whole words in any case, never clusters of letters.
    pub whole_flags: bool,
    /// Its first word is a cluster of flags, with or without a dash.
    pub starts_with_flags: bool,
    /// A flag may start with `+`, which turns it off.
    pub plus_flags: bool,
    /// Leading operands that are not files or commands: a pattern, a duration.
    pub skip: usize,
    /// For a wrapper: flags after which its program and that program's arguments follow.
    pub starts_after: Words,
    pub language: Option<&'static str>,
    /// Flags whose value is code or a command line.
    pub inline: Words,
    pub encoded: Words,
    /// In the code that it is given, the string after one of these is a line for the shell.
    pub shell_marks: Words,
    /// In an argument, the rest after one of these, in any case, is a line for the shell. So is the value of a flag
    /// among them.
    pub line_marks: Words,
    pub module: Words,
    /// Flags whose value is a file that is run, or for a reader, read.
    pub file: Words,
    /// Flags whose value is the file that is written.
    pub output: Words,
    /// Flags that save a download under the name in its address.
    pub keeps_name: Words,
    /// Whether it does so by default. An installer that saves fetches an address in place of a file.
    pub saves: bool,
    /// Its inline code may show a dialog, and it then prints the answer.
    pub asks: bool,
    /// It shows a web page in the browser, which runs nothing on the machine.
    pub shows_pages: bool,
    /// Its last operand is a file that it sends.
    pub uploads: bool,
    /// An operand such as `name@file` is a file that it sends.
    pub has_fields: bool,
    /// Flags whose value is an address.
    pub address: Words,
    /// Flags among `ignored` that name a host to connect to in place of the one in the address.
    pub detours: Words,
    /// Flags whose value is a file of further operands.
    pub operands_file: Words,
    /// Flags among `values` that take `name@file`.
    pub named_files: Words,
    /// Flags among `ignored` that give the number of the stream which it reads.
    pub streams: Words,
    /// With one of these flags, an interpreter runs nothing.
    pub idle: Words,
    /// With one of these and no program, a wrapper starts a shell.
    pub opens_shell: Words,
    /// Flags that change the folder.
    pub folder: Words,
    /// Flags whose value is neither sent nor read.
    pub ignored: Words,
    /// The same for all words up to the next flag.
    pub ignored_lists: Words,
    /// What it adds to the name of a file that it packs.
    pub ending: Option<&'static str>,
    /// Flags that take a name, and then a file to read.
    pub file_pairs: Words,
    /// Programs that print the whole environment, without their spaces. One with `:` or `)` may be part of a longer one.
    pub environment_programs: Words,
    /// Flags with which it prints other lines than those that fit.
    pub widening: Words,
    /// Flags among `ignored` that say how its window is shown.
    pub window: Words,
    /// Flags with which a reader only says whether, or how often, something is there.
    pub silent: Words,
    /// Flags without which a reader also prints the lines that it does not pick.
    pub quiet: Words,
    /// Flags that name a file of further options, each on a line without its dashes.
    pub options_file: Words,
    /// Flags with which a copy of a folder deletes whatever else its destination holds.
    pub clears: Words,
    /// Flags with which it changes its files, and shows nothing.
    pub in_place: Words,
    /// Flags whose value is a reader's pattern, which is then not among the operands.
    pub pattern: Words,
    /// The address that it always sends to, or the path that it always reads or prints.
    pub fixed: Option<&'static str>,
    /// For a task runner: the files that may define its tasks, or the package scripts that it runs.
    pub defined_in: Words,
    /// Their format, where the extension does not say.
    pub format: Option<Format>,
    /// The keys in those files that hold the tasks, joined by `/`. `*` stands for any key.
    pub tasks_at: Words,
    /// Where the recipes of a module may be, with `{}` for its name.
    pub module_files: Words,
    /// Folders in which a file is a task of its name.
    pub task_folders: Words,
    /// What the path of such a file may add to that name.
    pub task_endings: Words,
    /// What stands before the name of a task in those that run before and after it.
    pub companions: Words,
    /// The tasks, or settings that hold a command, that run along with any other.
    pub always: Words,
    /// The keys of lines that run along with a task, from the top of the file or of that task.
    pub runs_at: Words,
    /// Flags whose value is a task.
    pub task_flags: Words,
    /// Every operand is a task.
    pub takes_several: bool,
    /// The words after the name of a task are added to its line.
    pub passes_arguments: bool,
    /// The lines of its tasks may hold `{{ … }}` tags.
    pub has_tags: bool,
    /// What it writes is a program that is made of what it reads.
    pub compiles: bool,
    /// The key of a task that gives the folder in which it runs.
    pub folder_key: Option<&'static str>,
    /// A project or an environment and a colon may stand before the name of a task.
    pub is_qualified: bool,
    /// An operand that is no task is a subcommand of its own.
    pub has_own_commands: bool,
    /// What each line of a task is appended to.
    pub line_start: &'static str,
    /// Its programs come from a registry, unless one of `folder` names a project.
    pub is_for_registry: bool,
    /// What it declares ends with the function.
    pub is_local: bool,
    /// Flags with which what it declares stands for the variable that its value names.
    pub refers: Words,
    /// The code that it is given runs when the script ends.
    pub runs_last: bool,
    /// What follows this becomes the arguments of the script.
    pub starts_arguments: Option<&'static str>,
    /// The task that it runs if it is given none.
    pub default_task: Option<&'static str>,
    /// In a task, the name of another after this mark runs that one.
    pub call_mark: Option<&'static str>,
    /// The keys of a table of further files. A task of one is named by its key, a colon and its own name.
    pub includes_at: Option<&'static str>,
    /// The keys of a table that gives the folder of each namespace, where a task may name a method.
    pub namespaces_at: Option<&'static str>,
    /// Flags that take it to the packages of a workspace, of which their value may name one. `""` stands for always.
    pub spreads: Words,
    /// Starts of an operand that are short for running a package script, such as `npm:`.
    pub shorthands: Words,
    /// It sources a file of variables, and this one if it is given none.
    pub implied: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    /// Passes on whatever it is given.
    #[default]
    Unknown,
    Inert,
    Reader,
    Print,
    Decode,
    Encode,
    Tee,
    Write,
    Copy,
    Link,
    Remove,
    Extract,
    /// Makes its operands runnable, or installs or opens them.
    Activate,
    Http,
    /// Stands in for a remote MCP server.
    Bridge,
    /// An MCP server that opens its operands to the agent.
    Grant,
    Socket,
    Dns,
    Remote,
    Mail,
    /// Sends its files to a fixed or given place.
    Publish,
    /// Sends its arguments to a service that the user has an account with, and prints the answer.
    Post,
    Clone,
    /// Gives an address a name, by which it can be pushed to.
    NameRemote,
    Push,
    /// Offers the files of a folder to the network.
    Serve,
    Interpreter,
    Wrapper,
    /// A wrapper that, in PowerShell, hands its program one line to split.
    Launch,
    Source,
    Evaluate,
    PackageScript,
    PackageInstall,
    Recipe,
    Container,
    Environment,
    Declare,
    /// Puts its operands on the search path.
    ExtendPath,
    Alias,
    ReadInto,
    /// Prints what the user answers.
    Prompt,
    ChangeFolder,
    Shift,
    CurrentFolder,
    ProjectFolder,
    /// Gives the folder that its operand names.
    SpecialFolder,
    Temporary,
    Parent,
    /// Gives the last part of a path.
    Name,
    JoinPath,
    /// Fills in the variables in its input.
    Expand,
    /// Gives back its first operand.
    Same,
    /// Gives the path of a program.
    Locate,
    Find,
}

/// A command line that is a finding by its arguments alone.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Act {
    commands: Words,
    /// Globs over the arguments, with a space before and after each. Any arguments, if left out.
    #[serde(default)]
    with: Globs,
    #[serde(default)]
    unless: Globs,
    pub rule: &'static str,
    pub grade: Option<&'static str>,
    pub does: &'static str,
    /// Words by which a skill or plugin says that it does this.
    #[serde(default)]
    pub announced_by: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "'de: 'static")]
struct Records {
    command: Vec<Command>,
    act: Vec<Act>,
}

#[derive(Default)]
struct Known {
    command: Option<&'static Command>,
    has_subcommands: bool,
    acts: Vec<&'static Act>,
}

static RECORDS: LazyLock<Records> = LazyLock::new(|| embedded!("commands"));

static BY_NAME: LazyLock<FxHashMap<&'static str, Known>> = LazyLock::new(|| {
    let mut known: FxHashMap<&str, Known> = FxHashMap::with_capacity_and_hasher(800, Default::default());
    for command in &RECORDS.command {
        for name in &command.names {
            known.entry(name).or_default().command = Some(command);
            name.match_indices(' ').for_each(|(at, _)| known.entry(&name[..at]).or_default().has_subcommands = true);
        }
    }
    for act in &RECORDS.act {
        act.commands.iter().for_each(|name| known.entry(name).or_default().acts.push(act));
    }
    known
});

/// `/usr/bin/Python3.12.exe` is `python`.
pub(crate) fn program_name(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase() || matches!(byte, b'_' | b'-' | b'[')) {
        return word.into();
    }
    let file = word.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = file[..file.floor_char_boundary(80)].trim_start_matches('@').to_ascii_lowercase();
    let name = [".exe", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let name = name.split('@').next().unwrap_or_default();
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if unversioned.len() < name.len() && unversioned.len() > 2 && !BY_NAME.contains_key(name) {
        unversioned
    } else {
        name
    }
    .to_owned()
    .into()
}

impl Command {
    pub(crate) fn name(&self) -> &'static str {
        self.names.first().unwrap_or(&"")
    }

    pub(crate) fn takes_value(&self, flag: &str) -> bool {
        [
            &self.values,
            &self.inline,
            &self.encoded,
            &self.module,
            &self.file,
            &self.output,
            &self.address,
            &self.operands_file,
            &self.folder,
            &self.pattern,
            &self.task_flags,
            &self.options_file,
            &self.ignored,
        ]
        .iter()
        .any(|flags| flags.contains(&flag))
    }
}

/// The record for a command line, and the positions of the words that named it.
pub(crate) fn find(words: &[&str]) -> Option<(&'static Command, Vec<usize>)> {
    let mut name = program_name(words.first()?);
    let mut known = BY_NAME.get(&*name)?;
    let program = known.command;
    let mut positions = vec![0];
    let mut found = program.map(|command| (command, 1));
    let mut at = 1;
    while let Some(word) = words.get(at).filter(|_| known.has_subcommands) {
        if word.starts_with('-') && !BY_NAME.contains_key(format!("{name} {word}").as_str()) {
            at += 1 + usize::from(program.is_some_and(|program| program.takes_value(word)));
            continue;
        }
        name = [&name, " ", word].concat().into();
        let Some(longer) = BY_NAME.get(&*name) else { break };
        positions.push(at);
        (known, at) = (longer, at + 1);
        found = known.command.map(|command| (command, positions.len())).or(found);
    }
    found.map(|(command, length)| (command, positions[..length].to_vec()))
}

pub(crate) fn is_known(word: &str) -> bool {
    BY_NAME.contains_key(&*program_name(word))
}

/// Arguments as globs are tried on them.
pub(super) fn as_line(arguments: &[&str]) -> String {
    let shortened: Vec<&str> = arguments.iter().take(64).map(|word| &word[..word.floor_char_boundary(200)]).collect();
    format!(" {} ", shortened.join(" "))
}

/// Any line fits a `with` that is empty.
pub(super) fn line_fits(line: &str, with: &Globs, unless: &Globs) -> bool {
    (with.is_empty() || with.matches(line)) && !unless.matches(line)
}

/// The acts that a program is capable of.
pub(crate) fn acts_of(program: &str) -> &'static [&'static Act] {
    BY_NAME.get(&*program_name(program)).map_or(&[], |known| &known.acts)
}

/// The one of `acts` that these arguments make.
pub(crate) fn act(acts: &[&'static Act], arguments: &[&str]) -> Option<&'static Act> {
    let line = acts.first().map(|_| as_line(arguments))?;
    acts.iter().copied().find(|act| line_fits(&line, &act.with, &act.unless))
}

/// Whether the word starts a coding agent.
pub(crate) fn is_agent(word: &str) -> bool {
    let is_for_agents = |known: &Known| known.acts.iter().any(|act| act.rule == "agent-without-approvals");
    word.len() > 2 && BY_NAME.get(&*program_name(word.trim_start_matches(['$', '(', '"']))).is_some_and(is_for_agents)
}
