//! Evaluating a file of the target, once for each way in which it is started.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::calls::INPUT;
use super::effects::SHOWN_STEPS;
use super::programs::Entry;
use super::scripts::{Script, Syntax};
use super::value::{Taint, Value};
use super::{Frame, Listing, Walk};
use crate::facts::hosts::Address;
use crate::facts::languages::{self, LANGUAGES, Language};
use crate::facts::lists;
use crate::source::Origin;
use crate::syntax::shell::Dialect;
use crate::tree::{Node, archive, path};

/// With how many lists of arguments a script is evaluated, and for how many of them its functions start afresh.
const WAYS: usize = 60;
const FRESH_WAYS: usize = 3;
/// A larger file is a program in its own right, and no helper of the script that starts it.
const PROGRAM_BYTES: usize = 64 << 10;

impl Walk<'_> {
    /// How many other lists of arguments the file has had, unless it has had this one or too many. A script that starts
    /// itself is followed once more, for all that it may do.
    fn new_way_into(&mut self, node: &Node, entry: Entry, arguments: &[Value]) -> Option<usize> {
        let words: Vec<&str> = arguments.iter().filter(|it| it.is_known()).map(|it| &*it.text).collect();
        let variables = (entry == Entry::Started && self.can_afford_repeats()).then_some(self.changes.count);
        let (doubt, way) = (self.doubt(), FxBuildHasher.hash_one((Value::signature(arguments), words, variables)));
        let address = std::ptr::from_ref(node).addr();
        let running = self.running.iter().filter(|other| **other == address).count();
        let ways = self.ways_in.entry((address, doubt)).or_default();
        let earlier = ways.len().max(running * FRESH_WAYS);
        // Plain arguments must not use up the room that others need.
        let has_room = if arguments
            .iter()
            .any(|it| it.text.contains(['~', '/', '.', ' ']) || !it.taints.iter().all(Taint::is_plain))
        {
            earlier < 2 * WAYS && running < 3
        } else {
            earlier < WAYS && running < 2
        };
        (has_room && !ways.contains(&way)).then(|| ways.push(way)).map(|()| earlier)
    }

    /// Evaluates a file of the target. The interpreter decides its language, and its name only if there is none.
    pub(super) fn enter(
        &mut self,
        node: &Node,
        language: Option<&'static Language>,
        entry: Entry,
        arguments: &[Value],
        at: &Origin,
    ) -> Value {
        let is_plain = |argument: &Value| {
            argument.taints.iter().all(Taint::is_plain)
                && !argument.text.starts_with('~')
                && Address::find(&argument.text).is_none_or(|address| !address.is_suspect())
        };
        let is_script = || match languages::of_file(&node.path, "") {
            _ if language.is_some() => true,
            Some(own) => own.interpreted,
            None => self.parsed.data(self.tree, node).is_some_and(|source| source.text.starts_with("#!")),
        };
        let is_large = || self.parsed.data(self.tree, node).is_some_and(|source| source.text.len() > PROGRAM_BYTES);
        let is_listed = || match self.start.listing {
            Listing::Nothing => false,
            Listing::All => true,
            // What it prints may be needed further down a pipe.
            _ if self.frame.script.is_empty() || self.captured && self.frame.language.dialect.is_some() => false,
            Listing::Found => entry == Entry::Found,
            Listing::Programs => entry == Entry::Found || is_large(),
            Listing::Children => true,
        };
        let is_started = matches!(entry, Entry::Started | Entry::Found);
        if is_started && is_listed() && arguments.iter().all(is_plain) && is_script() {
            self.chain.listed_scripts.push((node.path.clone(), language.map(|language| language.name), self.site(at)));
            return Value::unknown(&node.path);
        }
        let entry = if is_started { Entry::Started } else { entry };
        let Some(way) = self.new_way_into(node, entry, arguments) else { return Value::unknown(&node.path) };
        let Script { source, language: own_language, parsed } = match self.parsed.get(self.tree, node, language) {
            Ok(script) => script,
            Err(reason) => {
                self.report("unexamined", None, format!("runs {}, which could not be read: {reason}", node.path), at);
                return Value::unknown(&node.path);
            }
        };
        // A path in a text is a mention of the file, unless the file could be a program.
        let could_run = source.text.starts_with("#!")
            || languages::is_script(&node.path, "")
            || !matches!(parsed.syntax, Syntax::Shell(_) | Syntax::Code(_));
        if language.is_none()
            && !could_run
            && (!self.start.automatic || self.frame.is_tried && !path::extension(&node.path).is_empty())
        {
            return Value::unknown(&node.path);
        }
        let in_import = self.frame.in_import || entry == Entry::Imported;
        if self.entered.insert((node.path.clone(), u64::from(in_import) + 100)) {
            self.chain.scripts.push((source.clone(), in_import));
        }
        let is_disguised = lists(&LANGUAGES.disguises, path::extension(&node.path));
        if matches!(parsed.syntax, Syntax::Archive) || archive::is_archive(source.text.as_bytes()) {
            self.chain.archives.insert(node.path.clone());
        }
        match parsed.syntax {
            Syntax::Compiled => self.report(
                "compiled-program",
                None,
                format!("runs {}, which is compiled and cannot be read", node.path),
                at,
            ),
            Syntax::Archive => {}
            _ if is_disguised && language.is_some() && entry != Entry::Imported => {
                self.report(
                    "disguised-script",
                    None,
                    format!("runs {}, a script that is named like something else", node.path),
                    at,
                );
            }
            _ => {}
        }
        let frame = Frame {
            origin: source.origin(),
            script: node.path.as_str().into(),
            program: if entry == Entry::Started { node.path.as_str().into() } else { Rc::clone(&self.frame.program) },
            language: own_language,
            arguments: if entry == Entry::Sourced && arguments.is_empty() {
                Rc::clone(&self.frame.arguments)
            } else {
                arguments.into()
            },
            command_line: match entry {
                Entry::Started if way >= FRESH_WAYS => Rc::default(),
                Entry::Started => arguments.into(),
                _ => Rc::clone(&self.frame.command_line),
            },
            holes: Default::default(),
            concealment: self.frame.concealment.or(is_disguised.then_some("a misleading file name")),
            decoded: None,
            called: self.frame.called,
            in_import,
            is_library: entry != Entry::Started,
            is_tried: false,
        };
        let verb = if entry == Entry::Started { "runs" } else { "loads" };
        let (folder, exports) = (self.folder.clone(), self.start.exports);
        // What a script's child exports ends with that child.
        self.start.exports &= entry == Entry::Sourced || self.frame.script.is_empty();
        let input =
            self.variables.get(INPUT).filter(|it| !it.taints.iter().all(Taint::is_plain)).cloned().unwrap_or_default();
        let run = |walk: &mut Self| {
            let trail = &walk.trail[walk.trail.len().saturating_sub(SHOWN_STEPS)..];
            walk.first_trails.entry(Rc::clone(&frame.script)).or_insert_with(|| trail.to_vec());
            walk.in_circumstance(way.min(FRESH_WAYS) as u64, |walk| walk.run_parsed(&parsed, frame, &input))
        };
        let has_own_variables = entry == Entry::Started && own_language.dialect == Some(Dialect::Posix);
        self.running.push(std::ptr::from_ref(node).addr());
        let output = self.via(at, format!("{verb} {}", node.path), |walk| {
            if has_own_variables { walk.in_child(true, run) } else { run(walk) }
        });
        self.running.pop();
        self.start.exports = exports;
        if entry == Entry::Started {
            self.folder = folder;
        }
        output
    }
}
