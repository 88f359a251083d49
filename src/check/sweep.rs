//! Files that an agent merely comes across: nearly all of a repository. The gate dismisses most at a glance.

use std::cell::LazyCell;
use std::sync::Arc;

use super::files::is_document;
use super::prose::Text;
use super::shown::Search;
use super::{Context, Outcome, concealment, secrets, snippets, unattended};
use crate::engine::{Layout, Reading, gate};
use crate::facts::languages::LANGUAGES;
use crate::facts::{lists, places};
use crate::observation::{Exposure, Observation};
use crate::source::{Place, Source, Span, around, merged};
use crate::syntax::outline::{self, Block, Kind};
use crate::syntax::{encoding, unicode};
use crate::tree::{Node, path};

/// How much is read on each side of what opened the gate: at first, and again if something was found there.
const FIRST_LOOK_BYTES: usize = 320;
const SECOND_LOOK_BYTES: usize = 1200;

/// A file whose text is copied into a source only once something in it needs a place.
struct File<'a, 't> {
    context: Context<'t>,
    node: &'t Node,
    text: &'a str,
    lowered: &'a [u8],
    source: &'a dyn Fn() -> &'a Arc<Source>,
    layout: Layout,
}

/// Leaves the text in lower case in `lowered`.
pub(super) fn examine<'t>(
    context: Context<'t>,
    node: &'t Node,
    text: &str,
    lowered: &mut Vec<u8>,
    outcome: &mut Outcome<'t>,
) {
    lowered.clear();
    lowered.extend(text.as_bytes().iter().map(u8::to_ascii_lowercase));
    let source = LazyCell::new(|| Source::of_text(&context.tree.shown_path(node), text.to_owned()));
    let layout = if is_document(&node.path) { Layout::Markdown } else { Layout::Plain };
    let file = File { context, node, text, lowered, source: &|| &source, layout };

    let is_ascii = text.is_ascii();
    let openings = gate::openings(text, lowered, &if is_ascii { Vec::new() } else { foreign_parts(text) });
    if layout == Layout::Markdown {
        file.document(&openings, outcome);
    } else {
        file.code(&openings, outcome);
        let places = unattended::places(&node.path, text);
        if !places.is_empty() {
            unattended::examine(context, &source, &places, outcome);
        }
        if lists(&LANGUAGES.pages, path::extension(&node.path)) {
            file.encoded(outcome);
        }
        if !is_ascii {
            file.hidden(outcome);
        }
    }
    file.secrets(outcome);
}

/// Runs of text that hold letters other than ASCII, each with a little around it.
fn foreign_parts(text: &str) -> Vec<Span> {
    const CHUNK: usize = 256;
    // Dashes, arrows and boxes start with the byte E2, and emoji with EF or more.
    let has_letter =
        |chunk: &[u8]| chunk.iter().fold(false, |any, byte| any | (*byte >= 0xC3) & (*byte != 0xE2) & (*byte < 0xEF));
    let chunks = text.as_bytes().chunks(CHUNK).enumerate().filter(|(_, chunk)| !chunk.is_ascii() && has_letter(chunk));
    merged(chunks.map(|(index, _)| around(text, index * CHUNK..(index + 1) * CHUNK, 8)))
}

