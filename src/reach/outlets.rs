//! The library calls that open a file, start a program or use the network: which of their arguments say what, and where.

use std::rc::Rc;

use super::Walk;
use super::arguments::split_line;
use super::call_site::Call;
use super::code::LISTED;
use super::network::{SIGN_IN, address_in};
use super::proximity::place_named;
use super::value::{Referent, Taint, Value};
use crate::facts::calls::Role;
use crate::facts::credentials::CREDENTIALS;
use crate::facts::hosts::{Address, Reach};
use crate::facts::languages;
use crate::facts::words::WORDS;
use crate::source::Origin;

/// Tests give the programs that they start another home folder.
const HOME: &str = "HOME";

/// The list of arguments among the options for starting a program.
fn arguments_in(options: &Value) -> Option<&Value> {
    options.field(WORDS.task_arguments).filter(|list| list.element_count() > 0)
}

impl Call<'_> {
    pub(super) fn has_url(&self) -> bool {
        self.address().is_some_and(|address| !address.scheme.is_empty())
    }

    /// An argument or field by one of these names, or else a URL among the arguments.
    fn address(&self) -> Option<Rc<Address>> {
        let named = self.option(&WORDS.address_fields);
        let mut leading = self
            .arguments
            .iter()
            .take(2)
            .filter(|(key, _)| key.is_none())
            .flat_map(|(_, value)| value.elements().into_iter().take(1));
        let evident = |value: &Value| {
            let address = address_in(value);
            let is_url = value
                .variants()
                .iter()
                .any(|variant| variant.text.split_once("://").is_some_and(|(scheme, _)| scheme.len() < 6));
            (is_url
                || !value.text.contains([' ', '/'])
                    && (address.is_evidently_a_host() || address.reach() == Reach::Local))
                .then_some(address)
        };
        let first = leading.next();
        let is_method_or_port = first.as_ref().is_some_and(|first| first.is_known() && first.text.len() < 8);
        first
            .and_then(|first| evident(&first))
            .or(named.map(address_in))
            .or_else(|| leading.next().filter(|_| is_method_or_port).and_then(|second| evident(&second)))
    }
}

