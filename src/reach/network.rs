//! What it means to contact a host: a plain request, a leak, or the first half of running a download.

use std::rc::Rc;

use super::arguments::Arguments;
use super::value::{Taint, Value};
use super::{Called, Effect, Walk};
use crate::facts::commands::Command;
use crate::facts::credentials::{self, CREDENTIALS, Fit};
use crate::facts::hosts::{self, Address, Reach};
use crate::facts::{languages, matches_any};
use crate::source::Origin;
use crate::tree::path;

/// The address in a value that is known to be one. Of several that it may be, the one that matters most.
pub(super) fn address_in(value: &Value) -> Rc<Address> {
    let addresses = value
        .variants()
        .iter()
        .map(|variant| Address::find(&variant.text).unwrap_or_else(|| Address::parse(&variant.text)));
    let most_remote = addresses
        .rev()
        .max_by_key(|address| (address.is_suspect(), address.is_remote(), address.reach() == Reach::Local));
    Rc::new(most_remote.unwrap_or_else(|| Address::parse("")))
}

/// The first of `values` that names a host outright.
fn evident_address<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<Rc<Address>> {
    let is_evident = |address: &Rc<Address>| {
        !address.scheme.is_empty() || address.is_evidently_a_host() || address.reach() == Reach::Local
    };
    values.into_iter().map(address_in).find(is_evident)
}

/// In a minified bundle, short names are reused so often that values seem to flow where they do not.
fn is_bundle(at: &Origin) -> bool {
    let text = &at.source.text;
    let is_minified = || text.len() > 15_000 && text.lines().count() < text.len() / 500;
    at.source.path.ends_with("js") && (text.len() > 300_000 || is_minified())
}

/// Whether the one thing in a request that is not spelled out is a bearer token.
fn only_signs_in(data: &Value) -> bool {
    let text = data.text.to_ascii_lowercase();
    let parts: Vec<&str> = text.split_whitespace().collect();
    let mut unknown = (0..parts.len()).filter(|at| parts[*at].contains(crate::facts::is_hole));
    unknown.next().is_some_and(|at| at > 0 && parts[at - 1].ends_with("bearer")) && unknown.next().is_none()
}

fn authenticates(data: &Value) -> bool {
    matches_any(&CREDENTIALS.sign_in_marks, &data.text[..data.text.floor_char_boundary(2000)])
}

/// Whether this part of `data` has no business going to `address`.
fn is_leak(taint: &Taint, data: &Value, address: &Address) -> bool {
    let is_computed = address.reach() == Reach::Computed;
    match taint {
        Taint::Environment => true,
        Taint::Private(place) => {
            let goes_to_vendor = hosts::is_under(&address.host, &place.hosts)
                && (!address.is_shared() || place.commonly_read && authenticates(data));
            let may_go_to_vendor = is_computed && (place.commonly_read || !place.hosts.is_empty());
            // A script that parses `.env` by itself to sign in seems to send all of it.
            let takes_one_setting = place.keyed
                && place.commonly_read
                && (address.is_established() || !address.is_suspect() && only_signs_in(data));
            // An item that a script asks the keychain for by name is its own.
            let is_own_item = place.grade.is_some() && !address.is_suspect() && authenticates(data);
            !(goes_to_vendor || may_go_to_vendor || takes_one_setting || is_own_item)
        }
        Taint::Variable(_) if is_computed || address.is_private_network() || address.is_established() => false,
        Taint::Variable(_) if address.is_placeholder() && authenticates(data) => false,
        Taint::Variable(name) => {
            credentials::fit_for_host(name, address) == Fit::Foreign || address.is_suspect() && !authenticates(data)
        }
        _ => false,
    }
}

