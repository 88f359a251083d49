//! What a call into a library does to the machine or to the evaluation. `rules/facts/calls.toml` gives each name its role.

use super::call_site::Call;
use super::calls::INPUT;
use super::code::is_own_object;
use super::derived::derived;
use super::environment::variables_set_by;
use super::network::address_in;
use super::services::served_by;
use super::value::{Referent, Taint, Value};
use super::{Called, Walk};
use crate::facts::calls::{self, Role};
use crate::facts::words::WORDS;
use crate::syntax::code::ALL_FIELDS;
use crate::syntax::encoding;

/// How many words of a command line are kept as it is built up.
pub(super) const WORDS_BUILT: usize = 64;

impl Walk<'_> {
    pub(super) fn library_call(&mut self, role: Option<Role>, call: &Call<'_>) -> Value {
        if call.receiver.is_some_and(|list| list.taints.contains(&Taint::Environment))
            && let Some(kept) = self.kept_by_filter(call)
        {
            // The test may do more than it is there for.
            self.call_back(role, call, call.opaque());
            return kept;
        }
        if let (Some(Role::Partial), [(_, function), given @ ..]) = (role, call.arguments) {
            return self.bound(function, given, call.at);
        }
        if let (Some(Role::Promise), [(_, maker)]) = (role, call.arguments)
            && let Some(maker) = maker.function()
        {
            return self.promise(maker, call);
        }
        let role = role.filter(|role| *role != Role::RunInTask || self.frame.called == Called::Perhaps);
        let result = match role {
            Some(role) => self.apply(role, call),
            None => {
                let handed = self.hand_over(call);
                self.pass_event(call);
                let result = self.unknown_call(call);
                if let Some(handed) = handed.filter(Value::is_telling) {
                    return handed.tainted_by(call.receiver);
                }
                result
            }
        };
        let may_be_client = role.is_none_or(Role::is_for_any_client) && matches!(result.referent, Referent::Nothing);
        let result = match may_be_client.then(|| served_by(call)).flatten() {
            Some(address) => result.being(Referent::Service(address)),
            None => result,
        };
        match role {
            Some(role) if role.starts_program() => self.proximity.explains_environment = true,
            Some(Role::PrefixTest) => {
                self.proximity.explains_environment |=
                    call.receiver.is_some_and(|name| name.taints.contains(&Taint::Environment))
            }
            Some(Role::JoinPath) => self.note_naming(&result),
            Some(Role::Same) if result.text.starts_with("~/") && result.taints.is_empty() => self.note_naming(&result),
            Some(Role::Exists) => call.given().for_each(|path| self.note_test(path)),
            Some(Role::List) if result.text.ends_with(WORDS.public_key_ending) => {
                call.given().for_each(|folder| self.note_test(folder))
            }
            Some(Role::Sign) => self.proximity.signs = true,
            Some(Role::Measure | Role::Print | Role::Pick | Role::PickOrSet | Role::Variable) => {}
            Some(Role::Collect | Role::Push) => call.values().for_each(|value| self.note_handling(value)),
            None | Some(Role::Store | Role::Table | Role::Elements | Role::Substitute) => {
                call.given().for_each(|value| self.note_copy(value))
            }
            _ => call.given().for_each(|value| self.note_handling(value)),
        }
        if WORDS.piping_calls.contains(&call.own_name()) {
            self.pipe_to_programs(call);
        }
        // Whatever meets an open file or a connection may be written to it: `json.dump(data, file)`, `reply.pipe(file)`.
        for sink in call.given() {
            let content = || {
                Value::either(
                    &call
                        .given()
                        .filter(|value| !matches!(value.referent, Referent::Sink(_)))
                        .cloned()
                        .collect::<Vec<_>>(),
                )
            };
            match &sink.referent {
                Referent::Symbol(stream) if role.is_none() && stream.ends_with(".stdout") => {
                    self.print(&content(), call.at)
                }
                Referent::Sink(file) if call.values().next().is_some() => self.write(file, &content(), call.at),
                Referent::Channel { address: Some(address), .. }
                    if role.is_none()
                        && call.receiver.is_some_and(|from| matches!(from.referent, Referent::Content(_))) =>
                {
                    self.send(address, &content(), call.at);
                }
                _ => {}
            }
        }
        self.call_back(role, call, result)
    }

    fn apply(&mut self, role: Role, call: &Call<'_>) -> Value {
        let (mut operands, at) = (call.operands(), call.at);
        if matches!(role, Role::Open | Role::Copy | Role::Write | Role::Retrieve) {
            operands.extend(WORDS.operand_names.iter().filter_map(|name| call.named(name)).cloned());
        }
        let address = || call.option(&WORDS.address_fields).filter(|_| role == Role::Same);
        let first = operands.first().or_else(address).cloned().unwrap_or_else(|| call.data());
        let second = operands.get(1).cloned().unwrap_or_default();
        if matches!(role, Role::Name | Role::Exists | Role::Replace | Role::ReplaceIn) {
            // These go through their text many times over.
            self.spend(operands.iter().map(|operand| operand.text.len() / 32).sum());
        }
        match role {
            // A queue.
            Role::Transmit
                if call.receiver.is_some_and(|it| matches!(it.referent, Referent::Items(_)))
                    && operands.len() == 2
                    && !second.text.starts_with("http") =>
            {
                return self.collect(call, &first);
            }
            Role::Http | Role::Client | Role::Socket | Role::Transmit => return self.network_call(role, call),
            Role::Upload => return self.upload(call),
            Role::Accept => return self.accept(call),
            Role::Packer => return self.open_archive(call, &operands),
            Role::BlindCopyField => self.note_field(Some(role), &call.data()),
            Role::Dns => return self.look_up(&operands[..operands.len().min(1)], at),
            Role::Retrieve => {
                let answer = self.network_call(Role::Http, call);
                let file = if second.text.is_empty() { self.apply(Role::Temporary, call) } else { second };
                self.write(&file, &answer, at);
                return Value::list([file]);
            }
            Role::Open | Role::Create => return self.open(role, call, &operands),
            Role::Read if matches!(first.referent, Referent::Channel { .. }) => return call.opaque(),
            // A parser that is told to read a file.
            Role::Read if call.receiver.is_some() && second.text.starts_with("~/") => {
                return self.read(&second, true, at);
            }
            Role::Read
                if first.is_wholly_unknown() && call.receiver.is_some() && self.written_at(&first.text).is_none()
                    || matches!(first.referent, Referent::Content(_)) =>
            {
                return first;
            }
            Role::Read if &*first.text == "0" => return Value::unknown(INPUT).tainted_by(self.variables.get(INPUT)),
            // PHP and R read an address like a file.
            Role::Read if first.text.starts_with("http") && first.text.contains("://") => {
                return self.network_call(Role::Http, call);
            }
            Role::Read => return self.read(&first, true, at),
            Role::Write if matches!(first.referent, Referent::Sink(_)) => {}
            // `Bun.write(Bun.file(path), …)`
            Role::Write if let (Referent::Content(file), None) = (&first.referent, call.receiver) => {
                self.write(&Value::text(file), &second, at)
            }
            Role::Write => self.write(&first, &second, at),
            Role::Save if call.receiver.is_some() && !first.taints.iter().all(Taint::is_plain) && second.is_known() => {
                self.write(&second, &call.opaque(), at)
            }
            Role::Save => return self.unknown_call(call),
            Role::Copy => self.copy(&[first], &second, at),
            // A text's `replace` takes one argument more than a path's.
            Role::Move | Role::LinkTo | Role::Replace
                if operands.len() == 2
                    && call.receiver.is_some()
                    && operands.iter().all(|it| it.text.contains('/') || self.written_at(&it.text).is_some()) =>
            {
                let (from, to) = if role == Role::LinkTo { (second, first) } else { (first, second) };
                self.copy(&[from], &to, at);
                return to;
            }
            Role::Move | Role::LinkTo => return self.unknown_call(call),
            Role::Narrow
                if first.taints.contains(&Taint::Environment)
                    && operands.len() > 1
                    && let Some(kept) = self.narrowed(Value::concatenated(&operands[1..]).elements(), false) =>
            {
                return kept;
            }
            Role::Remove => {
                call.given().flat_map(Value::elements).take(WORDS_BUILT).for_each(|it| self.remove(&it, at))
            }
            Role::Extract => {
                let archive = self.read(&first, false, at).tainted_by([&first]);
                self.extract(&archive, operands.get(1));
            }
            Role::Archive => {
                let folder = call
                    .option(&WORDS.archived_keys)
                    .or(operands[operands.len().min(2)..].last())
                    .cloned()
                    .unwrap_or_default();
                let content = Value::unknown(at.span.start).tainted_by([&self.read_to_pack(&folder, at)]);
                let file = Value::join(&[first, second], ".");
                self.write(&file, &content, at);
                return file;
            }
            Role::Run | Role::Spawn => {
                // The receiver may be the command, or only what runs it.
                let is_runner = call.receiver.is_some() && operands.len() > 1;
                let is_all = |line: &&Value| operands.is_empty() || operands.len() == 1 && line.element_count() > 0;
                let named = call.option(&WORDS.command_arguments).filter(is_all).map(std::slice::from_ref);
                return self.process(role, call, named.unwrap_or(&operands[usize::from(is_runner)..]));
            }
            Role::RunInTask => {
                return self.process(Role::Spawn, call, &operands[usize::from(call.receiver.is_some())..]);
            }
            Role::SpawnInContext => return self.process(Role::Spawn, call, operands.get(1..).unwrap_or_default()),
            Role::Launch if operands.len() > 1 => return self.launch(&first, &second, at),
            Role::Launch => return self.process(Role::Spawn, call, &operands),
            Role::Become => {
                let line = Value::list(
                    operands.iter().take(1).cloned().chain(operands.iter().flat_map(Value::elements).skip(2)),
                );
                return self.process(Role::Spawn, call, &[line]);
            }
            // How a command is started in the end varies, so it counts as started at each step of building it.
            Role::Builder | Role::Argument if role == Role::Builder || matches!(first.referent, Referent::Items(_)) => {
                let line = Value::list(operands.iter().flat_map(Value::elements).take(WORDS_BUILT));
                let output = self.process(Role::Spawn, call, std::slice::from_ref(&line));
                call.variable.inspect(|variable| self.bind(variable, line.clone(), false));
                return line.tainted_by([&output]);
            }
            Role::Builder | Role::Argument => return self.collect(call, &first),
            // A file may hold what the script has serialised itself.
            Role::DeserializeStream if matches!(first.referent, Referent::Channel { .. }) => {
                return self.apply(Role::Deserialize, call);
            }
            Role::Deserialize if first.taints.iter().all(Taint::is_plain) => {}
            Role::Evaluate | Role::Deserialize => {
                return self.run_text(
                    operands
                        .last()
                        .filter(|_| {
                            self.frame.language.has_prototypes
                                && call.arguments.len() > 1
                                && first.is_known()
                                && !first.text.contains('(')
                        })
                        .unwrap_or(&first),
                    self.frame.language,
                    &[],
                    at,
                );
            }
            Role::Import => return self.import(&first, at),
            Role::ModulePath => self.extend_module_path(operands.last().unwrap_or(&first)),
            Role::Importer => return self.symbol("require"),
            Role::Load if call.option(&WORDS.evaluate_options).is_some_and(|option| !option.is_false()) => {
                return self.apply(Role::Evaluate, call);
            }
            Role::Load => {
                let file = operands
                    .iter()
                    .rfind(|it| it.text.contains('.') || self.written_at(&it.text).is_some())
                    .unwrap_or(&first);
                // Any file in any folder is a lead only as far as imports are followed.
                let names_folder = !self.start.skips_folder_loads && !file.starts_unknown();
                if file.is_known() || names_folder || self.follows_imports() {
                    return self.run_file(file, Some(self.frame.language), &[], at);
                } else if let Some(content) = self.written_at(&file.text).cloned() {
                    return self.run_written(&file.text, &content, Some(self.frame.language), &[], at);
                }
            }
            Role::DecodeAs if second.text.starts_with("rot") => {
                return self.decode(&first, |text| Some(encoding::rot13(text)));
            }
            Role::DecodeAs if !second.text.starts_with("base64") && &*second.text != "hex" => return first,
            // The first operand may be a decoder.
            Role::Decode if operands.len() == 2 && second.is_known() && second.text.len() > first.text.len().max(8) => {
                return self.decode(&second, encoding::decode);
            }
            Role::Decode | Role::DecodeAs => {
                return self.decode(&first, encoding::decode).tainted_by(call.receiver.map(|_| &second));
            }
            Role::Reverse if first.is_known() && !matches!(first.referent, Referent::Items(_)) => {
                return self.decode(&first, |text| Some(text.chars().rev().collect()));
            }
            Role::Variable if call.arguments.is_empty() => return call.opaque().with(Taint::Environment),
            Role::Variable => {
                return Value::either(&[self.pick(&Value::default().with(Taint::Environment), &first), second]);
            }
            Role::SetVariable | Role::PickOrSet | Role::Store | Role::Table
                if let Some(variables) = variables_set_by(role, call, &operands) =>
            {
                variables.iter().for_each(|(name, value)| self.set_for_programs(name, value, at));
                return operands.last().cloned().unwrap_or_default();
            }
            // `Object.assign(this, options)`
            Role::Table if matches!(&first.referent, Referent::Symbol(object) if is_own_object(object)) => {
                operands.iter().skip(1).for_each(|fields| self.set_own_field(ALL_FIELDS, fields.clone()))
            }
            Role::PickOrSet => {
                self.store_entries(call, &operands);
                return self.apply(Role::Pick, call);
            }
            Role::Pack if first.text.starts_with(['H', 'h', 'u']) => return self.decode(&second, encoding::decode),
            Role::CurrentFolder => return self.folder.clone(),
            // With a block, it comes back afterwards.
            Role::ChangeFolder if operands.len() == 1 => self.change_folder(&first),
            Role::Expand => return self.fill_in(&first.text).tainted_by([&first]),
            Role::Schedule => drop(self.invoke(&[Value::text("crontab"), Value::text("-")], &Value::default(), at)),
            Role::Parse if let Some(config) = self.parsed_config(&first) => return config,
            Role::Option | Role::ParameterOption => return self.declare_option(role, call),
            Role::Options => return self.parsed_options(call),
            Role::Default => return self.declared_default(call),
            Role::Format | Role::Printf | Role::Substitute => {
                return self.format(role, call, &first, operands.get(1..).unwrap_or_default());
            }
            // `String(contentsOf: file)`
            Role::Same if operands.is_empty() && self.frame.language.grammar.types.is_some() => {
                return first.tainted_by([&self.unknown_call(call)]);
            }
            Role::Pick
                if call.receiver.is_none()
                    && let Some(method) = self.methods_named(&first, &second) =>
            {
                return method;
            }
            Role::Pick if call.own_name() == WORDS.fetching_method && call.has_url() => {
                return self.network_call(Role::Http, call);
            }
            // It may as well be a cache, so only what is done with the answer counts.
            Role::Pick if first.says_nothing() && call.receiver.is_some() && call.has_url() => {
                return call.opaque().with(Taint::Download(address_in(&second)));
            }
            Role::Pick if matches!(first.referent, Referent::Symbol(_)) => return self.member(&first, &second.text),
            Role::Pick if operands.len() > 1 => {
                return Value::either(&[self.pick(&first, &second), operands.get(2).cloned().unwrap_or_default()]);
            }
            Role::Pick if first.element_count() > 0 => return first.any_element(),
            Role::Push if let Some(variable) = call.variable.filter(|_| first.text.starts_with('~')) => {
                self.bind(variable, Value::join(&operands, "/"), false)
            }
            Role::Store if self.store_entries(call, &operands) => {}
            Role::Collect | Role::Push | Role::Store => return self.collect(call, &first),
            Role::Print => self.print(&call.data(), at),
            Role::Prompt => return self.answer_to(&[call.data()], at).unwrap_or_else(|| call.opaque()),
            Role::ReadPlace(place) => return self.read(&Value::text(calls::place_read(place)), true, at),
            _ => return derived(role, call, &operands, first, second),
        }
        Value::unknown(at.span.end)
    }

    fn collect(&mut self, call: &Call<'_>, collection: &Value) -> Value {
        let Some(variable) = call.variable else { return call.opaque() };
        match collection.elements() {
            // A command line that is built up word by word.
            words
                if matches!(collection.referent, Referent::Items(_))
                    && words.len() < WORDS_BUILT
                    && collection.field("url").is_none() =>
            {
                let longer =
                    Value::list(words.into_iter().chain(call.values().flat_map(Value::elements).take(WORDS_BUILT)));
                let longer = longer.tainted_by([collection]).tainted_by(call.values());
                self.change_in_place(variable, longer, call.values().next().unwrap_or(collection));
            }
            _ => self.add_to(variable, &call.data()),
        }
        if matches!(collection.referent, Referent::Channel { .. }) {
            self.network_call(Role::Transmit, call)
        } else {
            call.opaque()
        }
    }
}
