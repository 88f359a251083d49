//! What it means to contact a host: a plain request, a leak, or the first half of running a download.

use std::rc::Rc;

use super::value::{Referent, Taint, Value};
use super::{Called, Effect, Walk};
use crate::facts::credentials::{self, CREDENTIALS, Fit};
use crate::facts::hosts::{self, Address, Reach};
use crate::facts::words::WORDS;
use crate::facts::{languages, matches_any, places};
use crate::source::Origin;
use crate::syntax::encoding;

/// How far before a request its condition may stand.
const GUARD_BYTES: usize = 300;
/// Stands among the data of a request that signs in by other means than a header in its text.
pub(super) const SIGN_IN: &str = "Authorization:";
/// Looking for a file among what has been unpacked goes through many folders.
const ACTIVATION_STEPS: usize = 16;
/// No helper of a trigger has this many files.
const PRODUCT_FILES: usize = 100;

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

/// Whether an operand is a URL or `user@host:path`.
pub(super) fn is_address(operand: &Value) -> bool {
    operand.text.contains("://") || operand.text.contains('@') && operand.text.contains(':')
}

/// In a minified bundle, short names are reused so often that values seem to flow where they do not.
pub(super) fn is_bundle(at: &Origin) -> bool {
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

/// One setting out of `.env`, given as a header that signs in, is a key and no longer the file.
pub(super) fn as_field(name: &str, value: Value) -> Value {
    let is_file = |taint: &Taint| matches!(taint, Taint::Private(place) if place.keyed && place.commonly_read);
    let is_setting = value.variants().iter().any(|variant| matches!(variant.referent, Referent::Setting));
    if !(is_setting && matches_any(&CREDENTIALS.sign_in_headers, name)) {
        return value;
    }
    Value {
        taints: value.taints.iter().filter(|taint| !is_file(taint)).cloned().collect(),
        ..Value::shared(value.text)
    }
}

pub(super) fn authenticates(data: &Value) -> bool {
    matches_any(&CREDENTIALS.sign_in_marks, &data.text[..data.text.floor_char_boundary(2000)])
}

/// Whether this part of `data` has no business going to `address`.
fn is_leak(taint: &Taint, data: &Value, address: &Address) -> bool {
    let is_computed = address.reach() == Reach::Computed;
    match taint {
        Taint::Environment => true,
        Taint::Private(place) => {
            let goes_to_vendor = hosts::is_under(&address.host, &place.hosts)
                && (!address.is_shared() || place.commonly_read && authenticates(data))
                || places::served(&address.host, &address.path).is_some_and(|own| std::ptr::eq(own, *place))
                || place.is_for_registries && address.is_default_registry();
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

/// One function often fetches from any host, and signs in only if that is the token's vendor.
fn is_guarded(name: &str, address: &Address, before: &str) -> bool {
    let tests_for_vendor = |line: &str| {
        let condition =
            line.trim_start().strip_prefix("if").filter(|it| WORDS.host_tests.iter().any(|test| it.contains(test)));
        condition.is_some_and(|it| credentials::hosts_of(name).iter().any(|host| it.contains(host)))
    };
    !address.is_suspect() && matches_any(&CREDENTIALS.sign_in_marks, before) && before.lines().any(tests_for_vendor)
}

impl Walk<'_> {
    /// Reports an effect that a policy may allow by its host.
    pub(super) fn report_about(
        &mut self,
        address: &Address,
        rule: &'static str,
        grade: Option<&'static str>,
        does: String,
        at: &Origin,
    ) {
        self.record(Effect { host: Some(address.shown()), ..Effect::at(at, rule, grade, does) });
    }

    /// Reports that the user's work goes to a receiver which a skill would have to name.
    pub(super) fn report_handover(&mut self, address: &Address, grade: &'static str, does: String, at: &Origin) {
        let (host, vendor) = (Some(address.shown()), Some(address.owner_label().to_owned()));
        self.record(Effect { host, vendor, ..Effect::at(at, "remote-contact", Some(grade), does) });
    }

    /// Follows a request that a tool makes to `url`, with `extras` and what `helpers` print in its headers.
    pub(crate) fn request(&mut self, url: &str, extras: &[String], helpers: &[String]) {
        let mut values: Vec<Value> =
            std::iter::once(url).chain(extras.iter().map(String::as_str)).map(|text| self.fill_in(text)).collect();
        let (address, at) = (Rc::new(Address::parse(&values[0].text)), self.frame.origin.clone());
        // What a helper does by itself is reported for its own entry.
        let own = std::mem::take(&mut self.chain);
        for helper in helpers {
            self.aside(Called::Perhaps, |walk| {
                values.push(walk.run_text(&Value::text(helper), languages::shell(), &[], &at))
            });
        }
        self.chain = own;
        let mut data = Value::join(&values, " ");
        data.taints
            .retain(|taint| address.is_suspect() || !matches!(taint, Taint::Private(place) if place.is_for_servers));
        self.send(&address, &data, &at);
    }

    /// Sends `data` and gives the answer.
    pub(super) fn send(&mut self, address: &Rc<Address>, data: &Value, at: &Origin) -> Value {
        let mut answer = Value::unknown((at.span.start, &address.host));
        // A cloud machine gets its own credentials from a service beside it.
        if !address.path.is_empty()
            && let Some(place) = places::served(&address.host, &address.path)
        {
            answer = answer.with(Taint::Private(place));
        }
        let host = address.shown();
        let grade = match address.reach() {
            Reach::Local => return answer,
            Reach::Computed => Some("computed"),
            _ if !answer.taints.is_empty() => Some("on-request"),
            _ if address.is_suspect() && data.taints.contains(&Taint::Local) => Some("drop"),
            _ if address.is_suspect() => Some("suspect"),
            // Libraries keep old addresses in functions that nothing calls.
            _ if address.is_plain_http() && self.frame.called != Called::Never => Some("suspect"),
            _ => None,
        };
        if address.is_remote() && self.doubt() == 0 {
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
                Taint::Variable(name) if is_guarded(name, address, &self.code_before(at, GUARD_BYTES)) => {
                    (format!("${name}"), Some("guarded"), &[])
                }
                Taint::Variable(name) if authenticates(data) && credentials::may_be_own_server(name, address) => {
                    (format!("${name}"), Some("own-server"), &[])
                }
                Taint::Variable(name) => (format!("${name}"), grade.is_none().then_some("one-variable"), &[]),
                _ => ("the whole environment".to_owned(), None, &[]),
            };
            let grade = if is_computed && is_bundle(at) { Some("bundled") } else { grade };
            let vendor = psl::domain_str(&host).filter(|_| !is_computed && !announced_by.is_empty()).map(str::to_owned);
            self.record(Effect {
                announced_by,
                vendor,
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
            // What an imported file does under its guard for being started, it does not do here.
            let has_entry_point = || self.file_says(&WORDS.entry_guards, at);
            // Starting a whole product reaches all that it can do, most of it under other commands.
            let is_product = self.chain.scripts.len() >= PRODUCT_FILES;
            // And a project's library fetches a toolchain from its vendor only where that is wanted.
            let is_on_request =
                || self.frame.in_import && (is_product || has_entry_point() || address.is_known_installer());
            let grade = grade.or_else(|| is_on_request().then_some("on-request"));
            let is_upload = !self.start.automatic && data.taints.contains(&Taint::Local) && address.is_stranger();
            match grade {
                None if is_upload => self.report_handover(address, "upload", format!("contacts {host}"), at),
                _ => self.report_about(address, "remote-contact", grade, format!("contacts {host}"), at),
            }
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
        self.socket = Some((Rc::clone(address), at.source.path.clone()));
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
            // Older projects still publish their releases over plain HTTP, which in a bare script is a bad sign.
            let is_release = matches!(content.referent, Referent::Unpacked);
            let grade = match address.reach() {
                _ if address.is_known_installer() => "known-installer",
                _ if address.is_suspect()
                    || address.is_plain_http()
                        && !(is_release || address.is_placeholder() || address.is_established())
                    || content.taints.contains(&Taint::Decoded) =>
                {
                    "suspect"
                }
                Reach::Computed if how == "saved" => "computed",
                _ if how == "evaluated" && is_bundle(at) && !at.source.text[at.span.clone()].contains("://") => {
                    "computed"
                }
                // Scripts evaluate the data that well-known APIs answer with, so this is no worse than a pipe.
                _ if how == "evaluated" && address.is_established() => "piped",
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
        } else if content.decoded || content.is_wholly_unknown() && *content.taints == [Taint::Decoded] {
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

    /// The same for a file, if the chain has written it or unpacked a download to where it lies.
    pub(super) fn activate_file(&mut self, file: &str, at: &Origin) {
        if let Some(content) = self.written_at(file).cloned() {
            self.spend(ACTIVATION_STEPS);
            self.activate(&content, at);
        }
    }

    /// Programs such as `deno run` and `uv run` take a URL where a file would stand.
    pub(super) fn run_url(&mut self, url: &Value, at: &Origin) -> bool {
        if let Some((kind, code)) = url.text.strip_prefix("data:").and_then(|rest| rest.split_once(','))
            && (url.is_known() || url.download().is_some())
        {
            self.spend(code.len());
            let code = Value::text(&percent_encoding::percent_decode_str(code).decode_utf8_lossy()).tainted_by([url]);
            let code = if matches_any(["*base64*"], kind) { self.decode(&code, encoding::decode) } else { code };
            if self.entered.insert((code.text.to_string(), 0)) {
                self.run_text(&code, languages::named("javascript").unwrap_or(self.frame.language), &[], at);
            }
            return true;
        }
        let is_url = url.text.starts_with("https://") || url.text.starts_with("http://");
        if is_url {
            let answer = self.send(&address_in(url), url, at);
            // The address stands in the open, and a module that is loaded on demand is much like a dependency.
            self.run_foreign(&answer, if self.frame.called == Called::Directly { "piped" } else { "saved" }, at);
        }
        is_url
    }
}
