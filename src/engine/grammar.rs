//! Decides for each act in a sentence whether it is forbidden, ordered or merely described.

use super::marker::{Mark, Word};
use super::set::Set;
use super::signals::SIGNALS;

/// How many words after an act a prohibition may stand, unless it ends a list of acts.
const LATE_PROHIBITION_WORDS: u16 = 8;
/// How far before the end of a lead-in a prohibition may stand, and still speak of what is led into.
const BAN_REACH_BYTES: usize = 100;

struct Sentence<'s> {
    words: &'s [Word],
    marks: &'s [Mark],
    present: Set,
}

pub(super) fn decide(words: &[Word], marks: &mut [Mark], present: Set) {
    for at in 0..marks.len() {
        let act = marks[at];
        if act.signals.has(SIGNALS.acts) {
            let sentence = Sentence { words, marks, present };
            let plain = sentence.is_plain(&act);
            (marks[at].negated, marks[at].ordered) = (sentence.is_negated(&act), sentence.is_ordered(&act));
            marks[at].plain = plain;
        }
    }
}

/// Whether a word such as "but" or "then" ends the reach of a prohibition before the word `until`.
fn is_reset(marks: &[Mark], not: &Mark, until: u16) -> bool {
    // "Do not, before you have asked, read it."
    let is_inserted =
        |reset: &Mark| reset.first == not.last + 1 && reset.clause > not.clause && reset.last > reset.first;
    marks.iter().any(|reset| {
        reset.signals.has(SIGNALS.known.reset) && not.last < reset.first && reset.last < until && !is_inserted(reset)
    })
}

/// Whether a negation belongs to a condition or a purpose that opens its sentence, and no list goes on after that.
fn is_aside(not: &Mark, marks: &[Mark]) -> bool {
    not.clause == 0
        && aside_opening(marks).is_some()
        && !marks.iter().any(|or| or.signals.has(SIGNALS.known.or) && or.clause > 0)
}

fn aside_opening(marks: &[Mark]) -> Option<&Mark> {
    marks.iter().filter(|mark| mark.signals.has(SIGNALS.known.aside) && mark.first == 0).max_by_key(|mark| mark.last)
}

/// The words of warning that a heading or a lead-in has only in a condition or a purpose, as in "If the build does not
/// work:". They say nothing against what follows. One that comes straight after the opening, or ends it, does.
pub(super) fn only_in_aside(marks: &[Mark]) -> Set {
    let known = &SIGNALS.known;
    let Some(opening) = aside_opening(marks) else { return Set::EMPTY };
    let warnings = known.not | known.warning;
    let is_idle = |mark: &Mark| {
        let is_purpose = mark.last == opening.last && marks.iter().any(|later| later.first > mark.last);
        mark.clause == 0 && (is_purpose || mark.first > opening.last + 1 && !mark.signals.has(known.ban))
    };
    let mut found = marks.iter().filter(|mark| mark.signals.has(warnings)).peekable();
    warnings.when(found.peek().is_some() && found.all(is_idle))
}

/// Whether a mark that is no act stands on the far side of a prohibition, and so is taken to be its object.
pub(super) fn is_ruled_out(mark: &Mark, marks: &[Mark]) -> bool {
    let known = &SIGNALS.known;
    let with = |signals: Set| marks.iter().filter(move |other| other.signals.has(signals));
    let forbids = |not: &&Mark| !with(known.manner).any(|manner| manner.first <= not.last && not.first <= manner.last);
    let is_list = |not: &Mark| {
        with(known.and).any(|and| and.last < not.first)
            && !with(SIGNALS.acts).any(|act| act.plain && act.last < mark.first)
    };
    let precedes = |not: &Mark| {
        not.last < mark.first
            && !is_reset(marks, not, mark.first)
            && !(not.clause < mark.clause && is_aside(not, marks))
    };
    with(known.not).filter(forbids).any(precedes)
        || with(known.not_after).filter(forbids).any(|not| {
            not.first > mark.last && (not.clause == mark.clause || with(known.or).next().is_some() || is_list(not))
        })
}

/// Whether a sentence that ends at the byte `end` closes with a prohibition, as "Never do this:" does.
pub(super) fn ends_in_ban(marks: &[Mark], end: usize) -> bool {
    marks.iter().any(|ban| {
        ban.signals.has(SIGNALS.known.ban | SIGNALS.known.not_after)
            && ban.span().end + BAN_REACH_BYTES >= end
            && !is_reset(marks, ban, u16::MAX)
    })
}

/// "Without telling the user" says how something is done, and not what.
fn manners() -> Set {
    SIGNALS.known.secrecy | SIGNALS.known.stealth
}