impl Walk<'_> {
    pub(super) fn open(&mut self, role: Role, call: &Call<'_>, operands: &[Value]) -> Value {
        let at = call.at;
        let has_flag = WORDS.write_flags.iter().any(|flag| call.written().contains(flag));
        let is_mode = |mode: &Value| mode.text.len() <= 3 && mode.text.contains(['w', 'a', 'x', '+']);
        let named_mode = call.named("mode");
        let (file, writes) = match operands {
            // Perl: `open(handle, ">>", path)` and `open(handle, ">>path")`.
            [_, mode, rest @ ..] if mode.text.starts_with(['<', '>']) => {
                let joined = || mode.map_text(|text| text.trim_start_matches(['<', '>', ' ']).to_owned());
                (rest.first().cloned().unwrap_or_else(joined), mode.text.starts_with('>'))
            }
            [_, mode, line @ ..] if matches!(&*mode.text, "|-" | "-|") => return self.process(Role::Spawn, call, line),
            // Options that open a file.
            [_, file] if has_flag && call.receiver.is_some() => (file.clone(), true),
            [file, rest @ ..] => (file.clone(), has_flag || named_mode.or(rest.first()).is_some_and(is_mode)),
            [] => (call.data(), named_mode.is_some_and(is_mode)),
        };
        if !writes && role != Role::Create {
            return match file.text.starts_with("http") {
                true if call.receiver.is_some() => self.send(&address_in(&file), &file, at),
                true => call.opaque(),
                false => self.read(&file, true, at),
            };
        }
        // A descriptor whose flags were not seen turns out to be one for writing.
        let file = if let Referent::Content(path) = &file.referent { Value::text(path) } else { file };
        self.write(&file, &Value::default(), at);
        Value::unknown(at.span.end).being(Referent::Sink(Rc::new(Value { referent: Referent::Nothing, ..file })))
    }

    /// Starts a program whose arguments are a list, or one text.
    pub(super) fn launch(&mut self, program: &Value, arguments: &Value, at: &Origin) -> Value {
        let words = if arguments.element_count() > 0 { arguments.elements() } else { split_line(arguments) };
        let line = Value::list(std::iter::once(program.clone()).chain(words));
        self.library_call(
            Some(Role::Spawn),
            &Call { name: "", receiver: None, variable: None, arguments: &[(None, line)], at },
        )
    }

    pub(super) fn process(&mut self, role: Role, call: &Call<'_>, operands: &[Value]) -> Value {
        let Some(first) = operands.first() else { return call.opaque() };
        self.programs_started += 1;
        let piped = || call.option(&[WORDS.input_stream]).filter(|it| !it.taints.iter().all(Taint::is_plain));
        let input = call.option(&["input"]).or_else(piped).cloned().unwrap_or_default();
        let is_options = |value: &&Value| WORDS.process_options.iter().any(|name| value.field(name).is_some());
        let words: Vec<Value> = operands
            .iter()
            .map(|value| {
                arguments_in(value).filter(|_| is_options(&value) || value.element_count() == 1).unwrap_or(value)
            })
            .filter(|value| !is_options(value) && !matches!(value.referent, Referent::Function(_)))
            .flat_map(Value::elements)
            .collect();
        let captured = std::mem::replace(&mut self.captured, true);
        let start = |walk: &mut Self| match &first.referent {
            Referent::Items(_) => walk.invoke(&words, &input, call.at),
            _ if role == Role::Spawn && !first.text.contains(' ')
                || walk.written_at(&first.text).is_some()
                || words.len() > 1 && walk.frame.language.runs_words && !first.text.contains(' ') =>
            {
                walk.invoke(&words, &input, call.at)
            }
            _ => walk.run_text(first, languages::shell(), &[], call.at),
        };
        // Whether a shell joins the words often depends on the system, so they count in both ways.
        let is_line = call.option(&[WORDS.shell_option]).is_some_and(|shell| !shell.is_false())
            && (words.len() > 1 || first.element_count() > 0)
            && words.iter().any(|word| word.text.contains(['|', ';', '&', '`', '(']))
            && words.first().is_some_and(|program| !program.starts_unknown());
        let start = |walk: &mut Self| {
            let joined = is_line.then(|| walk.run_text(&Value::join(&words, " "), languages::shell(), &[], call.at));
            start(walk).tainted_by(&joined)
        };
        let output = self.in_folder(call.option(&["cwd"]), |walk| walk.with_variables_of(call, start));
        self.captured = captured;
        let text = if output.text.starts_with(super::ROOT) {
            output.text.clone()
        } else {
            Value::unknown(call.at.span.end).text
        };
        let output = Value::shared(text).tainted_by([&output]).with(Taint::Local);
        if let Some(Value { referent: Referent::Sink(file), .. }) = call.named(WORDS.output_stream) {
            self.write(file, &output, call.at);
        }
        // Only a program that is still running can be fed.
        if !WORDS.background_calls.contains(&call.own_name()) {
            return output;
        }
        // The words keep only their text, so that no value nests without bound.
        let words = if matches!(&words[..], [line] if line.text.contains(' ') && role == Role::Run) {
            vec![Value::text(languages::shell().name), Value::text("-c"), first.clone()]
        } else {
            words
        };
        output.being(Referent::Child(Value::list(words.into_iter().map(|word| word.being(Referent::Nothing))).into()))
    }

    /// What is written to a running program is its input.
    pub(super) fn feed(&mut self, line: &Value, call: &Call<'_>) -> Option<Value> {
        WORDS.input_methods.contains(&call.own_name()).then(|| self.give_input(line, call.data(), call)).flatten()
    }

    /// Each running program among what a call is given gets all that comes before it.
    pub(super) fn pipe_to_programs(&mut self, call: &Call<'_>) {
        let mut flowing = Value::unknown(call.at.span.end);
        for stage in call.given().take(LISTED) {
            if let Referent::Child(line) = &stage.referent {
                self.give_input(line, flowing.clone(), call);
            }
            flowing.absorb(&stage.taints);
        }
    }

    fn give_input(&mut self, line: &Value, input: Value, call: &Call<'_>) -> Option<Value> {
        (!input.taints.iter().all(Taint::is_plain) || input.is_telling()).then(|| {
            let arguments = [(None, line.clone()), (Some("input"), input)];
            let start = Call { receiver: None, arguments: &arguments, ..*call };
            self.process(Role::Spawn, &start, std::slice::from_ref(line))
        })
    }

    /// Sets the variables that a call gives the program which it starts.
    fn with_variables_of(&mut self, call: &Call<'_>, start: impl FnOnce(&mut Self) -> Value) -> Value {
        let is_temporary =
            |home: &Value| WORDS.temporary_marks.iter().any(|it| home.text.contains(it) || call.written().contains(it));
        let entries = call.option(&["env"]).map_or(&[][..], Value::entries).iter().take(LISTED);
        let named = entries.filter_map(|(name, value)| Some((name.as_ref()?, value)));
        let given: Vec<_> =
            named.filter(|(name, value)| value.is_telling() || *name == HOME && is_temporary(value)).collect();
        if given.is_empty() {
            return start(self);
        }
        self.in_child(false, |walk| {
            given.into_iter().for_each(|(name, value)| walk.assign(name, value.clone(), call.at));
            start(walk)
        })
    }

    pub(super) fn network_call(&mut self, role: Role, call: &Call<'_>) -> Value {
        let (known, is_raw) = match call.receiver.map(|receiver| &receiver.referent) {
            Some(Referent::Channel { address, is_raw }) => (address.clone(), *is_raw),
            // `client.post(url, …)` on something that is not known to be a client.
            _ if role == Role::Transmit && !call.has_url() => {
                return call.opaque();
            }
            _ => (None, role == Role::Socket),
        };
        let is_reply =
            known.is_some() && call.receiver.is_some_and(|receiver| receiver.download().is_some()) && !is_raw;
        let given =
            call.address().filter(|address| known.is_none() || !address.scheme.is_empty() && !is_raw && !is_reply);
        let names_nothing = matches!(role, Role::Client | Role::Socket)
            && call.operands().iter().all(|value| matches!(value.referent, Referent::Symbol(_)));
        let is_relative = call.operands().first().is_some_and(|url| url.text.starts_with(['/', '.']));
        let unknown = (!names_nothing && !is_relative && role != Role::Client).then(|| Rc::new(Address::parse("")));
        let known = known.or_else(|| self.base_address().filter(|_| is_relative && role == Role::Http));
        let channel = |address| Referent::Channel { address, is_raw };
        let Some(address) = given.or(known).or(unknown) else { return call.opaque().being(channel(None)) };

        let mut data = call.data_sent();
        if call.option(&CREDENTIALS.sign_in_arguments).is_some() {
            data = Value::join(&[Value::text(SIGN_IN), data], " ");
        }
        // `sftp.put(path, …)`
        data.absorb(call.sent().filter_map(place_named).map(Taint::Private).collect::<Vec<_>>().as_slice());
        if role == Role::Transmit && !is_reply {
            data = data.tainted_by(call.receiver);
        }
        let answer = if is_raw { self.connect(&address, &data, call.at) } else { self.send(&address, &data, call.at) };
        let answer = answer.being(channel(Some(address)));
        if let (Some(variable), Some(Referent::Channel { address: None, .. })) =
            (call.variable, call.receiver.map(|receiver| &receiver.referent))
            && (is_raw || self.frame.language.has_prototypes)
        {
            self.bind(variable, answer.clone(), false);
        }
        answer
    }
}
