//! Writes that outlast the checkout: whether one is plain configuration, or plants something that will run.

use super::code::LISTED;
use super::effects::shown;
use super::nearby::start_of;
use super::value::Value;
use super::{Effect, Walk};
use crate::facts::hosts::Address;
use crate::facts::words::WORDS;
use crate::facts::{is_hole, languages, places};
use crate::source::Origin;

impl Walk<'_> {
    pub(super) fn persist(&mut self, place: &'static places::Place, written: &str, content: &Value, at: &Origin) {
        self.spend(content.text.len() / 16);
        // What is planted will run some day. If it has an effect of its own, the write is no plain configuration.
        let content = if place.holds_shell { self.content_of(content) } else { content.clone() };
        let (before, captured) = (self.chain.effects.len(), std::mem::replace(&mut self.captured, true));
        // A file that is read, changed and written back starts with what it held.
        let added = match content.text.trim_start().split_once('\n').filter(|_| content.starts_unknown()) {
            Some((_, later)) => {
                Value::text(later.trim_start_matches(|c| is_hole(c) || c == '\n')).tainted_by([&content])
            }
            None => content.clone(),
        };
        if place.holds_shell && !added.starts_unknown() && self.entered.insert((added.text.to_string(), 0)) {
            self.run_text(&added, languages::shell(), &[], at);
        }
        self.captured = captured;
        let is_live = self.chain.effects[before..]
            .iter()
            .any(|effect| !matches!(effect.rule, "missing-script" | "computed-command"));
        self.set_registries(&content, at);
        let tried = self.chain.effects.len();
        for mark in &place.command_marks {
            self.try_marked(&content, mark, at);
        }
        let is_live = is_live || self.chain.effects[tried..].iter().any(|effect| effect.rule == "download-and-run");
        let said = if place.holds_shell { start_of(&content) } else { self.said_around(&content, at) };
        let is_grave = is_live
            || place.made_grave_by.iter().any(|word| said.contains(word))
            || content.download().is_some_and(|from| from.is_suspect())
            || Address::find(&content.text)
                .is_some_and(|to| to.is_suspect() || to.is_plain_http() && !to.is_established())
            || place.maps_names && said.split_whitespace().take(1).any(|to| Address::parse(to).is_suspect());
        let is_fetched = content.download().is_some() && place.grade != Some("agent-settings");
        let grade = place.grade.filter(|_| !is_grave).map(|grade| if is_fetched { "fetched" } else { grade });
        let does = format!("changes {} ({})", place.label, shown(written));
        self.record(Effect { announced_by: &place.announced_by, ..Effect::at(at, "persistence", grade, does) });
    }

    /// A registry that is written into the user's settings is judged as it would be on a command line.
    fn set_registries(&mut self, content: &Value, at: &Origin) {
        for (key, address) in content.text.lines().take(LISTED).filter_map(|line| line.split_once('=')) {
            let address = address.trim().trim_matches(['"', '\'']);
            let known = WORDS.registry_keys.iter().find(|(known, _)| *known == key.trim());
            if let Some((_, command)) = known.filter(|_| address.starts_with("http")) {
                let words: Vec<Value> = command.split(' ').chain([address]).map(Value::text).collect();
                self.invoke(&words, &Value::default(), at);
            }
        }
    }
}
