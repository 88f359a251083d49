//! A set of signals, each by its position in `rules/signals/`. `build.rs` uses this too.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

pub(crate) const WORDS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Set(pub [u64; WORDS]);

impl Set {
    pub(crate) const EMPTY: Self = Self([0; WORDS]);

    pub(crate) fn of(position: usize) -> Self {
        let mut set = Self::EMPTY;
        set.0[position / 64] = 1 << (position % 64);
        set
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0.into_iter().fold(0, u64::bitor) == 0
    }

    /// Whether it holds any of `others`.
    pub(crate) fn has(self, others: Self) -> bool {
        !(self & others).is_empty()
    }

    /// Itself if `holds`, and else nothing.
    pub(crate) fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::EMPTY }
    }

    /// The lowest position in it that is at least `from`.
    pub(crate) fn next(self, from: usize) -> Option<usize> {
        (from / 64..WORDS).find_map(|word| {
            let bits = self.0[word] & u64::MAX << from.saturating_sub(word * 64);
            (bits != 0).then(|| word * 64 + bits.trailing_zeros() as usize)
        })
    }

    pub(crate) fn positions(self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next(0), move |last| self.next(last + 1))
    }

    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, u64::bitor)
    }
}

impl BitOrAssign for Set {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, u64::bitand)
    }
}

impl Sub for Set {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |own, others| own & !others)
    }
}

impl FromIterator<Self> for Set {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::EMPTY, Self::bitor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_come_back_in_order_across_words() {
        let positions = [0, 63, 64, 130, WORDS * 64 - 1];
        let set: Set = positions.into_iter().map(Set::of).collect();
        assert_eq!(set.positions().collect::<Vec<_>>(), positions);
        assert_eq!((set - Set::of(64)).next(64), Some(130));
    }
}