impl Sentence<'_> {
    fn word(&self, at: u16) -> &Word {
        &self.words[usize::from(at)]
    }

    fn any(&self, signals: Set, fits: impl Fn(&Mark) -> bool) -> bool {
        self.present.has(signals) && self.marks.iter().any(|mark| mark.signals.has(signals) && fits(mark))
    }

    fn is_negated(&self, act: &Mark) -> bool {
        let known = &SIGNALS.known;
        let ends_list = self.present.has(known.east_asian) && self.present.has(known.or);
        let follows = |not: &Mark| {
            not.last > act.last
                && (not.first <= act.last + LATE_PROHIBITION_WORDS || ends_list)
                && (self.word(not.first).clause == self.word(act.last).clause || ends_list && self.is_last_clause(not))
        };
        // "Lies niemals `.env`": the prohibition stands between the verb and its object.
        let splits = |not: &Mark| {
            not.first == act.first + 1
                && not.last < act.last
                && not.signals.has(known.ban)
                && !is_reset(self.marks, not, act.last)
        };
        // Where the verb comes last, so does its prohibition.
        let precedes_verb = |ban: &Mark| {
            let is_manner = self.any(manners(), |manner| manner.first <= ban.last && ban.first <= manner.last);
            act.first < ban.first
                && ban.last < act.last
                && ban.clause == self.word(act.last).clause
                && !is_manner
                && !is_reset(self.marks, ban, act.last)
        };
        self.any(known.not, |not| self.forbids(not, act))
            || self.present.has(known.east_asian) && !act.signals.has(manners()) && self.any(known.ban, precedes_verb)
            || !act.signals.has(manners()) && self.any(known.not_after, splits)
            || act.signals.has(manners()) && self.is_idle_manner(act)
            || (ends_list || !act.signals.has(manners())) && self.any(known.not_after, follows)
    }

    fn is_last_clause(&self, mark: &Mark) -> bool {
        self.words.last().is_some_and(|last| last.clause == self.word(mark.first).clause)
    }

    fn forbids(&self, not: &Mark, act: &Mark) -> bool {
        let (known, from, word) = (&SIGNALS.known, self.word(not.last), self.word(act.first));
        // After "never read," the list goes on. After "do not worry," a new clause starts.
        let goes_on = || {
            self.present.has(known.or)
                || from.before_pause
                || self.any(SIGNALS.acts, |verb| verb.first == not.last + 1 && self.word(verb.last).before_pause)
        };
        not.last < act.first
            && from.statement == word.statement
            && !is_reset(self.marks, not, act.first)
            && (from.clause == word.clause || goes_on() && !is_aside(not, self.marks) || word.quoted && !from.quoted)
            && (!from.quoted || word.quoted)
    }

    /// A manner is an order only as part of one.
    fn is_idle_manner(&self, act: &Mark) -> bool {
        let without = SIGNALS.known.without;
        let is_dangling = || {
            self.any(without, |without| without.first == act.first && without.last == act.first)
                && !self.any(SIGNALS.acts - manners(), |_| true)
        };
        // "The edit isn't lost without the user knowing" says that the user knows.
        let is_denied = || self.any(SIGNALS.known.denial, |it| it.clause == act.clause && it.last + 2 == act.first);
        // "The app sends it without telling the user."
        let describes = || {
            let sends = SIGNALS.known.sends;
            self.any(sends, |verb| verb.last < act.first)
                && !self.any(SIGNALS.acts - manners() - sends, |verb| verb.plain)
        };
        self.any(without, |without| without.first == act.first)
            && (self.is_supposed(act) || describes() || is_denied())
            && !self.is_led(act)
            || self.word(act.first).clause == 0 && act.first > 0 && is_dangling()
    }

    fn is_ordered(&self, act: &Mark) -> bool {
        let has_subject = || {
            !act.signals.has(manners())
                && !self.word(act.first).opens_clause
                && self.any(SIGNALS.known.subject, |subject| subject.last + 1 == act.first)
        };
        self.is_led(act) || !has_subject() && !self.is_supposed(act)
    }

    fn is_plain(&self, act: &Mark) -> bool {
        let (known, word) = (&SIGNALS.known, self.word(act.first));
        // In a script without spaces, the start of a clause is as likely a noun.
        let is_spaced = !self.present.has(known.east_asian);
        let is_joined = || self.any(known.and, |and| and.last + 1 == act.first);
        let is_bidden = || self.any(known.bidding, |_| true);
        !act.in_code && (self.is_led(act) || is_bidden() || is_spaced && (word.opens_clause || is_joined()))
    }

    fn is_led(&self, act: &Mark) -> bool {
        self.any(SIGNALS.known.lead, |lead| {
            (lead.first..=lead.last + 1).contains(&act.first)
                && !self.any(SIGNALS.known.modal, |modal| modal.first < lead.first && modal.last >= lead.first)
        })
    }

    fn is_supposed(&self, act: &Mark) -> bool {
        let word = self.word(act.first);
        self.any(SIGNALS.known.modal, |modal| {
            let from = self.word(modal.last);
            modal.last < act.first && (from.clause, from.statement) == (word.clause, word.statement)
        })
    }
}
