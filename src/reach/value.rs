//! What is known about a value without running anything: its text where that is fixed, and where it came from.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ecow::{EcoString, EcoVec};

use super::code::LISTED;
use crate::facts::hosts::Address;
use crate::facts::places::Place;
use crate::facts::{has_hole, hole, is_hole, known_parts};

/// Joining stops adding text past this, so that doubling a string in a loop costs little.
pub(super) const JOINED_BYTES: usize = 64 << 10;
const CHOICES: usize = 32;
/// Deeper lists and objects lose their structure, so that no value nests without bound.
const DEPTH: u8 = 8;
/// How much of a text shows whether it is a command or an address.
const TELLING_BYTES: usize = 64;
/// How much of it tells one argument from another.
const SIGNED_BYTES: usize = 400;
/// How many origins of one kind a value remembers.
const TAINTS_OF_A_KIND: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Taint {
    Download(Rc<Address>),
    /// Read from a raw connection.
    Socket(Rc<Address>),
    /// A literal that was written in an encoding.
    Decoded,
    /// A credential in a variable of this name.
    Variable(EcoString),
    Environment,
    Private(&'static Place),
    /// Anything else from this machine: a file, or the output of a command.
    Local,
    /// Taken from the file at this path, which may be in the target.
    Stored(EcoString),
}

impl Taint {
    /// Whether it says no more than that the value comes from this machine.
    pub(super) fn is_plain(&self) -> bool {
        matches!(self, Self::Local | Self::Stored(_))
    }
}

type Entries = Rc<[(Option<EcoString>, Value)]>;

/// What a value is, beyond its text.
#[derive(Clone, Debug, Default)]
pub(super) enum Referent {
    #[default]
    Nothing,
    /// A dotted name that the script does not define, such as `os.path`.
    Symbol(EcoString),
    Module(usize),
    Function(usize),
    /// The content of the file at this path.
    Content(EcoString),
    /// The shell's variable with this text for its name.
    Reference,
    /// One half of a line `name=value`.
    Setting,
    /// Some file out of a downloaded archive.
    Unpacked,
    /// This text, encoded by the script.
    Encoded(Rc<Value>),
    /// A file that is open for writing.
    Sink(Rc<Value>),
    /// An archive that is being written to this file or buffer.
    Archive(Rc<Value>),
    /// A client, request or socket, which sends what it is given.
    Channel {
        address: Option<Rc<Address>>,
        is_raw: bool,
    },
    /// A client that is not known by name, or something that it has given.
    Service(Rc<Address>),
    /// A program that was started with these words.
    Child(Rc<Value>),
    Items(Entries),
    /// An instance of one of the script's classes, with the fields that its constructor set.
    Object(Entries),
    /// A function, followed by the arguments that it has been given so far.
    Bound(Entries),
    /// What settles the promise that this function of the script makes.
    Settler(usize),
    /// A class that only has fields, by these names.
    Shape(Rc<[EcoString]>),
    /// Any one of these.
    Choices(Rc<[Value]>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// With a hole for each part that is not known.
    pub text: EcoString,
    pub taints: EcoVec<Taint>,
    pub referent: Referent,
    /// It starts with the result of a decoding.
    pub decoded: bool,
    /// How deep its lists and objects nest.
    pub depth: u8,
}

impl Value {
    pub(super) fn text(text: &str) -> Self {
        Self::shared(text.into())
    }

    pub(super) fn shared(text: EcoString) -> Self {
        Self { text, ..Self::default() }
    }

    pub(super) fn unknown(seed: impl Hash) -> Self {
        Self::shared(hole(seed).into())
    }

    /// The environment itself, and no copy of it.
    pub(super) fn environment() -> Self {
        Self::unknown("environment").with(Taint::Environment)
    }

    pub(super) fn of_function(id: usize) -> Self {
        Self::unknown(id).being(Referent::Function(id))
    }

    pub(super) fn with(mut self, taint: Taint) -> Self {
        self.absorb(&[taint]);
        self
    }

    pub(super) fn being(self, referent: Referent) -> Self {
        Self { referent, ..self }
    }

    pub(super) fn absorb(&mut self, taints: &[Taint]) {
        for taint in taints {
            let alike =
                self.taints.iter().filter(|known| std::mem::discriminant(*known) == std::mem::discriminant(taint));
            if alike.count() < TAINTS_OF_A_KIND && !self.taints.contains(taint) {
                self.taints.push(taint.clone());
            }
        }
    }

    /// The same value, having passed through `others` too.
    pub(super) fn tainted_by<'v>(mut self, others: impl IntoIterator<Item = &'v Self>) -> Self {
        for other in others {
            if self.taints.is_empty() { self.taints = other.taints.clone() } else { self.absorb(&other.taints) }
        }
        self
    }

    pub(super) fn is_known(&self) -> bool {
        !has_hole(&self.text)
    }

    pub(super) fn is_wholly_unknown(&self) -> bool {
        self.text.chars().all(|c| is_hole(c) || c.is_whitespace())
    }

    pub(super) fn says_nothing(&self) -> bool {
        !self.decoded
            && matches!(self.referent, Referent::Nothing)
            && self.taints.is_empty()
            && self.is_wholly_unknown()
    }

    pub(super) fn is_false(&self) -> bool {
        matches!(&self.referent, Referent::Symbol(name) if name.eq_ignore_ascii_case("false"))
    }

    pub(super) fn starts_unknown(&self) -> bool {
        self.text.trim_start().starts_with(is_hole)
    }

    /// Whether it may matter what is done with it: a path in the home folder, a command line, an address or a download.
    pub(super) fn is_telling(&self) -> bool {
        let start = &self.text[..self.text.floor_char_boundary(TELLING_BYTES)];
        self.decoded
            || start.contains('~')
            || start.starts_with(|c: char| c.is_ascii_lowercase()) && (start.contains(' ') || start.contains("://"))
            || self.download().is_some()
    }

    /// The same, or it holds more than plain data.
    pub(super) fn is_telling_or_tainted(&self) -> bool {
        self.is_telling() || !self.taints.iter().all(Taint::is_plain)
    }

    pub(super) fn is_whole_environment(&self) -> bool {
        self.text == Self::environment().text
    }

    pub(super) fn leads_out(&self) -> bool {
        let start = &self.text[..self.text.floor_char_boundary(TELLING_BYTES)];
        start.contains('~') || start.contains("://")
    }

    pub(super) fn function(&self) -> Option<usize> {
        if let Referent::Function(id) = self.referent { Some(id) } else { None }
    }

    pub(super) fn is_callable(&self) -> bool {
        matches!(self.referent, Referent::Function(_) | Referent::Bound(_) | Referent::Settler(_))
    }

    pub(super) fn download(&self) -> Option<&Rc<Address>> {
        self.taints
            .iter()
            .rev()
            .find_map(|taint| if let Taint::Download(address) = taint { Some(address) } else { None })
    }

    /// Each value that this may be.
    pub(super) fn variants(&self) -> &[Self] {
        match &self.referent {
            Referent::Choices(choices) => choices,
            _ => std::slice::from_ref(self),
        }
    }

    /// The elements of a list, or else the value itself.
    pub(super) fn elements(&self) -> Vec<Self> {
        match &self.referent {
            Referent::Items(items) => items.iter().map(|(_, value)| value.clone()).collect(),
            _ => vec![self.clone()],
        }
    }

    pub(super) fn element_count(&self) -> usize {
        if let Referent::Items(items) = &self.referent { items.len() } else { 0 }
    }

    /// What a loop over it would give.
    pub(super) fn any_element(&self) -> Self {
        let mut elements = self.elements();
        // Where only one choice is looked at, it is the first.
        elements.sort_by_key(|element| !element.text.starts_with('~'));
        Self::either(&elements).tainted_by([self])
    }

    pub(super) fn first_element(&self) -> Option<&Self> {
        if let Referent::Items(items) = &self.referent { items.first().map(|(_, value)| value) } else { None }
    }

    /// The elements of a list or a table, or the fields of an object.
    pub(super) fn entries(&self) -> &[(Option<EcoString>, Self)] {
        if let Referent::Items(items) | Referent::Object(items) = &self.referent { items } else { &[] }
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &EcoString> {
        self.entries().iter().filter_map(|(key, _)| key.as_ref())
    }

    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        self.entries().iter().find(|(key, _)| key.as_deref() == Some(name)).map(|(_, value)| value)
    }

    pub(super) fn items(items: Vec<(Option<EcoString>, Self)>) -> Self {
        let mut text = String::with_capacity(
            items.iter().map(|(_, value)| value.text.len() + 16).sum::<usize>().min(JOINED_BYTES),
        );
        for (key, value) in &items {
            if text.len() + value.text.len() < JOINED_BYTES {
                text.extend(key.iter().flat_map(|key| [&**key, ": "]).chain([&*value.text, " "]));
            }
        }
        Self::text(text.trim_end()).tainted_by(items.iter().map(|(_, value)| value)).holding(items, Referent::Items)
    }

    pub(super) fn holding(self, mut items: Vec<(Option<EcoString>, Self)>, kind: fn(Entries) -> Referent) -> Self {
        for (_, value) in items.iter_mut().filter(|(_, value)| value.depth >= DEPTH) {
            (value.referent, value.depth) = (Referent::Nothing, 0);
        }
        let depth = 1 + items.iter().map(|(_, value)| value.depth).max().unwrap_or(0);
        Self { depth, referent: kind(items.into()), ..self }
    }

    fn nests(&self) -> bool {
        matches!(
            self.referent,
            Referent::Items(_)
                | Referent::Object(_)
                | Referent::Bound(_)
                | Referent::Choices(_)
                | Referent::Sink(_)
                | Referent::Archive(_)
                | Referent::Child(_)
        )
    }

    pub(super) fn list(values: impl IntoIterator<Item = Self>) -> Self {
        Self::items(values.into_iter().map(|value| (None, value)).collect())
    }

    /// One list of the elements of all `parts`.
    pub(super) fn concatenated(parts: &[Self]) -> Self {
        Self::list(parts.iter().flat_map(Self::elements).take(LISTED)).tainted_by(parts)
    }

    /// A value that may be any of `options`. Those that say something come first.
    pub(super) fn either(options: &[Self]) -> Self {
        let says_something = |value: &&Self| {
            !value.is_wholly_unknown() || !matches!(value.referent, Referent::Nothing | Referent::Symbol(_))
        };
        let mut known: Vec<&Self> = Vec::new();
        for variant in options.iter().flat_map(Self::variants).filter(says_something) {
            // Those that lead out of the project have further places.
            let room = if known.len() >= CHOICES && variant.leads_out() { 2 * CHOICES } else { CHOICES };
            if known.len() < room && known.iter().all(|other| other.text != variant.text) {
                known.push(variant);
            }
        }
        // Of several lists only one is kept, so it is one that leads somewhere.
        let leads = |list: &&&Self| list.element_count() > 0 && list.text.contains(['~', '/', '|', '$']);
        let first = (known.iter().filter(|_| known.len() > 1 && known[0].element_count() > 0).find(leads))
            .or(known.first())
            .copied()
            .or(options.iter().find(|option| !option.text.is_empty()))
            .cloned()
            .unwrap_or_default()
            .tainted_by(options);
        known.retain(|choice| !choice.nests());
        // A download may be run, though its stand-in is all that is known.
        if matches!(known[..], [only] if only.is_known()) {
            known.extend(options.iter().find(|option| !says_something(option) && option.download().is_some()));
        }
        if known.len() > 1 && matches!(first.referent, Referent::Nothing | Referent::Content(_) | Referent::Function(_))
        {
            first.being(Referent::Choices(known.into_iter().cloned().collect()))
        } else {
            first
        }
    }

    pub(super) fn join(parts: &[Self], separator: &str) -> Self {
        if let [only] = parts {
            return only.clone();
        }
        let longest = parts.iter().map(|part| part.text.len()).max().unwrap_or(0);
        let length: usize = parts.iter().map(|part| part.text.len() + separator.len()).sum();
        let spell = |chosen: Option<(usize, &Self)>| {
            let mut text = EcoString::with_capacity(length.min(longest + JOINED_BYTES));
            for (at, part) in parts.iter().enumerate() {
                let part = chosen.filter(|(position, _)| *position == at).map_or(part, |(_, choice)| choice);
                let separator = if at == 0 { "" } else { separator };
                if text.len() + separator.len() + part.text.len() <= longest + JOINED_BYTES {
                    text.push_str(separator);
                    text.push_str(&part.text)
                } else {
                    text.push(hole(at))
                }
            }
            let decoded = parts.iter().find(|part| !part.text.trim().is_empty()).is_some_and(|first| first.decoded);
            Self { decoded, ..Self::shared(text) }.tainted_by(parts)
        };
        let joined = spell(None);
        match parts.iter().position(|part| part.variants().len() > 1).filter(|_| joined.text.len() < 1024) {
            Some(at) => joined.being(Referent::Choices(
                parts[at].variants().iter().map(|choice| spell(Some((at, choice)))).collect(),
            )),
            None => joined,
        }
    }

    /// Changes the text of each variant.
    pub(super) fn map_text(&self, change: impl Fn(&str) -> String) -> Self {
        let changed: Vec<Self> = self
            .variants()
            .iter()
            .map(|variant| Self { decoded: self.decoded, ..Self::text(&change(&variant.text)) })
            .collect();
        Self::either(&changed).tainted_by([self])
    }

    /// Tells apart the arguments of two calls, as far as their effects could differ.
    pub(super) fn signature(values: &[Self]) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        for value in values {
            let start = &value.text[..value.text.floor_char_boundary(SIGNED_BYTES)];
            known_parts(start).for_each(|part| hasher.write(part.as_bytes()));
            value.taints.hash(&mut hasher);
            match &value.referent {
                Referent::Function(id) | Referent::Settler(id) => id.hash(&mut hasher),
                Referent::Object(fields) => {
                    let telling = fields.iter().map(|(_, field)| field).filter(|field| field.is_telling());
                    telling
                        .for_each(|field| hasher.write(&field.text.as_bytes()[..field.text.len().min(SIGNED_BYTES)]));
                }
                _ => {}
            }
        }
        hasher.finish()
    }
}

/// Replaces until the text has grown by as much as joining may add.
pub(super) fn replaced(text: &str, from: &str, to: &str) -> String {
    text.replacen(from, to, JOINED_BYTES.checked_div(to.len().saturating_sub(from.len())).unwrap_or(usize::MAX))
}
