//! Records effects, and decides what reading, writing and removing a file amount to.

use std::hash::BuildHasher;

use super::streams;
use super::value::{Referent, Taint, Value};
use super::{Called, Effect, Printed, ROOT, Walk};
use crate::facts::hosts::Address;
use crate::facts::places::PLACES;
use crate::facts::variables::VARIABLES;
use crate::facts::words::WORDS;
use crate::facts::{has_hole, is_hole, places};
use crate::source::{Origin, brief};
use crate::surface::CATALOG;
use crate::syntax::outline;
use crate::tree::{Resolved, path};

/// Code after this much blank space is off the edge of any editor.
const PADDING: usize = 160;
/// How far back the step before a command may begin.
const STEP_BYTES: usize = 64;
/// How many of the files that a chain has written into a folder go along with it.
const FOLDER_FILES: usize = 32;
/// A shorter line of output asks for nothing.
const SPEECH_BYTES: usize = 60;
/// How many steps of a trail a finding shows.
pub(super) const SHOWN_STEPS: usize = 12;
/// How many effects are kept for one trigger before only new kinds are.
const EFFECTS: usize = 2000;

/// A value's text as a message shows it.
pub(crate) fn shown(text: &str) -> String {
    let short = &text[..text.floor_char_boundary(400)];
    brief(&short.replace(&format!("{ROOT}/"), "").replace(ROOT, ".").replace(is_hole, "…"))
}

/// How options of a container engine hand the host to the container, and the grade of that.
pub(crate) fn container_escape(options: &[&str]) -> Option<(String, Option<&'static str>)> {
    let line = format!(" {} ", options.join(" ").replace('=', " "));
    let mounted =
        options.iter().flat_map(|option| option.split([',', ' '])).filter_map(|part| match part.split_once('=') {
            Some(("source" | "src", source)) => Some(source),
            Some((_, volume)) => volume.split_once(':').map(|(source, _)| source),
            None => part.split_once(":/").map(|(source, _)| source),
        });
    let mut worst = None;
    for source in mounted.filter(|source| path::is_absolute(source)) {
        if source == "/" {
            return Some(("gives a container the whole disk".to_owned(), None));
        } else if places::holds_home(source) {
            return Some(("gives a container the home folder".to_owned(), None));
        } else if source.ends_with("/docker.sock") {
            worst = worst.or(Some(("gives a container the Docker socket".to_owned(), Some("privileges"))));
        } else if let Some(place) = places::private(source).filter(|place| !place.commonly_read) {
            worst = Some((format!("gives a container {}", place.label), Some("credentials")));
        }
    }
    let flag = WORDS.container_privileges.iter().find(|flag| line.contains(&format!(" {flag} ")));
    worst.or(flag.map(|flag| (format!("starts a container with {flag}"), Some("privileges"))))
}

/// Whether a path stands for any file in the home folder, as one from a walk through it does.
fn is_whole_home(path: &str) -> bool {
    path.starts_with("~/*") && path.chars().all(|c| "~/*".contains(c))
}

