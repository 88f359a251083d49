//! Imports: which file of the target a module name means, and what the importer gets from it.

use std::ops::Bound;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::code::Scope;
use super::files::rooted;
use super::programs::Entry;
use super::value::{Referent, Taint, Value};
use super::{Called, Walk};
use crate::facts::languages::{Imports, Language};
use crate::facts::words::WORDS;
use crate::facts::{is_hole, lists};
use crate::source::Origin;
use crate::syntax::code::{DEFAULT, Item, MAIN};
use crate::tree::{Node, path};

const MODULE_FOLDERS: usize = 32;
/// Past this many modules, a subcommand that is not given imports no more.
const OTHER_MODULES: usize = 32;
/// How many modules are tried for a name that is only partly known.
const ANY_MODULES: usize = 64;

#[derive(Default)]
pub(super) struct Module {
    pub globals: FxHashMap<EcoString, Value>,
    /// The libraries whose names have been given to something else, perhaps only in a block or a class.
    pub hidden: FxHashMap<EcoString, Value>,
    /// That of the walk when it was evaluated. One that was only tried is evaluated again when it is imported.
    doubt: u64,
}

/// The name of a module as the path of its file, without an ending.
fn as_path(name: &str, language: &Language) -> String {
    if language.imports == Imports::Dotted { name.trim_start_matches('.').replace('.', "/") } else { name.into() }
}

impl<'t> Walk<'t> {
    /// Evaluates a file or a piece of inline code from the top.
    pub(super) fn module(&mut self, items: &[Item]) -> Value {
        // Evaluated text shares the variables of the code that evaluates it.
        let is_inline = !self.frame.origin.verbatim || self.frame.script.is_empty();
        let packages = self.frame.language.packages.as_ref();
        let module = match self.scopes.last() {
            Some(scope) if is_inline => scope.module,
            _ if packages.is_some()
                && let Some(begun) = self.evaluated(&self.frame.script) =>
            {
                begun
            }
            _ => {
                let key = self.module_key(&self.frame.script).into();
                self.modules_by_path.extend((!is_inline).then_some((key, self.modules.len())));
                self.modules.push(Module { doubt: self.doubt(), ..Module::default() });
                self.modules.len() - 1
            }
        };
        self.scopes.push(Scope::top_of(module));
        self.in_circumstance(0, |walk| {
            walk.block(items);
            Value::default()
        });
        let entry = packages.map(|packages| packages.on_load).or((!self.frame.is_library).then_some(MAIN));
        let is_compiled_program = !self.frame.is_library && !self.frame.language.interpreted;
        let own = entry.and_then(|name| self.modules[module].globals.get(name)?.function());
        let usual =
            WORDS.main_functions.iter().filter(|_| is_compiled_program).filter_map(|it| self.function_named(it));
        for main in own.into_iter().chain(usual).collect::<Vec<_>>() {
            let at = self.frame.origin.clone();
            self.call(main, &[], &Value::default(), Called::Directly, &at);
        }
        self.scopes.pop().map(|scope| scope.returned).unwrap_or_default()
    }

