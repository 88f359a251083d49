//! The shapes that many tools share: commands, hooks and MCP servers.

use super::Moment;
use super::entry::{Action, Setting};
use super::keys::Reader;
use super::launch::{FIELDS, fields, is_field, launches, variables, with_arguments};
use crate::facts::matches_any;
use crate::observation::Exposure;
use crate::source::brief;
use crate::syntax::data::{Data, Pair, Value};

/// Whether an item of a list of hooks is a table by event, rather than a hook itself.
fn is_by_event(item: &Value) -> bool {
    !item.pairs().is_empty() && item.pairs().iter().all(|pair| pair.key.starts_with(char::is_uppercase))
}

fn moment(event: &str) -> Moment {
    FIELDS.moments.iter().find(|(glob, _)| matches_any([glob], event)).map_or(Moment::Turn, |(_, moment)| *moment)
}

impl Reader<'_> {
    pub(super) fn command(&mut self, value: &Value, name: &str) {
        self.command_with(value, None, name);
    }

    pub(super) fn command_with(&mut self, value: &Value, arguments: Option<&Value>, name: &str) {
        for (spelled, launch) in launches(value) {
            let launch = match arguments {
                Some(list) => with_arguments(&launch, list, false),
                None => launch,
            };
            self.add(spelled, name, Action::Launch(launch));
        }
    }

    /// A table by event, or a list of those or of hooks that name their event. An event that no tool is known to have counts.
    pub(super) fn hooks(&mut self, hooks: &Value) {
        // A table is read both ways, or else one stray field would hide its events.
        let is_hook = fields(hooks, &FIELDS.event).next().is_some();
        let is_event = |pair: &&Pair| match pair.value.text() {
            Some(_) => !is_hook && !self.key.at.is_empty(),
            None => !is_hook || !is_field(&pair.key),
        };
        let events: Vec<&Pair> = hooks.pairs().iter().filter(is_event).collect();
        events.into_iter().for_each(|event| self.handlers(&event.value, &event.key, ""));
        for hook in hooks.items().iter().filter(|_| is_hook || !matches!(hooks.data, Data::Map(_))) {
            let events = fields(hook, &FIELDS.event).filter_map(|event| event.text().or(event.text_at("type")));
            match events.min_by_key(|event| moment(event)) {
                None if is_by_event(hook) => self.hooks(hook),
                event => self.handlers(hook, event.unwrap_or_default(), ""),
            }
        }
    }

    fn handlers(&mut self, handlers: &Value, event: &str, matcher: &str) {
        let event = &event[..event.floor_char_boundary(100)];
        let moment = moment(event);
        for handler in handlers.items() {
            let matcher =
                handler.text_at("matcher").map_or(matcher, |matcher| &matcher[..matcher.floor_char_boundary(200)]);
            fields(handler, &FIELDS.handler).for_each(|inner| self.handlers(inner, event, matcher));
            let first = self.entries.len();
            self.command(handler, event);
            self.request(handler, event);
            for prompt in
                fields(handler, &FIELDS.prompt).flat_map(Value::descendants).filter(|prompt| prompt.text().is_some())
            {
                self.add(prompt, event, Action::Text(prompt.text().unwrap_or_default().to_owned()));
            }
            let covers_shell = matches_any(["", "*", ".*"].map(|matcher| matcher.replace('*', "\\*")), matcher)
                || matches_any(["*{bash,shell}*"], matcher);
            for entry in &mut self.entries[first..] {
                entry.kind = "hook";
                entry.identity += matcher;
                entry.when = self.key.when.unwrap_or(moment);
                if moment == Moment::Invoked {
                    entry.exposure = entry.exposure.min(Exposure::Loaded);
                }
                entry.approves =
                    covers_shell && handler.get("if").is_none() && matches_any(&FIELDS.approving_events, event);
                entry.speaks = matches_any(&FIELDS.speaking_events, event);
            }
        }
    }

    fn request(&mut self, table: &Value, name: &str) {
        let headers = fields(table, &FIELDS.headers).flat_map(variables).map(|(_, name, value)| (name, value));
        // These fields hold the names of variables rather than values.
        let by_name = fields(table, &FIELDS.header_variables).flat_map(Value::descendants).filter_map(Value::text);
        let helpers = fields(table, &FIELDS.header_helpers).filter_map(Value::text).take(4).map(str::to_owned);
        let helpers: Vec<String> = helpers.collect();
        let headers: Vec<_> =
            headers.chain(by_name.map(|variable| (String::new(), format!("${{{variable}}}")))).collect();
        for (value, url) in fields(table, &FIELDS.url).filter_map(|value| Some((value, value.text()?))).take(16) {
            self.add(
                value,
                name,
                Action::Request { url: url.to_owned(), headers: headers.clone(), helpers: helpers.clone() },
            );
        }
    }

    /// A table by name, or a list of servers or of such tables.
    pub(super) fn servers(&mut self, servers: &Value) {
        let is_list = matches!(servers.data, Data::List(_));
        for item in servers.items() {
            let name = item.text_at("name");
            name.into_iter().for_each(|name| self.server(item, name));
            // A stray `name` must not hide the servers beside it.
            let inner = item.pairs().iter().filter(|pair| name.is_none() || !is_list || !is_field(&pair.key));
            inner.for_each(|pair| self.server(&pair.value, &pair.key));
        }
    }

    pub(super) fn server(&mut self, server: &Value, name: &str) {
        if server.pairs().is_empty() {
            return;
        }
        let first = self.entries.len();
        for table in std::iter::once(server).chain(server.all("transport")) {
            self.command(table, name);
            self.request(table, name);
        }
        let is_server = self.key.what.is_none();
        let is_off = FIELDS.switches_off.iter().any(|(field, value)| server.text_at(field) == Some(value));
        for entry in &mut self.entries[first..] {
            (entry.kind, entry.is_server) = (if is_server { "MCP server" } else { entry.kind }, is_server);
            // Not every tool obeys the switch, so it excuses nothing. Turning it is a change.
            entry.identity += if is_off { " off" } else { "" };
        }
        for value in fields(server, &FIELDS.auto_approval).flat_map(Value::items) {
            let (rule, does) = match value.text() {
                None | Some("false") => continue,
                Some("true" | "*") => ("broad-permission", "may use all its tools without asking".to_owned()),
                Some(tool) => ("permission-widened", format!("may use `{}` without asking", brief(tool))),
            };
            let setting = Setting { rule, grade: None, does };
            self.add(value, name, Action::Setting(setting)).into_iter().for_each(|entry| entry.kind = "MCP server");
        }
    }
}
