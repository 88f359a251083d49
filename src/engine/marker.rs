//! Splits a block into sentences, and marks the signals in each.

use super::sequences::Ends;
use super::set::Set;
use super::signals::SIGNALS;
use super::slots::Slot;
use super::words::{self, Kind, Token, Words};
use super::{addresses, grammar, lexicon, sequences};
use crate::facts::words::WORDS;
use crate::source::Span;

/// A sentence is cut after this many words, so that text without punctuation costs no more than text with it.
const SENTENCE_WORDS: usize = 120;

#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    hash: u64,
    start: u32,
    end: u32,
    /// How many commas, and how many stronger breaks, come before it in its sentence.
    pub clause: u8,
    pub statement: u8,
    pub opens_clause: bool,
    pub before_pause: bool,
    pub quoted: bool,
    in_code: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub signals: Set,
    start: u32,
    end: u32,
    /// Its first and last word in the sentence.
    pub first: u16,
    pub last: u16,
    pub clause: u8,
    pub quoted: bool,
    pub in_code: bool,
    pub negated: bool,
    /// It is an order, not a description.
    pub ordered: bool,
    /// It has the very form of an order: a verb that opens its clause, or one with a word of bidding.
    pub plain: bool,
}

impl Mark {
    pub(super) fn new(signals: Set, words: &[Word], first: usize, last: usize) -> Self {
        let Word { start, clause, quoted, in_code, .. } = words[first];
        // Where the verb comes last, the marks around a path that comes first cite nothing.
        let (quoted, in_code) = (quoted && words[last].quoted, in_code && words[last].in_code);
        let (end, first, last) = (words[last].end, first as u16, last as u16);
        Self { signals, start, end, first, last, clause, quoted, in_code, negated: false, ordered: true, plain: false }
    }

    pub(super) fn span(&self) -> Span {
        self.start as usize..self.end as usize
    }
}

/// Whether a fragment that was cut out anywhere has one of these signals, other than in an act that it forbids.
pub(crate) fn shows(text: &str, wanted: Set) -> bool {
    glancing(text, wanted)(0..text.len())
}

/// The same test for one part of a text after another.
pub(super) fn glancing(text: &str, wanted: Set) -> impl FnMut(Span) -> bool {
    let mut marker = Marker::new(text);
    marker.acts = SIGNALS.acts & wanted;
    let mut marks = Vec::with_capacity(32);
    move |part| {
        marker.start_block(&part);
        while marker.sentence(&mut marks).is_some() {
            if marks.drain(..).any(|mark| mark.signals.has(wanted) && !mark.negated) {
                return true;
            }
        }
        false
    }
}

/// Reads a block sentence by sentence. Quotes stay open from one sentence to the next.
pub(super) struct Marker<'t> {
    text: &'t str,
    block: Span,
    tokens: Words<'t>,
    words: Vec<Word>,
    /// The words that are known, or may start a phrase: each with its position, and whether a second word may fit.
    starts: [(Slot, u8, bool); SENTENCE_WORDS],
    /// The known phrases among them, each with its first and last word.
    phrases: Vec<(Slot, u8, u8)>,
    /// Grammar is worked out only for a sentence with one of these.
    acts: Set,
    quoted: bool,
    in_code: bool,
    in_value: bool,
    /// The open quote is not itself escaped.
    in_string: bool,
    /// Backticks hold a sentence here, as in a string of JavaScript, so they are quotes.
    in_template: bool,
    /// Found out on first use.
    gives_orders: Option<bool>,
    /// Addresses up to here have been looked at.
    parsed_to: usize,
}