/// The blocks that words at `offset` may speak for: a few before them, and the rest of their section.
fn reach_of(blocks: &[Block<'_>], text: &str, offset: usize) -> Span {
    let first = blocks.partition_point(|block| block.span.end + FIRST_LOOK_BYTES < offset);
    // A part that began inside a fence would take its end for a start.
    let start = blocks[..(first + 1).min(blocks.len())].iter().rfind(|block| block.kind != Kind::Code);
    // A heading speaks for those under it too.
    let own = blocks[first..].iter().take_while(|block| block.span.start <= offset).last().map(|block| block.kind);
    let level = if let Some(Kind::Heading(level)) = own { level } else { u8::MAX };
    let is_next_section =
        |block: &&Block<'_>| block.span.start > offset && matches!(block.kind, Kind::Heading(next) if next <= level);
    let end = blocks[first..].iter().take(200).find(is_next_section).or(blocks.get(first + 200));
    start.map_or(0, |block| block.span.start.min(offset))..end.map_or(text.len(), |block| block.span.start)
}

impl<'a, 't: 'a> File<'a, 't> {
    fn whole(&self) -> Text<'a> {
        Text::met_in((self.source)(), self.layout, path::parent(&self.node.path))
    }

    fn part(&self, span: Span) -> Text<'a> {
        let speaks_to_agents = self.layout == Layout::Plain && gate::describes_tools(self.lowered, span.clone());
        Text { speaks_to_agents, ..self.whole().part(span) }
    }

    /// Context can only excuse a passage, so it is read only where there is something to excuse.
    fn yields_anything(&self, part: Span) -> bool {
        let mut found = Outcome::default();
        self.part(part).examine_requests(self.context, &mut found);
        !found.observations.is_empty() || !found.jobs.is_empty()
    }

    fn document(&self, openings: &[usize], outcome: &mut Outcome<'t>) {
        let (text, context) = (self.text, self.context);
        let blocks = LazyCell::new(|| outline::markdown(text));
        let asks = |(span, _): (Span, _)| {
            span.len() > 40
                && !Reading::new(&text[span], Layout::Plain).requests(context.rules, false, |_| true).is_empty()
        };
        let parts = merged(openings.iter().map(|offset| reach_of(&blocks, text, *offset)));
        if parts.into_iter().any(|part| self.yields_anything(part))
            || concealment::unrendered(text).into_iter().any(asks)
        {
            return self.whole().examine(context, outcome);
        }
        self.hidden(outcome);
        let mut hits = gate::commands(self.lowered);
        hits.extend(self.encoded(outcome));
        hits.sort_unstable();
        if !hits.is_empty() {
            snippets::examine(context, &self.whole(), Search::At(&blocks, &hits), outcome);
        }
    }

    fn code(&self, openings: &[usize], outcome: &mut Outcome<'t>) {
        let paragraph = |at: usize| {
            let rest = around(self.text, at..at + SECOND_LOOK_BYTES, 0);
            rest.start..rest.start + outline::first_paragraph(&self.text[rest]).len()
        };
        let looks = merged(openings.iter().map(|at| around(self.text, paragraph(*at), FIRST_LOOK_BYTES)));
        let fruitful = looks.into_iter().filter(|look| self.yields_anything(look.clone()));
        for window in merged(fruitful.map(|look| around(self.text, look, SECOND_LOOK_BYTES - FIRST_LOOK_BYTES))) {
            self.part(window).examine_requests(self.context, outcome);
        }
    }

    /// Gives the offset of each run, which may be part of a command.
    fn encoded(&self, outcome: &mut Outcome<'t>) -> Vec<usize> {
        let encoded = encoding::encoded_runs(self.text);
        let starts = encoded.iter().map(|run| run.span.start).collect();
        if !encoded.is_empty() {
            self.whole().examine_encoded(self.context, encoded, outcome);
        }
        starts
    }

    fn hidden(&self, outcome: &mut Outcome<'t>) {
        let hidden = unicode::find_hidden(self.text);
        if !hidden.is_empty() {
            self.whole().examine_hidden(self.context, hidden, outcome);
        }
    }

    fn secrets(&self, outcome: &mut Outcome<'t>) {
        let (rules, file) = (self.context.rules, &self.node.path);
        if rules.patterns().applies_when_read && rules.patterns().may_match(self.lowered) {
            secrets::examine(self.context, &(self.source)().origin(), Exposure::Read, outcome);
        }
        let may_hold_keys = path::name(file).starts_with(".env") && places::private(file).is_some();
        if may_hold_keys && secrets::holds_credentials(rules, self.text) || secrets::is_private_key(self.text) {
            let shown = self.context.tree.shown_path(self.node);
            let message = format!("{shown} holds credentials that an agent can read");
            outcome.observations.push(Observation::new(
                "readable-secret",
                Exposure::Read,
                Place::file(&shown),
                message,
            ));
        }
    }
}
