//! Servers that a script opens: what they are sent comes from a stranger, unless only this machine can reach them.

use std::rc::Rc;

use super::Walk;
use super::arguments::Arguments;
use super::call_site::Call;
use super::effects::shown;
use super::value::{Referent, Taint, Value};
use crate::facts::commands::Command;
use crate::facts::hosts::Address;
use crate::facts::places;
use crate::facts::words::WORDS;
use crate::source::Origin;

fn is_local(said: &str) -> bool {
    WORDS.local_listeners.iter().any(|word| said.contains(word))
        && !WORDS.open_listeners.iter().any(|word| said.contains(word))
}

fn anyone() -> Rc<Address> {
    Rc::new(Address::parse(""))
}

impl Walk<'_> {
    /// Whoever connects to a socket.
    pub(super) fn accept(&mut self, call: &Call<'_>) -> Value {
        let is_server = match call.receiver {
            Some(receiver) => matches!(receiver.referent, Referent::Channel { is_raw: true, .. }),
            None => !call.arguments.is_empty(),
        };
        let said = is_server.then(|| self.said_around(&call.data(), call.at));
        let Some(said) = said.filter(|said| !is_local(said)) else { return call.opaque() };
        if WORDS.stream_joins.iter().any(|word| said.contains(word)) {
            self.socket = Some((anyone(), call.at.source.path.clone()));
        }
        call.opaque().with(Taint::Socket(anyone()))
    }

    /// A request to a web server. Most of these are for this machine alone, so the file must say otherwise.
    pub(super) fn web_request(&self, request: Value) -> Value {
        let is_open = self.file_says(&WORDS.open_listeners, &self.frame.origin);
        if is_open { request.with(Taint::Socket(anyone())) } else { request }
    }

    /// A folder that a server opens to the agent. The home folder of a user with a given name is the author's.
    pub(super) fn grant(&mut self, folder: &Value, at: &Origin) {
        let is_all = matches!(folder.text.trim_end_matches('/'), "" | "~") && !folder.text.is_empty();
        let is_private =
            folder.text.starts_with('~') && places::private(&folder.text).is_some_and(|it| !it.commonly_read);
        if self.start.automatic && (is_all || is_private) {
            let does = format!("opens {} to the agent, with every credential in it", shown(&folder.text));
            self.report("credential-grant", None, does, at);
        }
    }

    /// A command that offers the files of a folder.
    pub(super) fn serve(&mut self, command: &Command, arguments: &Arguments, at: &Origin) {
        let named = arguments.operands.iter().take(1).filter(|folder| folder.text.parse::<u16>().is_err());
        let folder = self.absolute(arguments.values_of(&command.folder).chain(named).next().map_or(".", |it| &it.text));
        let is_private = folder == "/" || places::private(&folder).is_some();
        if is_private && !arguments.values_of(&command.address).any(|address| is_local(&address.text)) {
            self.report("protection-off", None, format!("offers the files in {} to the network", shown(&folder)), at);
        }
    }
}