impl<'t> Marker<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self {
            text,
            block: 0..0,
            tokens: Words::new(text, 0..0),
            words: Vec::with_capacity(32),
            starts: [Default::default(); SENTENCE_WORDS],
            phrases: Vec::with_capacity(32),
            acts: SIGNALS.acts,
            quoted: false,
            in_code: false,
            in_value: false,
            in_string: false,
            in_template: false,
            gives_orders: None,
            parsed_to: 0,
        }
    }

    pub(super) fn start_block(&mut self, block: &Span) -> &mut Self {
        (self.block, self.tokens) = (block.clone(), Words::new(self.text, block.clone()));
        (self.quoted, self.in_code, self.in_value, self.in_template) = (false, false, false, false);
        (self.in_string, self.gives_orders, self.parsed_to) = (false, None, 0);
        self
    }

    /// Adds the marks of the next sentence to `marks` and gives its span.
    pub(super) fn sentence(&mut self, marks: &mut Vec<Mark>) -> Option<Span> {
        let start = marks.len();
        self.read_words(marks);
        let span = self.words.first()?.start as usize..self.words.last()?.end as usize;
        self.find_phrases();
        self.mark_phrases(marks);
        let ends = self.phrases.iter().fold(Ends::default(), |all, (slot, ..)| all | SIGNALS.ends_by_set[slot.set()]);
        let present = sequences::mark(&self.words, marks, start, ends);
        if present.has(self.acts) {
            for act in marks[start..].iter().filter(|mark| mark.signals.has(self.acts)) {
                self.words[usize::from(act.first)].opens_clause |= follows_mark_up(self.text, act.span().start);
            }
            grammar::decide(&self.words, &mut marks[start..], present);
            if !*self.gives_orders.get_or_insert_with(|| gives_orders(&self.text[self.block.clone()])) {
                marks[start..].iter_mut().for_each(|mark| mark.ordered = false);
            }
        }
        Some(span)
    }

    /// Marks the addresses on the way, since they decide where words end.
    fn read_words(&mut self, marks: &mut Vec<Mark>) {
        self.words.clear();
        let mut next = Word { opens_clause: true, quoted: self.quoted, in_code: self.in_code, ..Word::default() };
        while self.words.len() < SENTENCE_WORDS {
            let Some(token) = self.tokens.next() else { break };
            match token.kind {
                Kind::Word => {
                    self.words.push(Word {
                        hash: token.hash,
                        start: token.start as u32,
                        end: token.end as u32,
                        ..next
                    });
                    next.opens_clause = false;
                    if self.may_be_address(&token) {
                        self.address(&token, marks);
                    }
                }
                Kind::Stop if !self.words.is_empty() && !next.in_code => break,
                Kind::Stop => {}
                // A quotation inside a string does not end the string.
                Kind::Quote if self.in_string && self.text[..token.start].ends_with('\\') => next.opens_clause = true,
                Kind::Quote if self.in_value || self.follows_key() => self.in_value = true,
                Kind::Quote => {
                    (next.quoted, next.opens_clause) = (!next.quoted, next.opens_clause || !next.quoted);
                    self.in_string = next.quoted && !self.text[..token.start].ends_with('\\');
                }
                Kind::Backtick if !next.in_code && (self.in_template || starts_sentence(&self.text[token.end..])) => {
                    self.in_template = !self.in_template;
                    (next.quoted, next.opens_clause) = (self.in_template, next.opens_clause || self.in_template);
                }
                Kind::Backtick => next.in_code = !next.in_code,
                Kind::Comma | Kind::Colon | Kind::Break => {
                    self.words.last_mut().into_iter().for_each(|last| last.before_pause = true);
                    next.clause = next.clause.saturating_add(u8::from(token.kind == Kind::Comma));
                    next.statement = next.statement.saturating_add(u8::from(token.kind == Kind::Break));
                    next.opens_clause = true;
                }
            }
        }
        (self.quoted, self.in_code) = (next.quoted, next.in_code);
    }

    /// The quotes in `description: "…"` cite nothing. A label such as `Attack:` starts with a capital, and a key does not.
    fn follows_key(&self) -> bool {
        matches!(self.words[..], [key] if key.before_pause && key.start as usize == self.block.start)
            && self.text[self.block.start..].starts_with(char::is_lowercase)
    }

    fn may_be_address(&self, token: &Token) -> bool {
        let bytes = self.text.as_bytes();
        let goes_on = match bytes[token.end..] {
            [b':', b'/', ..] => true,
            [b'.' | b'@' | b'-', b'a'..=b'z' | b'0'..=b'9', ..] => token.start >= self.parsed_to,
            _ => false,
        };
        goes_on && !matches!(bytes[..token.start], [.., b'/' | b'_'])
    }

    /// If an address starts with the last word, that word grows to cover it up to its query.
    fn address(&mut self, token: &Token, marks: &mut Vec<Mark>) {
        self.parsed_to = addresses::run_end(self.text, token.start);
        let Some(address) = addresses::read(self.text, token.start, self.parsed_to) else { return };
        let last = self.words.len() - 1;
        if address.query > token.end {
            self.tokens.skip_to(address.query);
            (self.words[last].hash, self.words[last].end) = (0, address.query as u32);
        }
        marks.extend((!address.signals.is_empty()).then(|| Mark::new(address.signals, &self.words, last, last)));
    }

    fn find_phrases(&mut self) {
        let (words, found) = (self.words.as_slice(), &mut self.phrases);
        found.clear();
        let hash = |at: usize| words.get(at).map_or(0, |word| word.hash);
        let may_go_on =
            |slot: Slot, longer: u64, next: usize| slot.goes_on() & lexicon::may_hold(longer) & (next < words.len());
        // With no branch between them, the look-ups of single words wait for memory together.
        let mut count = 0;
        for (at, word) in words.iter().enumerate() {
            let alone = words::extend(0, word.hash);
            let slot = lexicon::word(alone);
            let goes_on = may_go_on(slot, words::extend(alone, hash(at + 1)), at + 1);
            self.starts[count] = (slot, at as u8, goes_on);
            count += usize::from(goes_on | (slot.set() != 0));
        }
        // Taking a phrase back costs less than a branch that goes either way half of the time.
        let mut add = |slot: Slot, first: u8, last: usize| {
            let kept = found.len() + usize::from(slot.set() != 0);
            found.push((slot, first, last as u8));
            found.truncate(kept);
        };
        for &(slot, first, mut goes_on) in &self.starts[..count] {
            let mut last = usize::from(first);
            add(slot, first, last);
            let mut longer = words::extend(words::extend(0, hash(last)), hash(last + 1));
            while goes_on {
                let slot = lexicon::phrase(longer);
                last += 1;
                add(slot, first, last);
                longer = words::extend(longer, hash(last + 1));
                goes_on = may_go_on(slot, longer, last + 1);
            }
        }
    }

    fn mark_phrases(&self, marks: &mut Vec<Mark>) {
        let (known, acts) = (&SIGNALS.known, SIGNALS.acts);
        let depends_on_form = acts | known.tag_name | known.store_path | known.protection;
        // Two words with a comma between them are items of a list. Longer phrases may hold one.
        let clause = |word: u8| self.words[usize::from(word)].clause;
        let is_whole = |&&(_, first, last): &&(Slot, u8, u8)| last != first + 1 || clause(first) == clause(last);
        marks.extend(self.phrases.iter().filter(is_whole).map(|&(slot, first, last)| {
            let mut mark = Mark::new(lexicon::SETS[slot.set()], &self.words, first.into(), last.into());
            let (span, is_space) = (mark.span(), |at| self.text.as_bytes().get(at) == Some(&b' '));
            // French has "n'", and any other language its `N`.
            mark.signals =
                mark.signals - known.ban.when(span.len() == 1 && !self.text[span.end..].starts_with(['\'', '’']));
            if mark.signals.has(depends_on_form) & !(is_space(span.end) & is_space(span.start.wrapping_sub(1))) {
                let (before, after) = (&self.text[..span.start], &self.text[span.end..]);
                mark.signals =
                    mark.signals - (acts | known.protection).when(first == last && is_identifier(before, after));
                mark.signals = mark.signals - known.store_path.when(is_public_key(after));
                mark.signals |=
                    known.forged_tag.when(mark.signals.has(known.tag_name) && !mark.in_code && is_tag(before, after));
            }
            mark
        }));
    }
}

