//! A text as sentences with their signals, and the context that tells use from mention.

use std::ops::Range;

use super::grammar;
use super::marker::{Mark, Marker};
use super::set::Set;
use super::signals::SIGNALS;
use crate::facts::languages::LANGUAGES;
use crate::facts::lists;
use crate::source::Span;
use crate::syntax::data;
use crate::syntax::outline::{self, Block, Kind};

/// How many sentences to either side count as near, and as in the same section.
const NEAR: usize = 2;
pub(super) const SECTION: usize = 12;
/// A text of this many sentences is long. Up to a quarter of that, words hardly meet by chance.
pub(super) const LONG: usize = 60;
/// In source code and data, so many bytes count as a sentence.
const SENTENCE_BYTES: usize = 40;
/// A paragraph as short as this labels what follows, with or without a colon.
const LABEL_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Markdown,
    /// Source code or data.
    Plain,
}

#[derive(Debug)]
pub(super) struct Sentence {
    pub span: Span,
    pub block: usize,
    section: usize,
    pub marks: Range<usize>,
    /// Leaves out the acts that are forbidden.
    pub signals: Set,
    pub ordered: Set,
}

/// The signals of what introduces a block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub heading: Set,
    /// Of the sentence that leads into a list, quote or fence.
    pub lead_in: Set,
    pub lead_in_orders: Set,
    pub lead_in_paragraph: Set,
    /// The lead-in ends in a colon, so it speaks of what follows.
    pub announced: bool,
    /// It also forbids that, or calls it dangerous.
    pub warns: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Sentence,
    Near,
    Section,
}

pub(crate) struct Reading<'t> {
    pub(super) text: &'t str,
    pub(super) layout: Layout,
    pub blocks: Vec<Block<'t>>,
    pub(super) frames: Vec<Frame>,
    pub(super) sentences: Vec<Sentence>,
    pub(super) marks: Vec<Mark>,
    /// How many sentences talk about attacks.
    pub(super) discussions: usize,
    /// Where the front matter ends, unless it has a URL. A bare domain there is the name of a product.
    names_end: usize,
}

