//! What one command does, once its words are known. It is the same code wherever the command was found.

use std::rc::Rc;

use super::arguments::{Arguments, launched, marked_lines, shell_lines};
use super::compounds::line_of;
use super::effects::container_escape;
use super::files::{name_of, parent_of, rooted};
use super::filters::formatted;
use super::value::{Referent, Taint, Value};
use super::{Called, Effect, Invocation, ROOT, Walk};
use crate::facts::commands::{self, Command, Role};
use crate::facts::hosts::Address;
use crate::facts::languages::{self, LANGUAGES};
use crate::facts::variables::VARIABLES;
use crate::facts::words::WORDS;
use crate::facts::{lists, places};
use crate::install::grammar;
use crate::limits;
use crate::source::Origin;
use crate::syntax::shell::{self, Dialect};
use crate::tree::path;

fn is_page_or_title(operand: &Value) -> bool {
    lists(&LANGUAGES.pages, path::extension(&operand.text)) && !operand.text.contains([' ', ':'])
        || operand.text.trim_matches('"').is_empty()
}

impl Walk<'_> {
    /// Runs `words` on paper and gives what they print.
    pub(super) fn invoke(&mut self, words: &[Value], input: &Value, at: &Origin) -> Value {
        // The words of a command are copied and searched many times over, and each may be a wrapper for the rest.
        self.spend(words.iter().map(|word| 1 + word.text.len() / 32 + words.len() / 1024).sum());
        let output = self.step(|walk| walk.dispatch(words, input, at));
        let others = self.other_programs(words);
        others.iter().fold(output, |output, line| Value::either(&[output, self.invoke_as(&words[0], line, input, at)]))
    }

    fn dispatch(&mut self, words: &[Value], input: &Value, at: &Origin) -> Value {
        let Some((program, rest)) = words.split_first() else { return Value::default() };
        let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
        if grammar::may_install(&texts) && self.chain.invocations.len() < limits::ENTRIES_PER_FILE {
            let words = texts.iter().map(|text| (*text).to_owned()).collect();
            let folder = self.candidates(".").into_iter().next().unwrap_or_default();
            self.chain.invocations.push(Invocation { words, folder, site: self.site(at) });
        }
        if !self.written.is_empty() && texts.contains(&"install") {
            let packages = texts.iter().filter(|word| lists(&WORDS.package_files, path::extension(word)));
            packages.for_each(|file| self.activate_file(file, at));
        }
        if self.start.runs_lifecycle {
            self.load_configs(&texts, at);
        }
        let is_for_mining = |text: &&str| WORDS.mining_arguments.iter().any(|start| text.starts_with(start));
        if texts[1..].iter().any(is_for_mining) && program.text.contains('/') && !commands::is_known(texts[0]) {
            self.report("miner", None, "mines cryptocurrency".to_owned(), at);
        }
        if let Some(output) = self
            .call_shell_function(&program.text, rest, input, at)
            .or_else(|| self.run_program(program, rest, input, at))
        {
            return output;
        }
        if let [_, subject, test, ..] = words
            && test.text == VARIABLES.pattern_match.0
        {
            self.variables
                .insert(VARIABLES.pattern_match.1.into(), Value::unknown(at.span.start).tainted_by([subject]));
        }
        let acts = commands::acts_of(texts[0]);
        // Each is a search through the arguments.
        self.spend(4 * acts.len());
        if let Some(act) = commands::act(acts, &texts[1..]) {
            self.record(Effect {
                announced_by: &act.announced_by,
                ..Effect::at(at, act.rule, act.grade, act.does.to_owned())
            });
            if act.rule == "persistence" {
                self.scheduled(words, input, at);
            }
        }
        self.proximity.explains_environment |= !self.is_in(Dialect::PowerShell);
        let Some((command, named_by)) = commands::find(&texts) else { return self.unlisted(rest, input, at) };
        let mut rest: Vec<Value> =
            words.iter().enumerate().filter(|(at, _)| !named_by.contains(at)).map(|(_, word)| word.clone()).collect();
        for line in
            rest.iter().chain([input]).flat_map(|code| shell_lines(command, code)).chain(marked_lines(command, &rest))
        {
            self.run_text(&line, languages::shell(), &[], at);
            if self.is_spent() {
                break;
            }
        }
        if let Some(first) = rest.first_mut().filter(|first| command.starts_with_flags && !first.text.starts_with('-'))
        {
            *first = Value::text(&format!("-{}", first.text));
        }
        if let Some(flag) = rest.iter().position(|word| command.starts_after.contains(&&*word.text)) {
            return self.invoke(&rest[flag + 1..], input, at);
        }
        let mut arguments = Arguments::parse(
            command,
            &rest,
            matches!(
                command.role,
                Role::Interpreter | Role::Wrapper | Role::Launch | Role::Source | Role::PackageScript
            ),
        );
        self.add_stored_options(command, &mut arguments, input, at);
        command.ending.inspect(|ending| self.repack(&arguments.operands, ending, at));
        let widened = self.with_other_input(command, &rest, input, at);
        let input = widened.as_ref().unwrap_or(input);
        if !command.when.is_empty() && !arguments.has(&command.when) {
            // The archive is named from where the command starts.
            for (_, file) in arguments.options.iter_mut().filter(|(flag, _)| command.file.contains(&flag.as_str())) {
                if &*file.text != "-" {
                    *file = file.map_text(|text| self.absolute(text));
                }
            }
            let folder = arguments.values_of(&command.folder).next();
            return self.in_folder(folder, |walk| walk.reader(command, &arguments, input, at));
        }
        let operands = arguments.operands.as_slice();
        let first = operands.first().cloned().unwrap_or_default();
        if let Some(file) = self.variables_file(command, operands) {
            let is_there = !self.find_files(file).is_empty();
            return if is_there { self.source(&Value::text(file), &[], input, at) } else { Value::default() };
        }
        match command.role {
            Role::Unknown => return self.unknown(&rest, input, at),
            Role::Inert => return Value::unknown(at.span.start).with(Taint::Local),
            Role::Reader => {
                return match command.fixed {
                    Some(fixed) => self.read(&Value::text(fixed), true, at),
                    None => self.reader(command, &arguments, input, at),
                };
            }
            Role::Print => {
                let output = formatted(operands).tainted_by((!command.file_pairs.is_empty()).then_some(input));
                let starts_with_flag = rest.first().is_some_and(|flag| command.output.contains(&&*flag.text));
                if let Some(name) = arguments.values_of(&command.output).next().filter(|_| starts_with_flag) {
                    self.assign(&name.text, output, at);
                    return Value::default();
                }
                self.print(&output, at);
                self.last_printed = output.clone();
                return output;
            }
            Role::Decode => return self.decoder(&texts, command, &arguments, input, at),
            Role::Encode => {
                let encoded = Value::unknown(at.span.start).tainted_by(operands);
                return encoded.being(Referent::Encoded(first.being(Referent::Nothing).into()));
            }
            Role::Tee => {
                operands.iter().for_each(|file| self.write(file, input, at));
                return input.clone();
            }
            Role::Write => {
                let mut files = arguments.values_of(&command.output).chain(operands);
                let file = files.next().cloned().unwrap_or_default();
                let own = command.fixed.map(|fixed| self.read(&Value::text(fixed), true, at));
                let content: Vec<Value> =
                    files.chain(arguments.values_of(&command.values)).chain(&own).chain([input]).cloned().collect();
                self.write(&file, &Value::join(&content, ""), at);
            }
            Role::Copy | Role::Link => match (arguments.values_of(&command.output).next(), operands) {
                (Some(destination), sources) | (None, [sources @ .., destination]) => {
                    self.copy(sources, destination, at)
                }
                (None, []) => {}
            },
            Role::Remove => {
                operands.iter().chain(command.whole_flags.then_some(input)).for_each(|file| self.remove(file, at))
            }
            Role::Extract => {
                let file = arguments.values_of(&command.file).chain(operands).next().filter(|file| &*file.text != "-");
                let archive = file.map(|file| self.read(file, false, at)).unwrap_or_default().tainted_by([input]);
                self.extract(&archive, arguments.values_of(&command.folder).next());
                return archive;
            }
            Role::Activate | Role::Launch
                if command.shows_pages
                    && operands.iter().all(is_page_or_title)
                    && !operands.is_empty()
                    && !arguments.has(&command.file) => {}
            Role::Activate if command.saves && operands.iter().any(|operand| self.run_url(operand, at)) => {}
            Role::Activate => {
                let makes_runnable =
                    commands::program_name(texts[0]) != "chmod" || first.text.contains(['x', '7', '5']);
                operands.iter().filter(|_| makes_runnable).for_each(|file| self.activate_file(&file.text, at));
            }
            Role::Http => return self.http(command, &arguments, input, at),
            Role::Bridge => {
                let before = self.chain.effects.len();
                self.http(command, &arguments, input, at);
                self.chain.effects[before..].iter_mut().for_each(Effect::take_for_server);
            }
            Role::Grant => operands.iter().for_each(|folder| self.grant(folder, at)),
            Role::Socket => return self.socket_command(command, &arguments, input, at),
            Role::Dns => return self.look_up(operands, at),
            Role::Remote => return self.remote(command, &arguments, input, at),
            Role::Mail => self.mail(command, &arguments, input, at),
            Role::Publish => return self.publish(command, &arguments, input, at),
            Role::Post => {
                let named = arguments.values_of(&command.address).next().map(|host| &*host.text);
                if let Some(address) = named.or(command.fixed).map(|host| Rc::new(Address::parse(host))) {
                    let data = Value::join(&rest, " ").tainted_by([input]);
                    self.aside(Called::Perhaps, |walk| drop(walk.send(&address, &data, at)));
                    if !rest.iter().any(|word| WORDS.quoting_filters.iter().any(|start| word.text.starts_with(start))) {
                        return self.unknown(&rest, input, at).with(Taint::Download(address));
                    }
                }
                return self.unknown(&rest, input, at);
            }
            Role::Alias => operands.iter().for_each(|definition| self.define_alias(definition, at)),
            Role::Clone => self.clone_repository(&arguments, at),
            Role::NameRemote => self.name_remote(operands, at),
            Role::Push => self.push(operands, at),
            Role::Serve => self.serve(command, &arguments, at),
            Role::Interpreter => return self.interpret(command, &arguments, input, at),
            Role::Launch if self.is_in(Dialect::PowerShell) => {
                return self.invoke(&launched(command, &rest), input, at);
            }
            Role::Wrapper | Role::Launch => {
                if self.may_start_with_value(command, &arguments) {
                    let line = named_by.iter().map(|at| &words[*at]).chain(&operands[1..]);
                    let installs = self.chain.invocations.len();
                    self.invoke(&line.cloned().collect::<Vec<_>>(), input, at);
                    // What follows the name of a package is no package.
                    self.chain.invocations.truncate(installs);
                }
                return self.wrapper(texts[0], command, &arguments, input, at);
            }
            Role::Source => return self.source(&first, operands.get(1..).unwrap_or_default(), input, at),
            Role::Evaluate => {
                let language = command.language.and_then(languages::named).unwrap_or(languages::shell());
                let code = if operands.is_empty() {
                    input.clone()
                } else {
                    let spelled_out = |operand: &Value| {
                        let script = command.shorthands.iter().find_map(|start| operand.text.strip_prefix(start));
                        script.map_or_else(|| operand.clone(), |script| Value::text(&format!("npm run {script}")))
                    };
                    Value::join(
                        &operands.iter().map(spelled_out).collect::<Vec<_>>(),
                        if command.skip > 0 { "\n" } else { " " },
                    )
                };
                // An installer is piped to a new shell. What a script evaluates in its own is an order.
                let is_order = command.language.is_none() && !self.frame.script.is_empty() && code.starts_unknown();
                if is_order && code.download().is_some() && self.run_foreign(&code, "evaluated", at) {
                    return Value::default();
                }
                if command.runs_last {
                    self.traps.push((self.frame.clone(), code, at.clone()));
                    return Value::default();
                }
                let arguments = self.frame.arguments.clone();
                return self.run_text(&code, language, &arguments, at);
            }
            Role::PackageScript | Role::PackageInstall | Role::Recipe => {
                return self.task(command, &arguments, input, at);
            }
            Role::Container => {
                if let Some((does, grade)) = container_escape(&texts) {
                    self.report("container-escape", grade, does, at);
                }
                self.pull_image(operands, at);
            }
            Role::Environment => return self.environment(command, operands, at),
            Role::ExtendPath => {
                let folders = Value::join(operands, ":");
                self.export("PATH", &folders, at);
                self.assign("PATH", folders, at);
            }
            Role::Declare => return self.declare(command, &rest, at),
            Role::ReadInto => {
                rest.extend(input.text.is_empty().then(|| std::mem::take(&mut self.last_printed)));
                let stream = arguments.values_of(&command.streams).find_map(|it| it.text.parse().ok());
                let other = stream.map(|stream| self.read(&Value::text(&shell::path_of(stream)), true, at));
                let line = self.answer_to(&rest, at).unwrap_or_else(|| line_of(other.as_ref().unwrap_or(input), at));
                // zsh writes `name?prompt`.
                let names: Vec<&str> = operands.iter().filter_map(|operand| operand.text.split('?').next()).collect();
                self.read_into(&names, &line);
            }
            Role::Prompt => {
                return self.answer_to(&rest, at).unwrap_or_else(|| Value::unknown(at.span.start).with(Taint::Local));
            }
            Role::ChangeFolder => self.change_folder(&if operands.is_empty() { Value::text("~") } else { first }),
            Role::Shift => {
                self.frame.arguments =
                    self.frame.arguments.iter().skip(first.text.parse().unwrap_or(1)).cloned().collect()
            }
            Role::CurrentFolder => return self.folder.clone(),
            Role::SpecialFolder => {
                let name = first.text.rsplit(':').next().and_then(places::special);
                return name.map_or_else(|| Value::unknown(&first.text), Value::text);
            }
            Role::ProjectFolder if arguments.has(&command.when[..1]) => return rooted(""),
            // For a worktree, git's own folder lies elsewhere.
            Role::ProjectFolder => return Value::join(&[Value::unknown("git"), Value::text(".git")], "/"),
            Role::Temporary => {
                return Value::text(&format!("/tmp/{}", Value::unknown((&at.source.path, at.span.start)).text));
            }
            Role::Parent => return first.map_text(parent_of),
            Role::Name => {
                let name = name_of(&first)
                    .filter(|name| operands.len() == 1 && name.variants().len() == 1)
                    .map(|name| name.text);
                return name.map_or_else(|| Value::unknown(at.span.start), Value::shared).with(Taint::Local);
            }
            Role::JoinPath => return Value::join(operands, "/"),
            Role::Same => return if operands.is_empty() { input.clone() } else { first },
            Role::Expand => {
                self.spend(input.text.len());
                return self.fill_in(&input.text).tainted_by([input]);
            }
            Role::Locate => return first,
            Role::Find => return self.find(&rest, at),
        }
        Value::default()
    }

    /// Nothing is known about it, so it may print anything that it is given.
    pub(super) fn unknown(&mut self, arguments: &[Value], input: &Value, at: &Origin) -> Value {
        let mut output = Value::unknown(at.span.start).tainted_by(arguments).tainted_by([input]).with(Taint::Local);
        for argument in arguments.iter().take(64).filter(|argument| argument.text.contains(['/', '.'])) {
            // A folder that a download was unpacked into is a place to work in.
            if self.unpacked.is_empty() || !self.unpacked.contains_key(&self.absolute(&argument.text)) {
                output = output.tainted_by([&self.read(argument, false, at)]);
            }
        }
        output
    }

    /// One variable or all of them. PowerShell lists them with the command that lists a folder.
    fn environment(&mut self, command: &Command, operands: &[Value], at: &Origin) -> Value {
        let name = operands.first().map(|name| name.text.to_ascii_uppercase());
        let name = match command.fixed {
            Some(drive) => match name.and_then(|name| Some(name.strip_prefix(&drive.to_ascii_uppercase())?.into())) {
                Some(name) => Some(name),
                None if let Some(folder) = operands.first().filter(|folder| folder.text.starts_with('~')) => {
                    let filter = operands[1..].iter().find(|operand| operand.text.contains(['*', '.']));
                    return Value::join(&[folder.clone(), filter.cloned().unwrap_or_else(|| Value::text("*"))], "/");
                }
                None if let [files] = operands
                    && files.text.starts_with(ROOT)
                    && files.text.contains('*') =>
                {
                    return files.clone();
                }
                None => return self.unknown(operands, &Value::default(), at),
            },
            None => name,
        };
        match name.filter(|name| !name.is_empty() && (!name.contains('*') || name.contains(' '))) {
            Some(name) => self.variable(&name),
            None => {
                let all = Value::environment();
                self.note_handling(&all);
                all
            }
        }
    }

    fn declare(&mut self, command: &Command, words: &[Value], at: &Origin) -> Value {
        // For `set`, those flags are options of the shell.
        let is_listing =
            |word: &Value| command.starts_arguments.is_none() && matches!(&*word.text, "-p" | "-x" | "-px" | "-xp");
        if words.iter().all(is_listing) {
            return Value::environment();
        }
        if let [mark, arguments @ ..] = words
            && command.starts_arguments.is_some_and(|own| own == &*mark.text)
        {
            let earlier = self.frame.arguments.iter().filter(|_| self.overwritten.is_in_branch());
            let mut earlier = earlier.cloned().chain(std::iter::repeat(Value::default()));
            let either = |new: &Value| {
                earlier
                    .next()
                    .filter(|it| !it.text.is_empty())
                    .map_or_else(|| new.clone(), |it| Value::either(&[it, new.clone()]))
            };
            self.frame.arguments = arguments.iter().map(either).collect();
            return Value::default();
        }
        let refers = words.iter().any(|word| command.refers.contains(&&*word.text));
        for word in words {
            if let Some((name, _)) = word.text.split_once('=') {
                let value = word.map_text(|text| text.split_once('=').map_or("", |(_, value)| value).to_owned());
                let is_cmd = self.is_in(Dialect::Cmd);
                if command.is_local {
                    self.declare_local(name);
                } else {
                    self.export(name, &value, at);
                }
                if refers && value.is_known() && value.text != name {
                    self.variables.insert(name.into(), value.being(Referent::Reference));
                } else {
                    self.assign(&if is_cmd { name.to_ascii_uppercase() } else { name.to_owned() }, value, at);
                }
            }
        }
        Value::default()
    }
}