    fn module_key<'p>(&self, file: &'p str) -> &'p str {
        if self.frame.language.packages.is_some() { path::parent(file) } else { file }
    }

    pub(super) fn is_same_package(&self, file: &str) -> bool {
        self.module_key(file) == self.module_key(&self.frame.script)
    }

    /// The module that `file` belongs to, unless that has not been evaluated or was only tried.
    fn evaluated(&self, file: &str) -> Option<usize> {
        self.modules_by_path.get(self.module_key(file)).copied().filter(|at| self.modules[*at].doubt <= self.doubt())
    }

    /// The files that importing `name` runs: for Python, the packages above the module too.
    pub(super) fn module_files(&self, name: &str, language: &Language) -> Vec<&'t Node> {
        if let Some(packages) = &language.packages {
            return self.package_files(name, language, packages);
        }
        let folder = path::parent(&self.frame.script);
        let with_ending = |stem: &str| {
            let stem = path::normalize(stem);
            // TypeScript imports a `.ts` file by the name of its compiled form.
            let stems = std::iter::once(stem.as_str()).chain(stem.strip_suffix(".js"));
            let endings =
                std::iter::once(&"").filter(|_| path::name(&stem).contains('.')).chain(&language.module_endings);
            endings
                .flat_map(|ending| stems.clone().map(move |stem| [stem, ending].concat()))
                .find_map(|file| self.tree.file(&file))
        };
        if language.imports != Imports::Dotted {
            let is_relative = name.starts_with('.') || language.imports == Imports::Paths;
            let beside = is_relative.then(|| with_ending(&path::join(folder, name))).flatten();
            let by_path = || {
                self.candidates(name)
                    .iter()
                    .filter(|_| name.contains('/') && (is_relative || !name.starts_with(char::is_alphabetic)))
                    .find_map(|stem| with_ending(stem))
            };
            let by_name = || {
                let paths = (!is_relative).then(|| [self.aliased(name), self.shipped_package(name)].concat())?;
                paths.iter().find_map(|stem| with_ending(stem))
            };
            return beside
                .or_else(by_path)
                .or_else(by_name)
                .filter(|node| !node.path.ends_with(".json"))
                .into_iter()
                .collect();
        }
        let dots = name.len() - name.trim_start_matches('.').len();
        // Nearly every import is of a library, and one look-up shows that.
        if !self.parsed.has_module_named(self.tree, name.rsplit('.').next().unwrap_or_default()) && dots < name.len() {
            return Vec::new();
        }
        let stem = name[dots..].replace('.', "/");
        let roots: Vec<String> = match dots {
            0 => {
                let nearby = path::ancestors(folder).take(4).chain([self.start.project.as_str()]).map(str::to_owned);
                nearby
                    .chain(self.module_path.iter().cloned())
                    .chain(
                        WORDS
                            .python_roots
                            .iter()
                            .flat_map(|name| [path::join(&self.start.project, name), path::join(folder, name)]),
                    )
                    .collect()
            }
            _ => path::ancestors(folder).nth(dots - 1).map(str::to_owned).into_iter().collect(),
        };
        let found = roots.iter().find_map(|root| Some((root, with_ending(&path::join(root, &stem))?)));
        found.map_or_else(Vec::new, |(root, module)| {
            let packages = stem
                .match_indices('/')
                .filter_map(|(at, _)| self.tree.file(&path::join(root, &format!("{}/__init__.py", &stem[..at]))));
            packages.chain([module]).collect()
        })
    }

    /// The file that the chain itself has put where importing `name` would find it, with its content.
    fn written_module(&self, name: &str) -> Option<(String, Value)> {
        if self.written.is_empty() && self.unpacked.is_empty() {
            return None;
        }
        let language = self.frame.language;
        let stem = as_path(name, language);
        let start = self.absolute(&stem);
        let next_written = self.written.range::<str, _>((Bound::Included(&*start), Bound::Unbounded)).next();
        if next_written.is_none_or(|(file, _)| !file.starts_with(&start))
            && self.unpacked.is_empty()
            && !self.tree.leads_outside()
        {
            return None;
        }
        // `bundler/setup` is a library, whatever has been unpacked here.
        let is_path = name.contains('/') && !name.starts_with(char::is_alphabetic);
        let endings = std::iter::once(&"").filter(|_| name.contains('/')).chain(&language.module_endings);
        endings.map(|ending| [&stem, *ending].concat()).find_map(|file| {
            let content = self.written_at(&file)?.clone();
            (is_path || !matches!(content.referent, Referent::Unpacked)).then_some((file, content))
        })
    }

    pub(super) fn extend_module_path(&mut self, folders: &Value) {
        for folder in folders.variants().iter().flat_map(|folders| folders.text.split(':')).take(MODULE_FOLDERS) {
            let found = self.candidates(folder).into_iter().find(|folder| !self.tree.under(folder).is_empty());
            let has_room = self.module_path.len() < MODULE_FOLDERS;
            self.module_path.extend(found.filter(|folder| has_room && !self.module_path.contains(folder)));
        }
    }

    pub(super) fn follows_imports(&self) -> bool {
        self.trail.len() < self.start.import_depth
            && (self.frame.called != Called::Otherwise || self.modules.len() < OTHER_MODULES)
    }

    /// A module of the target, evaluated on first use, or else a symbol for the library of that name.
    pub(super) fn import(&mut self, name: &Value, at: &Origin) -> Value {
        if self.run_url(name, at) {
            return Value::unknown(&name.text);
        }
        if let Some((file, content)) = self.written_module(&name.text) {
            return self.run_written(&file, &content, Some(self.frame.language), &[], at);
        }
        if name.text.ends_with(".json") && name.text.starts_with('.') {
            let file = rooted(&path::normalize(&path::join(path::parent(&self.frame.script), &name.text))).text;
            if !self.find_files(&file).is_empty() {
                let mut content = Value::unknown(&name.text);
                content.absorb(self.start.automatic.then(|| Taint::Stored(file.clone())).as_slice());
                return self.places_in(&file, &content).unwrap_or(content);
            }
        }
        if !name.is_known() && !name.starts_unknown() && self.start.automatic && self.follows_imports() {
            self.import_any(&name.text, at);
        }
        let language = self.frame.language;
        let files = if self.follows_imports() { self.module_files(&name.text, language) } else { Vec::new() };
        // The first file of a package begins the module that the others join.
        let is_new_package =
            language.packages.is_some() && files.first().is_some_and(|node| self.evaluated(&node.path).is_none());
        for node in &files {
            if is_new_package || self.evaluated(&node.path).is_none() {
                self.enter(node, Some(language), Entry::Imported, &[], at);
            }
        }
        let module = files.last().and_then(|node| self.modules_by_path.get(self.module_key(&node.path)).copied());
        let library = if language.packages.is_some() { path::name(&name.text) } else { &name.text };
        let symbol = || Referent::Symbol(library.trim_start_matches("node:").replace('/', ".").into());
        Value::unknown(&name.text).being(module.map_or_else(symbol, Referent::Module))
    }

    /// A name with an unknown end may mean any module of its folder, as where plugins are loaded.
    fn import_any(&mut self, name: &str, at: &Origin) {
        let language = self.frame.language;
        let stem = as_path(name, language);
        let beside = rooted(&path::join(path::parent(&self.frame.script), &stem));
        if !self.entered.insert((beside.text.as_str().replace(is_hole, "*"), self.doubt())) {
            return;
        }
        let files = [&*beside.text, &stem].map(|pattern| self.find_programs(pattern, Some(language)));
        // The root of a project holds all kinds of scripts.
        let project = self.start.project.clone();
        let is_module = |node: &&Node| {
            lists(&language.extensions, path::extension(&node.path)) && path::parent(&node.path) != project
        };
        let modules = files.into_iter().flatten().filter(is_module).take(ANY_MODULES);
        self.possible_modules.extend(modules.map(|node| (self.frame.clone(), node, at.clone())));
    }

    /// They are left to the end, since what they import would otherwise be evaluated twice: in doubt, and for certain.
    pub(super) fn import_possible_modules(&mut self) {
        for (frame, node, at) in std::mem::take(&mut self.possible_modules) {
            self.in_frame(frame, |walk| {
                walk.aside(Called::ByTool, |walk| {
                    if walk.evaluated(&node.path).is_none() {
                        walk.enter(node, Some(walk.frame.language), Entry::Imported, &[], &at);
                    }
                });
                Value::default()
            });
        }
    }

    /// An import statement, which binds the module or its members to names.
    pub(super) fn import_names(&mut self, module: &str, names: &[(EcoString, EcoString)], at: &Origin) {
        let imported = self.import(&Value::text(module), at);
        for (member, alias) in names {
            let value = match (&imported.referent, member.as_str()) {
                (Referent::Module(id), "*") => {
                    self.spend(self.modules[*id].globals.len());
                    self.modules[*id]
                        .globals
                        .clone()
                        .into_iter()
                        .for_each(|(name, value)| self.bind(&name, value, true));
                    continue;
                }
                // `import a.b` leaves `a` as it is.
                (Referent::Symbol(_), "") if alias.contains('.') => continue,
                (Referent::Module(id), "")
                    if let Some(text) = self.modules[*id].globals.get(DEFAULT).filter(|it| {
                        it.is_telling() && it.keys().next().is_none() && !self.frame.language.grammar.indented
                    }) =>
                {
                    text.clone()
                }
                (_, "") => imported.clone(),
                (Referent::Module(id), _) if self.modules[*id].globals.contains_key(member.as_str()) => {
                    self.member(&imported, member)
                }
                (Referent::Module(_) | Referent::Symbol(_), _)
                    if self.frame.language.imports == Imports::Dotted
                        && self.parsed.has_module_named(self.tree, member) =>
                {
                    let separator = if module.ends_with('.') { "" } else { "." };
                    let submodule = self.import(&Value::text(&format!("{module}{separator}{member}")), at);
                    if matches!(submodule.referent, Referent::Module(_)) {
                        submodule
                    } else {
                        self.member(&imported, member)
                    }
                }
                _ => self.member(&imported, member),
            };
            self.bind(alias.split('.').next().unwrap_or(alias), value, true);
        }
    }
}