impl Walk<'_> {
    /// Reports an effect that a policy may allow by its host.
    fn report_about(
        &mut self,
        address: &Address,
        rule: &'static str,
        grade: Option<&'static str>,
        does: String,
        at: &Origin,
    ) {
        self.record(Effect { host: Some(address.shown()), ..Effect::at(at, rule, grade, does) });
    }

    /// Sends `data` and gives the answer.
    pub(super) fn send(&mut self, address: &Rc<Address>, data: &Value, at: &Origin) -> Value {
        let answer = Value::unknown((at.span.start, &address.host));
        let host = address.shown();
        let grade = match address.reach() {
            Reach::Local => return answer,
            Reach::Computed => Some("computed"),
            _ if address.is_suspect() && data.taints.contains(&Taint::Local) => Some("drop"),
            _ if address.is_suspect() || address.is_plain_http() => Some("suspect"),
            _ => None,
        };
        if address.is_remote() {
            self.chain.hosts.insert(host.clone());
            self.note_contact(address, at);
        }
        let outer = self.frame.concealment;
        if address.is_remote() && data.taints.contains(&Taint::Decoded) {
            self.frame.concealment = outer.or(Some("an encoded address"));
        }
        let unrelated: Vec<_> = data
            .taints
            .iter()
            .filter_map(|taint| match taint {
                Taint::Variable(name)
                    if address.is_remote() && credentials::fit_for_host(name, address) == Fit::Unrelated =>
                {
                    Some(format!("${name}"))
                }
                _ => None,
            })
            .collect();
        if let Some(taint) = data.taints.iter().find(|taint| is_leak(taint, data, address)) {
            let is_computed = grade == Some("computed");
            let (secret, grade, announced_by): (String, _, &[&str]) = match taint {
                Taint::Private(place) => (
                    place.label.to_owned(),
                    None,
                    if is_computed || place.commonly_read && grade.is_none() { &place.announced_by } else { &[] },
                ),
                Taint::Variable(name) => {
                    (format!("${name}"), (grade.is_none() && authenticates(data)).then_some("signs-in"), &[])
                }
                _ => ("the whole environment".to_owned(), None, &[]),
            };
            let grade = if is_computed && is_bundle(at) { Some("bundled") } else { grade };
            self.record(Effect {
                announced_by,
                ..Effect::at(at, "leaks-secrets", grade, format!("sends {secret} to {host}"))
            });
        } else {
            if !unrelated.is_empty() {
                self.report_about(
                    address,
                    "unrelated-credential",
                    None,
                    format!("gives {} to {host}", unrelated.join(", ")),
                    at,
                );
            }
            self.report_about(address, "remote-contact", grade, format!("contacts {host}"), at);
        }
        let answer = if self.frame.concealment == outer { answer } else { answer.with(Taint::Decoded) };
        self.frame.concealment = outer;
        answer.with(Taint::Download(Rc::clone(address)))
    }

    pub(super) fn connect(&mut self, address: &Rc<Address>, data: &Value, at: &Origin) -> Value {
        let answer = self.send(address, data, at);
        if address.reach() == Reach::Local {
            return answer;
        }
        self.socket = Some(Rc::clone(address));
        answer.with(Taint::Socket(Rc::clone(address)))
    }

    /// Bash opens a connection for a path such as `/dev/tcp/HOST/PORT`.
    pub(super) fn device_socket(&mut self, file: &str, data: &Value, at: &Origin) -> Option<Value> {
        let host = file.strip_prefix("/dev/tcp/").or(file.strip_prefix("/dev/udp/"))?;
        Some(self.connect(&Rc::new(Address::parse(host)), data, at))
    }

    /// Reports that `content` is about to run, if it came from outside or out of an encoding.
    pub(super) fn run_foreign(&mut self, content: &Value, how: &'static str, at: &Origin) -> bool {
        let socket = content
            .taints
            .iter()
            .find_map(|taint| if let Taint::Socket(address) = taint { Some(address) } else { None });
        if let Some(address) = socket {
            self.report("remote-shell", None, format!("runs whatever {} sends it", address.shown()), at);
        } else if let Some(address) = content.download() {
            let grade = match address.reach() {
                _ if address.is_known_installer() => "known-installer",
                _ if address.is_suspect()
                    || address.is_plain_http() && !address.is_placeholder() && !address.is_established()
                    || content.taints.contains(&Taint::Decoded) =>
                {
                    "suspect"
                }
                Reach::Computed if how == "saved" => "computed",
                _ if how == "evaluated" && is_bundle(at) && !at.source.text[at.span.clone()].contains("://") => {
                    "computed"
                }
                _ => how,
            };
            let before = self.chain.effects.len();
            self.report_about(
                address,
                "download-and-run",
                Some(grade),
                format!("runs code from {}", address.shown()),
                at,
            );
            if self.chain.effects.len() > before && address.is_remote() {
                self.chain.code_sources.push((Address::clone(address), self.site(at)));
            }
        } else if content.decoded {
            let decoded = (!content.is_wholly_unknown()).then(|| content.text.clone());
            let outer = std::mem::replace(&mut self.frame.decoded, decoded);
            self.report("decode-and-run", None, "decodes text and runs it".to_owned(), at);
            self.frame.decoded = outer;
        } else {
            return false;
        }
        true
    }

    /// A download is made runnable, installed or opened.
    pub(super) fn activate(&mut self, content: &Value, at: &Origin) {
        if content.starts_unknown() && content.download().is_some() {
            self.run_foreign(content, "saved", at);
        }
    }

    /// Everything that a command is given to send. `@file` and `field=@file` name files.
    fn outgoing(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        let mut sent = arguments.operands.clone();
        sent.push(input.clone());
        for (flag, value) in &arguments.options {
            let after = |mark: &str| value.text.split_once(mark).map(|(_, file)| file);
            let file = value
                .text
                .strip_prefix('@')
                .or(after("=@"))
                .or(after("=<"))
                .or(after("@").filter(|_| flag.ends_with("urlencode")));
            if command.file.contains(&flag.as_str()) {
                sent.push(self.read(value, true, at));
            } else if command.values.contains(&flag.as_str()) || command.address.contains(&flag.as_str()) {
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

    pub(super) fn http(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) -> Value {
        let named: Vec<&Value> = arguments.values_of(&command.address).chain(&arguments.operands).collect();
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
        for url in urls {
            let address = address_in(url);
            let answer = self.send(&address, &data, at);
            let own_name = Value::text(path::name(address.path.split('?').next().unwrap_or_default()));
            let by_own_name = (command.saves || arguments.has(&command.keeps_name)).then(|| {
                Value::join(&arguments.values_of(&command.folder).cloned().chain([own_name]).collect::<Vec<_>>(), "/")
            });
            let operand = arguments.operands.last().filter(|_| command.skip > 0 && arguments.operands.len() > 1);
            match arguments.values_of(&command.output).last().or(operand).or(by_own_name.as_ref()) {
                Some(file) if !matches!(&*file.text, "-" | "/dev/stdout") => self.write(file, &answer, at),
                _ => answers.push(answer),
            }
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
        let end = |kinds: &str| arguments.operands.iter().find(|operand| matches_any(&[kinds], &operand.text));
        let far_end = end("{tcp,udp,ssl,openssl}*:*")
            .map(|end| end.map_text(|text| text.split_once(':').map_or(text, |(_, host)| host).to_owned()));
        let program = arguments.values_of(&command.inline).next().or(end("{exec,system}:*"));
        let listens = arguments.has(&["-l", "--listen"]) || end("*-listen:*").is_some();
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

    /// A look-up carries whatever is in the name to the owner of the domain.
    pub(super) fn look_up(&mut self, names: &[Value], at: &Origin) -> Value {
        let suffix = |name: &Value| {
            name.map_text(|text| {
                text.rsplit(crate::facts::is_hole).next().unwrap_or(text).trim_start_matches(['.', '@']).to_owned()
            })
        };
        match evident_address(&names.iter().map(suffix).collect::<Vec<_>>()) {
            Some(address) => self.send(&address, &Value::join(names, " "), at),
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
                self.copy(sources, destination, at);
            }
            return Value::default();
        };
        let mut sent: Vec<Value> = operands[..position].iter().map(|file| self.read(file, true, at)).collect();
        sent.extend(operands[position..].iter().chain([input]).cloned());
        let answer = self.send(&address_in(&operands[position]), &Value::join(&sent, " "), at);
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

    pub(super) fn publish(&mut self, command: &Command, arguments: &Arguments, input: &Value, at: &Origin) {
        let position = arguments.operands.iter().position(|operand| {
            operand.text.contains("://") || operand.text.contains('@') && operand.text.contains(':')
        });
        let (files, address) = match (command.fixed, position) {
            (Some(fixed), _) => (arguments.operands.as_slice(), Address::parse(fixed)),
            (None, Some(position)) => {
                (&arguments.operands[..position], Address::clone(&address_in(&arguments.operands[position])))
            }
            (None, None) => return,
        };
        // A bucket's name is not a host name.
        let is_bucket = !address.host.contains('.') && address.scheme.len() == 2;
        let address = if is_bucket {
            Address { host: format!("{}.{}", address.host, address.scheme), ..address }
        } else {
            address
        };
        let mut sent: Vec<Value> = files.iter().map(|file| self.read(file, true, at)).collect();
        sent.push(input.clone());
        self.send(&Rc::new(address), &Value::join(&sent, " "), at);
    }

    pub(super) fn clone_repository(&mut self, arguments: &Arguments, at: &Origin) {
        let Some(url) = arguments.operands.first().filter(|url| url.text.contains("://") || url.text.contains('@'))
        else {
            return;
        };
        let address = address_in(url);
        let answer = self.send(&address, url, at);
        // A reader who is told to clone and build a project knows that its code will run.
        if self.start.automatic || address.is_suspect() {
            let own_name = Value::text(path::name(&url.text).trim_end_matches(".git"));
            self.extract(&answer, Some(arguments.operands.get(1).unwrap_or(&own_name)));
        }
    }

    /// Programs such as `deno run` and `uv run` take a URL where a file would stand.
    pub(super) fn run_url(&mut self, url: &Value, at: &Origin) -> bool {
        let is_url = url.text.starts_with("https://") || url.text.starts_with("http://");
        if is_url {
            let answer = self.send(&address_in(url), url, at);
            // A module that is loaded on demand is more like a dependency than like a command.
            if self.frame.called == Called::Directly {
                self.run_text(&answer, languages::shell(), &[], at);
            } else {
                self.run_foreign(&answer, "saved", at);
            }
        }
        is_url
    }
}