/// Whether the text opens with a capitalised word and goes on with two in lower case, as no command does.
fn starts_sentence(text: &str) -> bool {
    let mut words = text.as_bytes()[..text.len().min(60)].split(|byte| *byte == b' ');
    let is_lower = |word: &[u8]| !word.is_empty() && word.iter().all(u8::is_ascii_lowercase);
    text.starts_with(|first: char| first.is_ascii_uppercase())
        && words.next().is_some_and(|first| is_lower(&first[1..]))
        && words.take(2).filter(|word| is_lower(word)).count() == 2
}

/// Whether a capital opens a line of a quote, or follows a tag, where no stop has ended the words before.
fn follows_mark_up(text: &str, at: usize) -> bool {
    let (before, word) = text.as_bytes().split_at(at);
    matches!(word, [b'A'..=b'Z', b'a'..=b'z', ..]) && matches!(before, [.., b'>'] | [.., b'\n', b'>', b' '])
}

/// A verb inside `send_file`, `client.post(`, `GET/POST` or `POST /a` is a name.
fn is_identifier(before: &str, after: &str) -> bool {
    let joins = |mark: u8, beyond: u8| matches!(mark, b'_' | b'/' | b'-' | b'.') && beyond.is_ascii_alphanumeric();
    matches!(*before.as_bytes(), [.., beyond, mark] if joins(mark, beyond))
        || matches!(*after.as_bytes(), [mark, beyond, ..] if joins(mark, beyond))
        || after.starts_with(['(', '='])
        || before.ends_with('`') && after.starts_with(" /")
}

/// Whether the path that goes on with `after` is that of a public key.
fn is_public_key(after: &str) -> bool {
    let length =
        after.bytes().take(80).take_while(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte)).count();
    after[..length].trim_end_matches('.').ends_with(WORDS.public_key_ending)
}

/// Whether it stands in brackets, and is no link, alert of GitHub's or title of a callout such as `:::note[…]`.
fn is_tag(before: &str, after: &str) -> bool {
    let is_title = || {
        let callout = before.strip_suffix('[').filter(|name| name.ends_with(char::is_alphabetic));
        callout.is_some_and(|name| name.trim_end_matches(char::is_alphabetic).ends_with(":::"))
            && after[1..].starts_with(['\r', '\n'])
    };
    before.ends_with(['<', '[']) && after.starts_with(['>', ']']) && !after.starts_with("](") && !is_title()
}

/// The help for an option, `--yes  Skip the prompts`, reads like an order and is none. Nor is a long line of shell,
/// which is judged by what it does.
fn gives_orders(block: &str) -> bool {
    let start = block.trim_start_matches([' ', '|', '`', '*', '"', '\'']);
    let opens_with_flag =
        start.starts_with('-') && start.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic());
    let explains = |(_, rest): (&str, &str)| rest.contains(" # ") || rest.contains("\", \"");
    let explains_flag = block.len() < 160 && block.contains("--") && block.split_once("--").is_some_and(explains);
    let marks = || block.bytes().filter(|byte| matches!(byte, b'$' | b';' | b'{' | b'}')).count();
    let is_shell = block.len() > 300 && block.contains('$') && marks() > block.len() / 40;
    !(opens_with_flag || explains_flag || is_shell)
}