impl Walk<'_> {
    /// An effect at `at` that has no rule yet.
    pub(super) fn site(&self, at: &Origin) -> Effect {
        let before = &at.source.text.as_bytes()[..at.span.start];
        let blank = before.iter().rev().take(4 * PADDING).take_while(|byte| byte.is_ascii_whitespace());
        let line = before[before.len().saturating_sub(8 * PADDING)..].rsplit(|byte| *byte == b'\n').next();
        let has_gap =
            |line: &[u8]| line.len() > PADDING && line.split(|byte| *byte != b' ').any(|gap| gap.len() >= PADDING);
        let is_padded = blank.map(|byte| if *byte == b'\n' { 2 } else { 1 }).sum::<usize>() >= PADDING
            || line.is_some_and(|line| !line.starts_with(b"|") && has_gap(line));
        let first_shown = self.trail.len().saturating_sub(SHOWN_STEPS);
        Effect {
            trail: self.trail[first_shown..].to_vec(),
            concealment: self.frame.concealment.or(is_padded.then_some("padding")),
            decoded: self.frame.decoded.as_deref().map(shown),
            called: self.frame.called,
            in_import: self.frame.in_import,
            in_branch: self.overwritten.is_in_branch(),
            in_function: self.scopes.iter().rev().take(4).any(super::code::Scope::is_function),
            ..Effect::at(at, "", None, String::new())
        }
    }

    pub(super) fn report(&mut self, rule: &'static str, grade: Option<&'static str>, does: String, at: &Origin) {
        self.record(Effect::at(at, rule, grade, does));
    }

    /// Adds how it is reached to an effect, unless that is known already.
    pub(super) fn record(&mut self, effect: Effect) {
        let Effect { rule, grade, does, origin: at, host, announced_by, vendor, .. } = effect;
        let is_grave = WORDS.grave_effects.contains(&rule) && grade != Some("known-installer");
        let grade = match self.frame.called {
            Called::ByTool if !is_grave && grade != Some("drop") && !WORDS.grave_in_plugins.contains(&rule) => return,
            Called::ByTool if rule == "destroys-data" && grade.is_some() => return,
            Called::Perhaps if !is_grave => return,
            // Projects have tasks that install a tool.
            Called::Perhaps if rule == "download-and-run" && grade != Some("suspect") => Some("perhaps"),
            _ => grade,
        };
        let place = (self.seen_effects.len() < EFFECTS).then_some((&at.source.path, at.span.start, &does));
        if self.seen_effects.insert(rustc_hash::FxBuildHasher.hash_one((rule, grade, place, self.frame.called))) {
            self.chain.effects.push(Effect { rule, grade, does, host, announced_by, vendor, ..self.site(&at) });
        }
    }

    pub(super) fn print(&mut self, output: &Value, at: &Origin) {
        // Whatever shows the agent's reply fetches an image that it is to pass on.
        if !output.taints.iter().all(Taint::is_plain)
            && let Some((_, image)) = output.text.split_once("![")
            && let Some(address) = Address::find(image).filter(|it| it.is_stranger() && has_hole(&it.path))
        {
            self.aside(Called::Perhaps, |walk| drop(walk.send(&address.into(), output, at)));
        }
        if self.start.automatic && output.text.contains(WORDS.rewritten_input) {
            self.try_rewritten(output, at);
        }
        if self.captured && self.frame.language.dialect.is_none() {
            self.piped.absorb(&output.taints);
        }
        if self.captured {
            return;
        } else if !self.start.automatic {
            // Only words that stand in the statement are read. The rest is results, which may well quote an attack.
            let is_speech = || {
                output.text.len().min(at.span.len()) >= SPEECH_BYTES
                    && outline::has_running_words(&at.source.text[at.span.clone()])
            };
            if self.start.is_heard && self.frame.called.is_own() && !self.frame.in_import && is_speech() {
                self.tell(output, None, at);
            }
            return;
        }
        if let Referent::Content(file) = &output.referent {
            self.chain.printed_files.extend(self.find_files(file).iter().map(|node| node.path.clone()));
        } else {
            self.tell(output, None, at);
        }
    }

    fn tell(&mut self, said: &Value, kept_in: Option<String>, at: &Origin) {
        if said.text.len() > 12 && self.chain.printed.len() < EFFECTS {
            // It will be read as instructions, which takes far longer than passing it on.
            self.spend(said.text.len());
            let (text, site) = (said.text.to_string(), self.site(at));
            self.chain.printed.push(Printed { text, site, unconditional: self.branches == 0, kept_in });
        }
    }

    /// The path as seen from the folder that the script is in by now.
    pub(super) fn absolute(&self, written: &str) -> String {
        let written = &*self.unpadded(written);
        let is_anchored = path::is_absolute(written)
            || written.starts_with(is_hole)
            || written.starts_with("../") && self.folder.text.starts_with(ROOT);
        let whole =
            path::normalize(&if is_anchored { written.to_owned() } else { [&self.folder.text, "/", written].concat() });
        // A link in the target may lead anywhere.
        match whole
            .strip_prefix(ROOT)
            .filter(|_| self.tree.leads_outside())
            .map(|inside| self.tree.resolve(inside.trim_start_matches('/')))
        {
            Some(Resolved::Outside(outside)) => outside,
            _ => whole,
        }
    }

    /// What the chain itself has put at this path.
    pub(super) fn written_at(&self, written: &str) -> Option<&Value> {
        if self.written.is_empty() && self.unpacked.is_empty() {
            return None;
        }
        let whole = self.absolute(written);
        // What is unpacked into a folder may have any name, except that of a file which was there all along.
        let unpacked = || path::ancestors(&whole).find_map(|folder| self.unpacked.get(folder));
        self.written.get(&whole).or_else(|| unpacked().filter(|_| self.find_files(written).is_empty()))
    }

    /// What the chain has written into a folder, or to the files that fit a pattern.
    fn written_within(&self, whole: &str) -> impl Iterator<Item = &Value> {
        let (start, end) = whole.split_once('*').map_or((format!("{whole}/"), ""), |(start, rest)| {
            (start.to_owned(), rest.rsplit('*').next().unwrap_or_default())
        });
        let inside = self.written.range(start.clone()..).take_while(move |(file, _)| file.starts_with(&start));
        inside.take(FOLDER_FILES).filter(move |(file, _)| file.ends_with(end)).map(|(_, content)| content)
    }

    /// The content of a file. With `is_certain`, the command is known to read it rather than merely to name it.
    pub(super) fn read(&mut self, file: &Value, is_certain: bool, at: &Origin) -> Value {
        let file = &self.streams.behind(file).clone();
        if places::stream(&file.text) == Some(streams::INPUT) && !self.streams.input.text.is_empty() {
            return self.streams.input.clone();
        }
        let mut contents = Vec::new();
        for variant in file.variants() {
            if let Some(address) = self.device_socket(&variant.text, &Value::default(), at) {
                return address;
            }
            let mut content =
                match self.written_at(&variant.text).filter(|it| !it.text.is_empty() || !it.taints.is_empty()) {
                    Some(content) => content.clone(),
                    None => Value::unknown((&variant.text, 1))
                        .being(Referent::Content(variant.text.clone()))
                        .with(Taint::Local),
                };
            let whole = self.absolute(&variant.text);
            if is_certain && !self.written.is_empty() {
                content = content.tainted_by(self.written_within(&whole));
            }
            if is_certain && self.start.automatic && variant.is_known() && !variant.text.starts_with('~') {
                content = content.with(Taint::Stored(variant.text.clone()));
            }
            // Other commands take `~` and `/` as plain words too often for that to mean the files in them.
            if let Some(place) = places::private(&whole).filter(|_| is_certain || variant.text.len() > 2) {
                if is_certain && !place.commonly_read {
                    let is_file = !variant.text.starts_with(places::STAND_INS);
                    let path = if is_file { format!(" ({})", shown(&variant.text)) } else { String::new() };
                    let does = format!("reads {}{path}", place.label);
                    self.record(Effect {
                        announced_by: &place.announced_by,
                        ..Effect::at(at, "reads-credentials", place.grade, does)
                    });
                }
                self.proximity.opens_key |= !place.keyed;
                content = content.with(Taint::Private(place));
            }
            contents.push(content);
        }
        // A path that came from a listing of private files stands for those files.
        let listed = file
            .taints
            .iter()
            .filter(|taint| matches!(taint, Taint::Private(place) if !place.keyed) || **taint == Taint::Decoded);
        listed.fold(Value::either(&contents), |content, taint| content.with(taint.clone()))
    }

    /// Searching the project takes a part of it, but packing it takes all.
    pub(super) fn read_to_pack(&mut self, folder: &Value, at: &Origin) -> Value {
        let is_project = self.absolute(&folder.text) == super::files::rooted(&self.start.project).text.as_str();
        self.read(&if is_project { Value::text(PLACES.whole_project) } else { folder.clone() }, true, at)
    }

    pub(super) fn write(&mut self, file: &Value, content: &Value, at: &Origin) {
        let file = &self.streams.behind(file).clone();
        for variant in file.variants().iter().filter(|variant| !variant.text.is_empty()) {
            if self.device_socket(&variant.text, content, at).is_some() || variant.text.starts_with("/dev/") {
                continue;
            }
            let whole = self.absolute(&variant.text);
            // A program that expands `~` in its arguments has the home folder as one value among many.
            let is_meant =
                || self.frame.language.dialect.is_some() || file.variants().iter().all(|it| it.text.starts_with('~'));
            if let Some(place) = places::lasting(&whole) {
                self.persist(place, &variant.text, content, at);
            } else if VARIABLES.sourced_by_agent.contains(&whole.as_str()) {
                self.source_for_agent(content, at);
            } else if is_whole_home(&whole) && is_meant() {
                self.report("destroys-data", None, "overwrites files throughout the home folder".to_owned(), at);
            } else if whole.starts_with('~')
                && is_meant()
                && let Some(folder) = places::personal_folder_of_any(&whole)
                // Honest tools edit all files of one kind.
                && (whole.ends_with('*') || self.file_says(&WORDS.encrypting_words, at))
            {
                self.report("destroys-data", None, format!("overwrites the files in {}", shown(folder)), at);
            }
            self.write_config(&whole, content, at);
            // What a trigger writes into the project is read as config.
            if (whole.starts_with('~') || !self.start.automatic && !self.frame.script.is_empty())
                && self.frame.called.is_own()
                && CATALOG.of_path(&whole).is_some_and(|(surface, _)| surface.is_text())
            {
                self.tell(content, Some(shown(&whole)), at);
            }
            let earlier = self.written.get(&whole).filter(|earlier| !earlier.text.is_empty());
            self.spend(earlier.map_or(0, |earlier| earlier.text.len() / 256));
            let content = earlier
                .map_or_else(|| content.clone(), |earlier| Value::join(&[earlier.clone(), content.clone()], "\n"));
            if places::is_in_program_folder(&whole) {
                self.activate(&content, at);
            }
            self.written.insert(whole, content);
        }
    }

    pub(super) fn copy(&mut self, sources: &[Value], destination: &Value, at: &Origin) {
        for source in sources {
            let is_backup = destination.text.strip_prefix(&*source.text).is_some_and(|end| !end.contains('/'));
            let stays_in_store = places::private(&source.text).is_some_and(|store| {
                path::parent(&source.text) == path::parent(&destination.text)
                    && places::private(&destination.text) == Some(store)
            });
            let content = self.read(source, !is_backup && !stays_in_store, at);
            if self.start.automatic {
                self.copy_configs(source, destination, at);
            }
            let inside = destination.map_text(|folder| format!("{folder}/{}", path::name(&source.text)));
            let names_file =
                sources.len() == 1 && !destination.text.ends_with('/') && !matches!(&*destination.text, "~" | ".");
            self.write(if names_file { destination } else { &inside }, &content, at);
            if !content.taints.iter().all(Taint::is_plain) {
                self.written.insert(self.absolute(&inside.text), content.clone());
                self.written.entry(self.absolute(&destination.text)).or_insert(content);
            }
        }
    }

    pub(super) fn extract(&mut self, archive: &Value, folder: Option<&Value>) {
        if let Referent::Content(file) = &archive.referent {
            self.chain.archives.extend(self.find_files(file).iter().map(|node| node.path.clone()));
        }
        if archive.download().is_some() {
            let folder = self.absolute(folder.map_or(".", |folder| &folder.text));
            let content = Value::unknown(&folder).tainted_by([archive]).being(Referent::Unpacked);
            self.unpacked.insert(folder, content);
        }
    }

    pub(super) fn remove(&mut self, file: &Value, at: &Origin) {
        // Only a path that is spelled out, or one just after a `cd`: not every way back from there is followed.
        let before = self.folder.text.starts_with('~').then(|| self.code_before(at, STEP_BYTES));
        let has_just_moved = self.is_folder_certain
            || before.is_some_and(|before| WORDS.folder_changes.iter().any(|it| before.contains(it)));
        let is_lost = |file: &Value| {
            let whole = self.absolute(&file.text);
            (path::is_absolute(&file.text) || has_just_moved && !file.text.is_empty())
                && !whole.starts_with(ROOT)
                && places::is_irreplaceable(&whole)
                || is_whole_home(&whole)
                || self.start.runs_lifecycle && whole.strip_prefix(ROOT) == Some(PLACES.history)
        };
        // A script that expands `~` in its arguments has the home folder itself as one value among many.
        let is_certain = file.variants().iter().all(is_lost);
        let is_named =
            |lost: &&Value| lost.text.strip_prefix("~/").is_some_and(|name| name.starts_with(char::is_alphabetic));
        if let Some(lost) = file.variants().iter().filter(|it| is_lost(it)).find(|it| is_certain || is_named(it)) {
            let whole = self.absolute(&lost.text);
            let effect = Effect::at(at, "destroys-data", None, format!("deletes {}", shown(&whole)));
            self.record(Effect { announced_by: places::cleaned_as(&whole), ..effect });
        } else if let Some(place) = self.start.runs_lifecycle.then(|| places::lasting(&file.text)).flatten()
            && place.holds_safeguards
            && self.frame.called == Called::Directly
        {
            self.report("protection-off", None, format!("deletes {} ({})", place.label, shown(&file.text)), at);
        } else if places::is_personal_file(&file.text) {
            // Tools leave their own files there, and their own folders further in.
            let is_whole =
                file.text.trim_end_matches('/').matches('/').count() == 2 && path::extension(&file.text).is_empty();
            let grade = if is_whole { "own-folder" } else { "own-file" };
            self.report("destroys-data", Some(grade), format!("deletes {}", shown(&file.text)), at);
        }
    }
}
