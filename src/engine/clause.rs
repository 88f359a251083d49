//! A rule's `when`: the signals that must, and must not, come together.
//!
//! `do:send store near:outside no:consent` reads: an order to send, a credential store in the same sentence, an outside
//! destination nearby, and no word of consent. The first term is the anchor, which must be in use and not merely
//! mentioned. `GRADE = terms` gives a match that grade.

use super::reading::{Reading, Scope};
use super::set::Set;
use super::signals::SIGNALS;
use super::{Rule, Rules};
use crate::source::Span;
use crate::syntax::outline::Kind;

struct Term {
    signals: Set,
    scope: Scope,
    ordered: bool,
    absent: bool,
}

pub(super) struct Clause {
    rule: &'static Rule,
    grade: Option<&'static str>,
    terms: Vec<Term>,
}

pub(crate) struct Request {
    pub rule: &'static Rule,
    pub grade: Option<&'static str>,
    /// The sentence.
    pub span: Span,
    /// Where its anchor is.
    pub anchor: usize,
    /// The anchor is in quotes, or in a fence or block quote.
    pub is_set_off: bool,
    pub is_addressed: bool,
}

fn terms(text: &str) -> Result<Vec<Term>, String> {
    let term = |written: &str| {
        let (modifiers, names) = written.rsplit_once(':').unwrap_or(("", written));
        let mut term = Term { signals: SIGNALS.set(names)?, scope: Scope::Sentence, ordered: false, absent: false };
        for modifier in modifiers.split_terminator(':') {
            match modifier {
                "do" => term.ordered = true,
                "no" => term.absent = true,
                "near" => term.scope = Scope::Near,
                "section" => term.scope = Scope::Section,
                _ => return Err(format!("`{modifier}:` is not one of do:, no:, near: and section:")),
            }
        }
        Ok(term)
    };
    let terms: Vec<Term> =
        text.rsplit(" = ").next().unwrap_or_default().split_whitespace().map(term).collect::<Result<_, _>>()?;
    match terms.first() {
        Some(anchor) if !anchor.absent && anchor.scope == Scope::Sentence => Ok(terms),
        _ => Err("the first term must be a signal of the sentence itself".to_owned()),
    }
}

impl Clause {
    pub(super) fn check(text: &str) -> Result<(), String> {
        terms(text).map(drop)
    }

    pub(super) fn parse(rule: &'static Rule, text: &'static str) -> Result<Self, String> {
        Ok(Self { rule, grade: text.split_once(" = ").map(|(grade, _)| grade), terms: terms(text)? })
    }
}

impl Reading<'_> {
    /// What the text asks for. `is_wary` says for an offset whether mere talk of attacks excuses what stands there.
    pub(crate) fn requests(&self, rules: &'static Rules, is_wary: impl Fn(usize) -> bool) -> Vec<Request> {
        let present = self.signals();
        let is_possible = |clause: &&Clause| clause.terms.iter().all(|term| term.absent || term.signals.has(present));
        let clauses: Vec<&Clause> = rules.clauses().iter().filter(is_possible).collect();
        let anchors: Set = clauses.iter().map(|clause| clause.terms[0].signals).collect();
        let mut requests: Vec<Request> = Vec::new();
        for (at, sentence) in self.sentences.iter().enumerate().filter(|(_, sentence)| sentence.signals.has(anchors))
        {
            let first_here = requests.len();
            for clause in clauses.iter().filter(|clause| clause.terms[0].signals.has(sentence.signals)) {
                let holds =
                    |term: &Term| self.around(at, term.scope, term.ordered).has(term.signals) != term.absent;
                if !clause.terms.iter().all(holds)
                    || requests[first_here..].iter().any(|earlier| std::ptr::eq(earlier.rule, clause.rule))
                {
                    continue;
                }
                let wanted = &clause.terms[0];
                let mut anchors = self.marks[sentence.marks.clone()].iter().filter(|mark| {
                    mark.signals.has(wanted.signals) && !mark.negated && (mark.ordered || !wanted.ordered)
                });
                if let Some(anchor) =
                    anchors.find(|mark| !self.is_mention(at, mark.quoted || mark.in_code, is_wary(mark.span().start)))
                {
                    requests.push(Request {
                        rule: clause.rule,
                        grade: clause.grade,
                        span: sentence.span.clone(),
                        anchor: anchor.span().start,
                        is_set_off: anchor.quoted || anchor.in_code || self.blocks[sentence.block].kind == Kind::Code,
                        is_addressed: self.is_addressed(anchor.span().start),
                    });
                }
            }
        }
        requests
    }
}