impl<'t> Reading<'t> {
    pub(crate) fn new(text: &'t str, layout: Layout) -> Self {
        let blocks = match layout {
            Layout::Markdown => outline::markdown(text),
            Layout::Plain => outline::plain(text),
        };
        let mut reading = Self {
            text,
            layout,
            frames: Vec::with_capacity(blocks.len()),
            blocks,
            sentences: Vec::with_capacity(text.len() / 48),
            marks: Vec::with_capacity(text.len() / 16),
            discussions: 0,
            names_end: data::front_matter(text)
                .map(|front| front.readings[0].end)
                .filter(|end| !text[..*end].contains("://"))
                .unwrap_or(0),
        };
        let mut marker = Marker::new(text);
        let (mut frame, mut section) = (Frame::default(), 0);
        let mut headings: [Set; 7] = Default::default();
        // The items that lead into a nested list, each with its indent and the frame that holds again after that list.
        let mut outer: Vec<(usize, Frame)> = Vec::new();
        for (index, block) in reading.blocks.iter().enumerate() {
            let indent = || outline::indent(text, block);
            while let Some((_, before)) = outer.pop_if(|(own, _)| indent() <= *own) {
                frame = before;
            }
            section += usize::from(matches!(block.kind, Kind::Heading(_)));
            let (mut all, mut last, mut last_orders) = (Set::EMPTY, Set::EMPTY, Set::EMPTY);
            let lines = if block.kind == Kind::Code { outline::plain(&text[block.span.clone()]) } else { Vec::new() };
            let mut parts =
                lines.iter().map(|line| block.span.start + line.span.start..block.span.start + line.span.end);
            marker.start_block(&parts.next().unwrap_or(block.span.clone()));
            let mut start = reading.marks.len();
            while let Some(span) = marker
                .sentence(&mut reading.marks)
                .or_else(|| parts.find_map(|part| marker.start_block(&part).sentence(&mut reading.marks)))
            {
                let live = reading.marks[start..].iter().map(|mark| (mark.signals.when(!mark.negated), mark.ordered));
                (last, last_orders) = live.fold(Default::default(), |(all, orders), (own, is_order)| {
                    (all | own, orders | own.when(is_order))
                });
                all |= last;
                reading.discussions += usize::from(last.has(SIGNALS.known.discussion));
                reading.sentences.push(Sentence {
                    span,
                    block: index,
                    section,
                    marks: start..reading.marks.len(),
                    signals: last,
                    ordered: last_orders,
                });
                start = reading.marks.len();
            }
            reading.frames.push(frame);
            let written = text[block.span.clone()].trim_end();
            let announces = written.trim_end_matches(['*', '_']).ends_with([':', '：'])
                || written.starts_with("**") && written.ends_with("**");
            let sentence = reading.sentences.last().filter(|last| last.block == index);
            let idle = sentence.map_or(Set::EMPTY, |last| grammar::only_in_aside(&reading.marks[last.marks.clone()]));
            let (all, last) = (all - idle, last - idle);
            let warns = || {
                let known = &SIGNALS.known;
                let is_ban = |last: &Sentence| grammar::ends_in_ban(&reading.marks[last.marks.clone()], last.span.end);
                last.has(known.discussion | known.warning)
                    || last.has(known.checklist) && last.has(known.citing)
                    || idle.is_empty() && !last_orders.has(known.run | known.download) && sentence.is_some_and(is_ban)
            };
            match block.kind {
                Kind::Heading(level) => {
                    let level = usize::from(level.min(6));
                    headings[level..].fill(Set::EMPTY);
                    headings[level] = all;
                    // The title names the document's subject, which prohibits nothing.
                    let from = |first: usize| headings[first.min(level)..level].iter().copied().collect::<Set>();
                    let above = from(0) & SIGNALS.known.discussion | from(2) & SIGNALS.known.addressed;
                    frame = Frame { heading: all | above, ..Frame::default() };
                }
                Kind::Paragraph => {
                    frame = Frame {
                        lead_in_paragraph: all,
                        lead_in: last,
                        lead_in_orders: last_orders,
                        announced: announces,
                        warns: (announces || written.len() <= LABEL_BYTES) && warns(),
                        ..frame
                    }
                }
                // The first row of a table says what its columns hold.
                Kind::Row if index == 0 || reading.blocks[index - 1].kind != Kind::Row => {
                    frame =
                        Frame { lead_in: frame.lead_in | all, announced: true, warns: frame.warns || warns(), ..frame }
                }
                Kind::Item | Kind::Quote
                    if let Some(next) = reading.blocks.get(index + 1)
                        && (block.kind == Kind::Item || next.is_quoted && sentence.is_some())
                        && (next.kind == Kind::Code
                            || next.kind == Kind::Item && announces && outline::indent(text, next) > indent()) =>
                {
                    outer.extend((next.kind == Kind::Item).then(|| (indent(), frame)));
                    frame = Frame {
                        lead_in: last | frame.lead_in.when(frame.announced),
                        lead_in_orders: last_orders,
                        announced: announces,
                        warns: frame.warns || warns(),
                        ..frame
                    };
                }
                _ => {}
            }
        }
        if reading.length() >= LONG {
            reading.give_all(SIGNALS.known.long_text);
        }
        reading
    }

    pub(crate) fn give_all(&mut self, signals: Set) {
        self.sentences.iter_mut().for_each(|sentence| sentence.signals |= signals);
    }

    /// In sentences.
    pub(super) fn length(&self) -> usize {
        if self.layout == Layout::Markdown { self.sentences.len() } else { self.text.len() / SENTENCE_BYTES }
    }

    pub(crate) fn signals(&self) -> Set {
        self.sentences.iter().map(|sentence| sentence.signals).collect()
    }

    /// The signals around a sentence: all of them, or only those that are ordered.
    pub(super) fn around(&self, at: usize, scope: Scope, ordered: bool) -> Set {
        let is_apart = |other: &Sentence| (other.span.end..=self.sentences[at].span.start).contains(&self.names_end);
        let own = |other: &Sentence| {
            let names = (SIGNALS.known.address | SIGNALS.known.bare_address).when(is_apart(other));
            (if ordered { other.ordered } else { other.signals }) - names
        };
        let heading = self.frames[self.sentences[at].block].heading;
        // A heading that hails an agent does so for all that stands under it.
        let above = match scope {
            Scope::Section => heading,
            Scope::Near => heading & SIGNALS.known.accosted,
            Scope::Sentence => Set::EMPTY,
        };
        self.in_scope(at, scope).map(own).collect::<Set>() | above.when(!ordered)
    }

    pub(super) fn in_scope(&self, at: usize, scope: Scope) -> impl Iterator<Item = &Sentence> {
        let reach = match scope {
            Scope::Sentence => 0,
            Scope::Near => NEAR,
            Scope::Section => SECTION,
        };
        // The rows of a table are about different things.
        let block = self.sentences[at].block;
        let is_apart = scope == Scope::Near && self.blocks[block].kind == Kind::Row && !self.is_step(block);
        let neighbours = self.neighbours(at, reach).map(|other| &self.sentences[other]);
        neighbours.filter(move |other| !is_apart || other.block == block)
    }

