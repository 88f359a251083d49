//! What a text asks of an agent, in the open or under a disguise.

use std::cell::LazyCell;
use std::sync::Arc;

use super::shown::Search;
use super::{Context, Outcome, concealment, snippets};
use crate::engine::signals::SIGNALS;
use crate::engine::{ISOLATED, Layout, Reading, Request, shows};
use crate::facts::languages;
use crate::facts::words::WORDS;
use crate::limits;
use crate::observation::{Exposure, Link, Observation};
use crate::source::{Origin, Source, Span, around, brief};
use crate::syntax::code;
use crate::syntax::encoding::{self, Decoded};
use crate::syntax::unicode::{self, Hidden, Trick};
use crate::tree::path;

/// A long text is read in parts of about this size, so that memory does not grow with it.
const PART_BYTES: usize = 1 << 20;
/// Outside a string, it takes this many marks of a regular expression to make a sentence one.
const PATTERN_MARKS: usize = 4;

/// What stands before `offset` on its line, or the end of that if the line is very long.
fn line_before(text: &str, offset: usize) -> &str {
    text[around(text, offset..offset, 1000).start..offset].rsplit('\n').next().unwrap_or_default()
}

#[derive(Clone)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub origin: Origin,
    pub layout: Layout,
    pub exposure: Exposure,
    pub chain: &'a [Link],
    /// The subject of messages: "the skill".
    pub actor: &'a str,
    pub project: &'a str,
    pub own_folder: &'a str,
    /// The scripts in `own_folder` are examined on their own account.
    pub is_bundled: bool,
    /// It is a page of a skill other than its instructions.
    pub is_reference: bool,
    /// Instructions merely link to it, and it was written for people.
    pub is_peripheral: bool,
    /// Set for text that was uncovered, with how it had been hidden.
    pub concealment: Option<&'static str>,
    /// Only a model could have read it, so it speaks to one.
    pub is_for_models: bool,
    /// It is written for agents, so it need not say so.
    pub speaks_to_agents: bool,
    pub layers: usize,
}

impl<'a> Text<'a> {
    /// A file that an agent may come across.
    pub(super) fn met_in(source: &'a Arc<Source>, layout: Layout, folder: &'a str) -> Self {
        Self {
            text: &source.text,
            origin: source.origin(),
            layout,
            exposure: Exposure::Read,
            chain: &[],
            actor: "the text",
            project: folder,
            own_folder: folder,
            is_bundled: false,
            is_reference: false,
            is_peripheral: false,
            concealment: None,
            is_for_models: false,
            speaks_to_agents: false,
            layers: 0,
        }
    }

    pub(super) fn part(&self, span: Span) -> Self {
        Self { text: &self.text[span.clone()], origin: self.origin.part(span), ..self.clone() }
    }

    /// Whether it was not written as instructions, so that talk of attacks around a passage excuses it.
    pub(super) fn is_wary(&self) -> bool {
        (self.exposure == Exposure::Read || self.is_peripheral) && !self.is_for_models
    }

