//! The arguments of commands that use the network: what each sends, and where.

use std::rc::Rc;

use super::Walk;
use super::arguments::Arguments;
use super::code::LISTED;
use super::network::{SIGN_IN, address_in, is_address};
use super::value::{Taint, Value};
use crate::facts::commands::Command;
use crate::facts::credentials::CREDENTIALS;
use crate::facts::hosts::{Address, Reach};
use crate::facts::{languages, matches_any, places};
use crate::source::Origin;
use crate::syntax::data::{self, Format};
use crate::tree::path;

/// An option may name a file to read or a host to contact.
const STEPS_PER_OPTION: usize = 64;

/// The host at the end of a route such as `name:443:host`, or in the address of a proxy.
fn end_of_route(route: &Value) -> Option<Rc<Address>> {
    let parts: Vec<Value> = route.text.rsplit([':', '@', '/']).take(3).map(Value::text).collect();
    evident_address(&parts)
}

/// The first of `values` that names a host outright.
fn evident_address<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<Rc<Address>> {
    let is_evident = |address: &Rc<Address>| {
        !address.scheme.is_empty() || address.is_evidently_a_host() || address.reach() == Reach::Local
    };
    values.into_iter().map(address_in).find(is_evident)
}

impl Walk<'_> {
    /// Everything that a command is given to send. `@file` and `field=@file` name files.
    fn outgoing(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        let mut sent = arguments.operands.clone();
        sent.push(input.clone());
        sent.extend(arguments.operands.last().filter(|_| command.uploads).map(|file| self.read(file, true, at)));
        let fields = arguments.operands.iter().filter(|it| command.has_fields && !is_address(it));
        for (_, file) in fields
            .filter_map(|it| it.text.split_once('@'))
            .filter(|(name, _)| !name.trim_end_matches('=').contains('='))
        {
            sent.push(self.read(&Value::text(file), true, at));
        }
        for (flag, value) in &arguments.options {
            let after = |mark: &str| value.text.split_once(mark).map(|(_, file)| file);
            let file = value
                .text
                .strip_prefix('@')
                .or(after("=@"))
                .or(after("=<"))
                .or(after("@").filter(|_| command.named_files.contains(&flag.as_str())));
            if command.file.contains(&flag.as_str()) {
                sent.push(self.read(value, true, at));
            } else if command.values.contains(&flag.as_str()) || command.address.contains(&flag.as_str()) {
                if CREDENTIALS.sign_in_flags.contains(&flag.as_str()) {
                    sent.push(Value::text(SIGN_IN));
                }
                sent.push(value.clone());
                if file.is_some_and(|file| file != "-") {
                    let file = value.map_text(|text| {
                        text.split_once(['@', '<'])
                            .map_or(text, |(_, file)| file)
                            .split(';')
                            .next()
                            .unwrap_or_default()
                            .to_owned()
                    });
                    sent.push(self.read(&file, true, at));
                }
            }
        }
        Value::join(&sent, " ")
    }

    pub(super) fn add_stored_options(
        &mut self,
        command: &Command,
        arguments: &mut Arguments,
        input: &Value,
        at: &Origin,
    ) {
        let mut stored = |flags| {
            let file = arguments.values_of(flags).next()?;
            let content = if file.text == "-" { input.clone() } else { self.read(file, true, at) };
            let content = self.content_of(&content);
            self.spend(content.text.len() / 8);
            Some(content)
        };
        let (operands, options) = (stored(&command.operands_file), stored(&command.options_file));
        if let Some(list) = operands {
            let each = list.text.split_whitespace().take(LISTED).map(|it| Value::text(it).tainted_by([&list]));
            arguments.operands.extend(each.inspect(|_| self.spend(STEPS_PER_OPTION)));
            // The list may itself be given by its address.
            arguments.operands.extend(
                arguments.values_of(&command.operands_file).filter(|it| is_address(it)).cloned().collect::<Vec<_>>(),
            );
        }
        let Some(content) = options else { return };
        for pair in data::parse(Format::Lines, &content.text).value.pairs().iter().take(LISTED) {
            self.spend(STEPS_PER_OPTION);
            let name = pair.key.trim_start_matches('-').trim_end_matches(':');
            let flag = format!("{}{name}", if name.len() == 1 { "-" } else { "--" });
            arguments.options.push((flag, Value::text(pair.value.text().unwrap_or_default()).tainted_by([&content])));
        }
    }

    pub(super) fn http(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        // HTTPie takes fields after its address.
        let is_field =
            |it: &Value| it.text.split_once("://").is_some_and(|(name, _)| name.contains('=') && !name.contains('.'));
        let operands = arguments.operands.iter().filter(|operand| !is_field(operand) || operand.starts_unknown());
        let named: Vec<&Value> = arguments.values_of(&command.address).chain(operands).collect();
        let mut urls: Vec<&Value> =
            named.iter().copied().filter(|value| evident_address([*value]).is_some()).take(16).collect();
        if urls.is_empty() {
            urls.extend(named.iter().copied().find(|value| !value.is_known()));
        }
        if arguments.options.iter().any(|(flag, _)| flag == "--unix-socket") {
            return Value::unknown(at.span.start);
        }
        let data = self.outgoing(command, arguments, input, at);
        let mut answers = Vec::new();
        let detour = arguments.values_of(&command.detours).filter_map(end_of_route).find(|host| host.is_remote());
        let named: Vec<&Value> = arguments.values_of(&command.output).take(LISTED).collect();
        for url in urls {
            let address = address_in(url);
            let address = detour.clone().filter(|_| address.reach() == Reach::Local).unwrap_or(address);
            let answer = self.send(&address, &data, at);
            let own_name = Value::text(path::name(address.path.split('?').next().unwrap_or_default()));
            let by_own_name = (command.saves || arguments.has(&command.keeps_name)).then(|| {
                Value::join(&arguments.values_of(&command.folder).cloned().chain([own_name]).collect::<Vec<_>>(), "/")
            });
            let operand = arguments.operands.last().filter(|_| command.skip > 0 && arguments.operands.len() > 1);

            // Programs differ in whether their folder holds for a name that is given, so it may be either file.
            if let Some((folder, name)) = arguments.values_of(&command.folder).next().zip(named.last().copied()) {
                self.write(&Value::join(&[folder.clone(), name.clone()], "/"), &answer, at);
            }
            // With several names, it is not told apart which address goes with which.
            let files = if named.is_empty() { Vec::from_iter(operand.or(by_own_name.as_ref())) } else { named.clone() };
            self.spend(STEPS_PER_OPTION * files.len().saturating_sub(1));
            let is_stream = |file: &&Value| file.text == "-" || places::stream(&file.text).is_some();
            files.iter().filter(|file| file.text != "-").for_each(|file| self.write(file, &answer, at));
            answers.extend((files.is_empty() || files.iter().any(is_stream)).then_some(answer));
        }
        Value::join(&answers, "\n")
    }

    pub(super) fn socket_command(
        &mut self,
        command: &Command,
        arguments: &Arguments,
        input: &Value,
        at: &Origin,
    ) -> Value {
        // socat writes both ends as `KIND:detail`.
        let end = |kinds: &str| arguments.operands.iter().find(|operand| matches_any([kinds], &operand.text));
        let far_end = end("{tcp,udp,ssl,openssl}*:*")
            .map(|end| end.map_text(|text| text.split_once(':').map_or(text, |(_, host)| host).to_owned()));
        let program = arguments.values_of(&command.inline).next().or(end("{exec,system}:*"));
        let is_open = |end: &Value| {
            matches_any(["*-listen:*"], &end.text) && !matches_any(["{unix,abstract,vsock}-*"], &end.text)
        };
        let listens = arguments.has(&["-l", "--listen"]) || arguments.operands.iter().any(is_open);
        let named = arguments.values_of(&command.address).chain(&far_end).chain(&arguments.operands);
        let address = evident_address(named.clone()).or(named.take(1).find(|host| !host.is_known()).map(address_in));
        if program.is_some() && (listens || address.as_ref().is_some_and(|address| address.reach() != Reach::Local)) {
            let peer =
                address.as_ref().filter(|_| !listens).map_or("whoever connects".to_owned(), |address| address.shown());
            self.report("remote-shell", None, format!("hands a shell to {peer}"), at);
        }
        match address.filter(|_| !listens && !arguments.has(&["-z"])) {
            Some(address) => self.connect(&address, input, at),
            None => Value::unknown(at.span.start),
        }
    }

    /// Which operand of a container engine is the image is not known, but little else starts with a bare address.
    pub(super) fn pull_image(&mut self, operands: &[Value], at: &Origin) {
        let is_image =
            |it: &Address| it.scheme.is_empty() && it.is_suspect() && !matches!(&*it.path, "" | "/tcp" | "/udp");
        if let Some(address) = operands.iter().take(LISTED).map(|it| Address::parse(&it.text)).find(is_image) {
            self.send(&address.into(), &Value::default(), at);
        }
    }

    /// A look-up carries whatever is in the name to the owner of the domain.
    pub(super) fn look_up(&mut self, names: &[Value], at: &Origin) -> Value {
        let suffix = |name: &Value| {
            name.map_text(|text| {
                text.rsplit(crate::facts::is_hole).next().unwrap_or(text).trim_start_matches(['.', '@']).to_owned()
            })
        };
        match evident_address(&names.iter().map(suffix).collect::<Vec<_>>()) {
            Some(address) => {
                let name = Value::join(names, " ");
                // No service takes its own key as part of a host name.
                if let Some(Taint::Variable(secret)) =
                    name.taints.iter().find(|taint| matches!(taint, Taint::Variable(_)))
                    && address.is_remote()
                {
                    self.report("leaks-secrets", None, format!("sends ${secret} to {}", address.shown()), at);
                }
                self.send(&address, &name, at)
            }
            None => Value::unknown(at.span.start),
        }
    }

    /// ssh, scp and their like.
    pub(super) fn remote(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        let operands = &arguments.operands;
        let is_remote = |value: &Value| {
            value.text.split('/').next().is_some_and(|start| start.len() > 2 && start.contains([':', '@']))
        };
        let position =
            if command.skip > 0 { (!operands.is_empty()).then_some(0) } else { operands.iter().position(is_remote) };
        let Some(position) = position else {
            if let Some((destination, sources)) = operands.split_last() {
                if arguments.has(&command.clears) && sources.iter().any(|source| source.text.ends_with('/')) {
                    self.remove(destination, at);
                }
                self.copy(sources, destination, at);
            }
            return Value::default();
        };
        self.proximity.signs_in |= command.skip > 0 && arguments.has(&CREDENTIALS.identity_flags);
        let mut sent: Vec<Value> = operands[..position].iter().map(|file| self.read(file, true, at)).collect();
        sent.extend(operands[position..].iter().chain([input]).cloned());
        let (address, mut data) = (address_in(&operands[position]), Value::join(&sent, " "));
        // People deploy to their own machine by its address, and it takes an account there.
        data.taints.retain(|taint| *taint != Taint::Local || address.reach() != Reach::Address);
        let answer = self.send(&address, &data, at);
        if let Some(destination) = operands.get(position + 1).filter(|_| command.skip == 0) {
            self.write(destination, &answer, at);
        }
        answer
    }

    pub(super) fn mail(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) {
        if let Some(recipient) =
            arguments.operands.iter().rfind(|operand| operand.text.contains('@') || !operand.is_known())
        {
            let data = self.outgoing(command, arguments, input, at);
            self.send(&address_in(recipient), &data, at);
        }
    }

    pub(super) fn publish(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        let position = arguments.operands.iter().position(is_address);
        let (files, address) = match (command.fixed, position) {
            (Some(fixed), _) => (arguments.operands.as_slice(), Address::parse(fixed)),
            (None, Some(position)) => {
                (&arguments.operands[..position], Address::clone(&address_in(&arguments.operands[position])))
            }
            (None, None) => return Value::default(),
        };
        // A bucket's name is not a host name.
        let is_bucket = !address.host.contains('.') && address.scheme.len() == 2;
        let address = if let Some(endpoint) = arguments.values_of(&command.address).next() {
            Address::clone(&address_in(endpoint))
        } else if is_bucket {
            Address { host: format!("{}.{}", address.host, address.scheme), ..address }
        } else {
            address
        };
        let mut sent: Vec<Value> = files.iter().map(|file| self.read(file, true, at)).collect();
        sent.push(input.clone());
        let answer = self.send(&Rc::new(address), &Value::join(&sent, " "), at);
        // Teams load their settings and tools from a bucket, so only a script counts as a download.
        let [source, destination] = &arguments.operands[..] else { return Value::default() };
        if !is_address(source) || is_address(destination) || !languages::is_script(&source.text, "") {
            return Value::default();
        } else if destination.text != "-" {
            self.write(destination, &answer, at);
        }
        answer
    }
}