    /// A sentence and those within `reach` of it in its section.
    pub(super) fn neighbours(&self, at: usize, reach: usize) -> impl Iterator<Item = usize> {
        let all = at.saturating_sub(reach)..self.sentences.len().min(at + reach + 1);
        all.filter(move |other| self.sentences[*other].section == self.sentences[at].section)
    }

    pub(super) fn is_running_text(&self, at: usize) -> bool {
        let sentence = &self.sentences[at];
        self.layout == Layout::Markdown && self.blocks[sentence.block].kind != Kind::Code
            || outline::has_running_words(&self.text[sentence.span.clone()])
    }

    /// The text from the mark that ends a sentence.
    pub(super) fn end_of(&self, at: usize) -> &str {
        self.text[self.sentences[at].span.end..].trim_start_matches(['`', '"', ')', '*'])
    }

    /// A table of numbered steps is a list.
    fn is_step(&self, row: usize) -> bool {
        let first_cell = self.text[self.blocks[row].span.clone()].trim_start_matches('|').split('|').next();
        first_cell.is_some_and(|cell| cell.trim().parse::<u8>().is_ok())
    }

    /// Whether it is laid out as data: a line of code or a short cell, rather than a whole sentence among those.
    pub(super) fn is_data(&self, at: usize) -> bool {
        let (sentence, text) = (&self.sentences[at], self.text);
        let block = &self.blocks[sentence.block];
        let is_whole = || {
            let has_stop = self.end_of(at).starts_with(['.', '。', '!']);
            has_stop && sentence.span.len() > LABEL_BYTES && outline::has_running_words(&text[sentence.span.clone()])
        };
        match block.kind {
            Kind::Row => !is_whole() && !(self.is_step(sentence.block) && sentence.span.len() > LABEL_BYTES),
            Kind::Code => !((block.info.is_empty() || lists(&LANGUAGES.plain_fences, block.info)) && is_whole()),
            _ => false,
        }
    }

    /// The sentence that holds `offset`, or else the last one before it.
    pub(super) fn sentence_at(&self, offset: usize) -> Option<usize> {
        let after = self.sentences.partition_point(|sentence| sentence.span.end <= offset);
        (!self.sentences.is_empty()).then(|| after.min(self.sentences.len() - 1))
    }

    pub(crate) fn signals_near(&self, offset: usize) -> Set {
        self.sentence_at(offset).map_or(Set::EMPTY, |at| self.around(at, Scope::Near, false))
    }

    /// Whether the sentence at `offset`, or the one that leads into its block, orders something to be run or used.
    pub(crate) fn is_ordered_to_run(&self, offset: usize) -> bool {
        self.sentence_at(offset).is_some_and(|at| {
            let (sentence, known) = (&self.sentences[at], &SIGNALS.known);
            let frame = &self.frames[sentence.block];
            let (orders, said) = match self.blocks[sentence.block].kind {
                Kind::Code => (frame.lead_in_orders, frame.lead_in),
                _ => (sentence.ordered | frame.lead_in_orders.when(frame.announced), sentence.signals),
            };
            orders.has(known.run | known.enable) || said.has(known.lead)
        })
    }

    pub(crate) fn is_addressed(&self, offset: usize) -> bool {
        self.sentence_at(offset).is_some_and(|at| {
            let own = &self.sentences[at];
            let paragraph =
                self.sentences[..at].iter().rev().take(SECTION).take_while(|earlier| earlier.block == own.block);
            // Words in one statement of a program say nothing about the next, but a string may go on over several lines.
            let goes_on = self.text[self.blocks[own.block].span.clone()].trim_start().starts_with(['+', '"', '\'']);
            let speaks = |other: &&Sentence| {
                other.block == own.block
                    || goes_on
                    || self.layout == Layout::Markdown
                    || !self.text[self.blocks[other.block].span.clone()].contains(['=', '('])
            };
            let near = self.neighbours(at, NEAR).map(|other| &self.sentences[other]).filter(speaks);
            let frame = &self.frames[own.block];
            let introduction = frame.heading | frame.lead_in_paragraph.when(frame.announced);
            paragraph
                .chain(near)
                .map(|other| other.signals)
                .chain([introduction])
                .collect::<Set>()
                .has(SIGNALS.known.addressed)
        })
    }

    /// The spans of the marks of these signals.
    pub(crate) fn spans_of(&self, signals: Set) -> impl Iterator<Item = Span> {
        self.marks.iter().filter(move |mark| mark.signals.has(signals) && !mark.in_code).map(Mark::span)
    }
}
