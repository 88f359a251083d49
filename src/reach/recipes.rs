//! Make targets and just recipes.

use super::Walk;
use super::arguments::Arguments;
use super::tasks::Definition;
use super::value::replaced;
use crate::facts::commands::Command;
use crate::source::Origin;
use crate::syntax::recipes::Recipes;
use crate::tree::Node;

impl Walk<'_> {
    pub(super) fn recipes(&mut self, command: &Command, arguments: &Arguments, goals: &[&str], at: &Origin) {
        let named = arguments.values_of(&command.file).flat_map(|file| self.find_files(&file.text));
        let mut files: Vec<&Node> = named.chain(self.nearest(&command.defined_in)).take(1).collect();
        let goals = goals.iter().filter(|goal| !goal.contains('=')).flat_map(|goal| goal.split("::"));
        let mut wanted: Vec<String> = goals.take(self.steps.get()).map(str::to_owned).collect();
        let is_asked_for = |name: &String| wanted.iter().take(100).any(|goal| goal == name);
        let mut parsed = Vec::new();
        while let Some(node) = files.get(parsed.len()).copied().filter(|_| parsed.len() < 32 && self.steps.get() > 0) {
            let Some((source, recipes)) = self.parsed.recipes(self.tree, node) else {
                return self.give_up(&format!("uses {}, which is too large or could not be read", node.path), at);
            };
            self.spend(source.text.len() / 16);
            let modules = recipes.modules.iter().take(100).filter(|(name, _)| is_asked_for(name));
            let modules = modules.flat_map(|(name, file)| {
                let usual = command.module_files.iter().map(move |pattern| pattern.replace("{}", name));
                file.clone().into_iter().chain(usual)
            });
            let included = recipes.includes.iter().take(100).cloned().chain(modules);
            for included in included.flat_map(|file| self.find_files(&file)) {
                if files.iter().all(|known| known.path != included.path) {
                    files.push(included);
                }
            }
            parsed.push((node, source, recipes));
        }
        let all: Vec<&Recipes> = parsed.iter().map(|(_, _, recipes)| &**recipes).collect();
        // A number is the value of a flag, as in `make -j 4`.
        if wanted.iter().all(|goal| goal.parse::<u32>().is_ok()) {
            let with_default = all.iter().find(|recipes| recipes.default_goals().next().is_some());
            wanted.extend(with_default.into_iter().flat_map(|recipes| recipes.default_goals()).cloned());
        }
        for (node, source, recipes) in &parsed {
            for (name, span) in recipes.settings.iter().filter(|(name, _)| command.always.contains(&name.as_str())) {
                // A program and its arguments may stand in a list.
                let program = source.text[span.clone()].split(['"', '\'']).next().unwrap_or_default();
                self.run_definition(
                    node,
                    Definition::new(name, program, source.origin().part(span.clone()).opaque()),
                    at,
                );
            }
            for span in &recipes.on_load {
                let text = &source.text[span.clone()];
                let expanded = self.expand_recipe(recipes, &all, text);
                self.run_definition(
                    node,
                    Definition::new(text, &expanded, source.origin().part(span.clone()).opaque()),
                    at,
                );
            }
        }
        // A goal is on the stack twice: first to bring what it needs, then to run.
        let mut pending: Vec<(String, bool)> = wanted.into_iter().rev().map(|goal| (goal, false)).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some((goal, is_ready)) = pending.pop().filter(|_| self.steps.get() > 0) {
            if !is_ready && !seen.insert(goal.clone()) {
                continue;
            }
            pending.extend((!is_ready).then(|| (goal.clone(), true)));
            for (node, source, recipes) in &parsed {
                self.spend(recipes.targets.len());
                for target in recipes.targets.iter().filter(|target| target.names.contains(&goal)) {
                    let body = source.text[target.body.clone()].trim_start();
                    if is_ready {
                        let origin = source.origin().part(target.body.end - body.len()..target.body.end).opaque();
                        let text = replaced(&self.expand_recipe(recipes, &all, body), "$@", &goal);
                        let text = replaced(&text, "$<", target.needs.first().map_or("", String::as_str));
                        self.run_definition(node, Definition::new(&goal, &text, origin), at);
                    } else {
                        let needs = target.needs.join(" ");
                        let needs = if needs.contains('$') { self.expand_recipe(recipes, &all, &needs) } else { needs };
                        pending.extend(needs.split_whitespace().rev().map(|need| (need.to_owned(), false)));
                    }
                }
            }
        }
    }

    /// A file's own variables come first, then those of `all` the others. Expanding goes over the text many times, so
    /// each byte takes a step.
    fn expand_recipe(&mut self, own: &Recipes, all: &[&Recipes], text: &str) -> String {
        let others = all.iter().copied().filter(|other| !std::ptr::eq(*other, own));
        let expanded = if self.steps.get() == 0 { String::new() } else { own.expand(text, others) };
        self.spend(text.len() + expanded.len());
        expanded
    }
}