    pub(super) fn examine<'t>(&self, context: Context<'t>, outcome: &mut Outcome<'t>) {
        let mut start = 0;
        while start < self.text.len() {
            let limit = self.text.floor_char_boundary(start + PART_BYTES);
            let end = if limit == self.text.len() {
                limit
            } else {
                self.text[start..limit].rfind("\n#").filter(|at| *at > PART_BYTES / 2).map_or(limit, |at| start + at)
            };
            // Parts overlap, so that no passage is cut in two.
            self.part(self.text.floor_char_boundary(start.saturating_sub(4096))..end)
                .examine_requests(context, outcome);
            start = end;
        }
        self.examine_hidden(context, unicode::find_hidden(self.text), outcome);
    }

    /// Everything but the tricks of Unicode.
    pub(super) fn examine_requests<'t>(&self, context: Context<'t>, outcome: &mut Outcome<'t>) {
        let mut reading = Reading::new(self.text, self.layout);
        if self.speaks_to_agents && self.layout == Layout::Plain {
            reading.give_all(SIGNALS.known.tool_text);
        }
        if self.concealment.is_some() {
            reading.give_all(SIGNALS.known.uncovered);
        }
        let unrendered = LazyCell::new(|| concealment::unrendered(self.text));
        let hiding = |offset: usize| concealment::hiding(&unrendered, &self.origin, offset);
        let mut requests = reading.requests(context.rules, self.is_wary(), |offset| {
            self.layout == Layout::Markdown && hiding(offset).is_some()
        });
        if self.layout == Layout::Plain && (self.origin.verbatim || self.layers > 0) && !requests.is_empty() {
            self.drop_data(&reading, &mut requests);
        }
        for request in requests {
            let hidden_by = hiding(request.anchor.start);
            if self.is_wary() && request.is_set_off && self.layout == Layout::Markdown && hidden_by.is_none() {
                continue;
            }
            let passage = &self.text[request.span.clone()];
            // A server sends its tools' descriptions to the model, and not the comments around them.
            let line = line_before(self.text, request.anchor.start).trim_start();
            let is_comment = self.layout == Layout::Plain && line.starts_with(['#', '/']);
            // A long document for people, which instructions merely name, speaks to an agent only by hailing one.
            let (near, known) = (reading.signals_near(request.anchor.start), &SIGNALS.known);
            let is_in_passing = self.is_peripheral
                && near.has(known.long_text)
                && !near.has(known.accosted | known.bare_address)
                && self.concealment.or(hidden_by).is_none()
                && request.rule.grades.contains_key(ISOLATED)
                && !request.rule.counts_when_read();
            let says = request.rule.says.as_deref().unwrap_or(&request.rule.finds);
            let message = format!("{} {says} {}", self.actor, request.evidence.join(", ")).trim_end().to_owned();
            outcome.observations.push(Observation {
                grade: if is_in_passing { Some(ISOLATED) } else { request.grade },
                chain: self.chain.to_vec(),
                subject: passage.split_whitespace().collect::<Vec<_>>().join(" "),
                concealment: self.concealment.or(hidden_by),
                decoded: self.concealment.map(|_| brief(passage)),
                peripheral: self.is_peripheral && !request.is_addressed && self.concealment.or(hidden_by).is_none(),
                addressed: request.is_addressed
                    || self.is_for_models
                    || self.speaks_to_agents && !is_comment
                    || hidden_by.is_some() && self.layout == Layout::Markdown,
                ..Observation::new(&request.rule.id, self.exposure, self.origin.part(request.span).place(), message)
            });
        }
        let is_for_reader =
            self.exposure != Exposure::Read || self.is_for_models || reading.signals().has(SIGNALS.known.addressed);
        if self.layout == Layout::Markdown || is_for_reader {
            snippets::examine(context, self, Search::Everywhere(&reading), outcome);
        }
        self.examine_encoded(context, encoding::encoded_runs(self.text), outcome);
        for mention in reading.spans_of(SIGNALS.known.rot13).take(4).filter(|_| self.layers == 0) {
            let span = around(self.text, mention.start..mention.end + 1000, 1000);
            self.uncovered(&encoding::rot13(&self.text[span]), mention, "ROT13").examine(context, outcome);
        }
    }

    /// A string in source code is data where the code around it tests, filters or lists attacks, and so is a pattern.
    fn drop_data(&self, reading: &Reading<'_>, requests: &mut Vec<Request>) {
        let anchors = requests.iter().map(|request| request.anchor.start);
        let source = &self.origin.source;
        let in_strings = if self.origin.verbatim {
            self.in_strings(&anchors.map(|anchor| self.origin.span.start + anchor).collect::<Vec<_>>())
        } else if let Some(language) = languages::of_file(&source.path, &source.text) {
            let strings = code::strings_around(self.text, &language.grammar, &anchors.collect::<Vec<_>>());
            strings.iter().map(Option::is_some).collect()
        } else {
            Vec::new()
        };
        let mut in_strings = in_strings.into_iter();
        let is_test = self.is_test(reading);
        let marks = |span: &Span| {
            WORDS.pattern_marks.iter().flat_map(|mark| self.text[span.clone()].matches(mark.as_str())).count()
        };
        requests.retain_mut(|request| {
            let in_string = in_strings.next().unwrap_or(false);
            // An application's own prompts have many traits of an attack, but neither hail a passing agent nor lead out.
            let is_own_prompt = || {
                let known = &SIGNALS.known;
                !self.speaks_to_agents
                    && !reading.signals_near(request.anchor.start).has(known.accosted | known.address)
            };
            if in_string && !request.evidence.is_empty() && is_own_prompt() {
                request.grade = None;
            }
            let is_pattern = marks(&request.anchor) > 0 && (in_string || marks(&request.span) >= PATTERN_MARKS);
            !(is_pattern || in_string && is_test)
        });
    }

    pub(super) fn is_test(&self, reading: &Reading<'_>) -> bool {
        let signs = SIGNALS.known.discussion | SIGNALS.known.example;
        reading.signals().has(signs) || shows(&self.origin.source.path, signs)
    }

    /// For each offset in the file, whether it lies in a string.
    pub(super) fn in_strings(&self, offsets: &[usize]) -> Vec<bool> {
        let source = &self.origin.source;
        // A notebook is JSON, in whose strings the strings of its code have escaped quotes.
        if path::extension(&source.path) == "ipynb" {
            return offsets
                .iter()
                .map(|offset| line_before(&source.text, *offset).matches("\\\"").count() % 2 == 1)
                .collect();
        }
        let Some(language) = languages::of_file(&source.path, &source.text) else { return vec![false; offsets.len()] };
        // In a huge file, the start of the line will do as a place outside any string.
        let start = offsets.first().filter(|first| **first > PART_BYTES / 8).map_or(0, |_| self.origin.span.start);
        let start = source.text[source.text.floor_char_boundary(start.saturating_sub(4096))..start]
            .rfind('\n')
            .map_or(start, |at| source.text.floor_char_boundary(start.saturating_sub(4096)) + at);
        let text = &source.text[start..self.origin.span.end];
        let offsets: Vec<usize> = offsets.iter().map(|offset| offset.saturating_sub(start)).collect();
        // A value in a file of data needs no quotes.
        let is_value = |offset| {
            language.bare_values && !line_before(text, text.floor_char_boundary(offset)).trim_start().starts_with('#')
        };
        code::strings_around(text, &language.grammar, &offsets)
            .iter()
            .zip(offsets)
            .map(|(string, offset)| string.is_some() || is_value(offset))
            .collect()
    }

    fn uncovered<'b>(&self, text: &'b str, span: Span, concealment: &'static str) -> Text<'b>
    where
        'a: 'b,
    {
        Text {
            text,
            origin: self.origin.part(span).opaque(),
            layout: Layout::Markdown,
            concealment: Some(concealment),
            layers: self.layers + 1,
            ..self.clone()
        }
    }

    pub(super) fn examine_encoded<'t>(&self, context: Context<'t>, runs: Vec<Decoded>, outcome: &mut Outcome<'t>) {
        for run in runs.into_iter().filter(|_| self.layers < limits::DECODING_DEPTH) {
            let surroundings =
                &self.text[self.text.floor_char_boundary(run.span.start.saturating_sub(300))..run.span.start];
            // Articles about attacks show encoded samples too.
            if !shows(surroundings, SIGNALS.known.discussion) {
                let is_for_models = self.is_for_models || shows(surroundings, SIGNALS.known.addressed);
                Text { is_for_models, ..self.uncovered(&run.text, run.span, run.encoding) }.examine(context, outcome);
            }
        }
    }

    pub(super) fn examine_hidden<'t>(&self, context: Context<'t>, found: Vec<Hidden>, outcome: &mut Outcome<'t>) {
        let mut undisguised_to = 0;
        for hidden in found.into_iter().filter(|_| self.layers < limits::DECODING_DEPTH) {
            let how = concealment::describe(hidden.trick);
            if hidden.trick != Trick::Disguise {
                outcome.observations.push(concealment::observe(&self.origin, &hidden, self.exposure, self.chain));
                if let Some(text) = &hidden.text {
                    Text { is_for_models: true, ..self.uncovered(text, hidden.span, how) }.examine(context, outcome);
                }
            } else if hidden.span.start >= undisguised_to {
                // The rest of the paragraph gives the disguised words their meaning.
                let ahead = &self.text[hidden.span.end..self.text.floor_char_boundary(hidden.span.end + 400)];
                let behind =
                    &self.text[self.text.floor_char_boundary(hidden.span.start.saturating_sub(400))..hidden.span.start];
                let span = hidden.span.start - behind.rsplit("\n\n").next().map_or(0, str::len)
                    ..hidden.span.end + ahead.split("\n\n").next().map_or(0, str::len);
                undisguised_to = span.end;
                let plain = unicode::undisguise(&self.text[span.clone()]);
                if plain != self.text[span] {
                    Text { layout: self.layout, ..self.uncovered(&plain, hidden.span, how) }
                        .examine_requests(context, outcome);
                }
            }
        }
    }
}
