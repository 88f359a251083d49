//! Config that a command loads from the project.

use super::chain::{Config, Contents};
use super::programs::Entry;
use super::{Called, ROOT, Walk};
use crate::facts::languages::Imports;
use crate::facts::loads::{self, How, Load};
use crate::facts::{is_hole, languages, lists};
use crate::source::Origin;
use crate::surface::{CATALOG, Surface};
use crate::tree::{Node, path};

/// What one config costs, since it is parsed and followed as a job of its own.
const CONFIG_STEPS: usize = 2000;
/// What it costs to try one word of a command as a flag or a file.
const STEPS_PER_WORD: usize = 16;

/// The value after each of `flags`, or after the `=` in it.
fn values_of<'w>(words: &[&'w str], flags: &[&str]) -> Vec<&'w str> {
    let joined = words.iter().filter_map(|word| word.split_once('='));
    let pairs = words.windows(2).map(|pair| (pair[0], pair[1])).chain(joined);
    pairs.filter(|(flag, _)| flags.contains(flag)).map(|(_, value)| value).collect()
}

/// The settings on a command line, as a file of lines.
fn assignments(words: &[&str], openers: &[&str]) -> String {
    let starts = words.iter().enumerate().filter(|(_, word)| openers.contains(word)).take(64);
    let settings = starts.filter_map(|(at, _)| {
        let mut operands =
            words[at + 1..].iter().take(8).skip_while(|word| word.starts_with('-') || !word.contains('.'));
        let key = operands.next()?;
        let (key, value) = key.split_once('=').or_else(|| Some((key, operands.next()?)))?;
        Some(format!("{key} = \"{}\"\n", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "; ")))
    });
    settings.collect()
}

impl<'t> Walk<'t> {
    pub(super) fn load_configs(&mut self, words: &[&str], at: &Origin) {
        for load in loads::of_command(words) {
            self.spend(STEPS_PER_WORD * words.len());
            let surface = load.r#as.and_then(|id| CATALOG.by_id(id));
            let mut given = values_of(words, &load.flags);
            let operands = words[1..].iter().filter(|word| load.operands && !word.starts_with('-'));
            given.extend(operands.filter_map(|word| word.split(':').next()));
            for node in self.loaded_files(load, &given) {
                match surface {
                    Some(surface) => self.add_config(surface, &node.path, Contents::File(node.path.clone()), at),
                    None => self.load_code(load, node, at),
                }
            }
            let inline = given.iter().filter(|value| value.starts_with('{')).map(|value| (*value).to_owned());
            for text in inline.chain([assignments(words, &load.assigns)]).filter(|text| !text.is_empty()) {
                surface.into_iter().for_each(|surface| self.add_config(surface, "", Contents::Text(text.clone()), at));
            }
        }
    }

    fn load_code(&mut self, load: &Load, node: &Node, at: &Origin) {
        let language = load.language.and_then(languages::named);
        self.load_plugins(node, load, at);
        if let Some((key, written_in)) = load.code_key.and_then(|(key, name)| Some((key, languages::named(name)?))) {
            self.run_setting(node, key, written_in, at);
        }
        let is_code = languages::of_file(&node.path, "").is_some_and(|own| own.interpreted);
        let start = |walk: &mut Self| drop(walk.enter(node, language, Entry::Started, &[], at));
        match load.how {
            How::Imports | How::Plugs if !is_code && !load.plugin_keys.is_empty() => {}
            How::Imports => drop(self.enter(node, language, Entry::Imported, &[], at)),
            How::Starts => start(self),
            How::Plugs => self.aside(Called::ByTool, start),
            How::Tasks => self.aside(Called::Perhaps, start),
            How::Lines if let Some(mark) = load.line_mark => self.run_marked_lines(node, mark, at),
            How::Lines => self.try_commands_in(node, languages::shell(), Called::ByTool, at),
            How::SomeLines => self.try_commands_in(node, languages::shell(), Called::Perhaps, at),
        }
    }

    fn loaded_files(&self, load: &Load, given: &[&str]) -> Vec<&'t Node> {
        let paths = given.iter().take(16).flat_map(|value| {
            let named = load.named.iter().map(|pattern| pattern.replace("{}", value));
            named.chain(load.named.is_empty().then(|| (*value).to_owned()))
        });
        let language = load.language.and_then(languages::named);
        let find = |written: String| match language {
            Some(language)
                if language.imports == Imports::Dotted
                    && !lists(&language.extensions, path::extension(&written))
                    && !written.contains('/') =>
            {
                self.module_files(&written, language)
            }
            _ if load.operands => self.find_files(&written),
            _ => self.find_programs(&written, language),
        };
        let fits = |node: &&Node| {
            let is_code = || languages::of_file(&node.path, "").is_some() && !languages::is_data_file(&node.path);
            match language {
                _ if !load.operands => true,
                Some(language) => lists(&language.extensions, path::extension(&node.path)),
                None => !matches!(load.how, How::Starts) || is_code(),
            }
        };
        let mut files: Vec<&Node> = paths.flat_map(find).filter(fits).collect();
        if files.is_empty() || !load.plugin_keys.is_empty() {
            for pattern in load.files.iter().filter(|_| self.steps.get() > 0) {
                files.extend(self.find_files(pattern).into_iter().filter(|node| !self.is_installed(&node.path)));
            }
        }
        files
    }

    pub(super) fn add_config(&mut self, surface: &'static Surface, file: &str, contents: Contents, at: &Origin) {
        let contents = match contents {
            Contents::Text(text) => Contents::Text(text.replace(ROOT, ".").replace(is_hole, "$_")),
            file => file,
        };
        let (Contents::File(text) | Contents::Text(text)) = &contents;
        self.spend(CONFIG_STEPS + 16 * text.len());
        if self.steps.get() > 0 {
            self.chain.configs.push(Config { surface, file: file.to_owned(), contents, site: self.site(at) });
        }
    }
}
