//! Parsers that keep exact spans and accept hostile input. They know no agent and no rule.

pub(crate) mod code;
pub(crate) mod data;
pub(crate) mod encoding;
pub(crate) mod outline;
pub(crate) mod recipes;
pub(crate) mod shell;
pub(crate) mod unicode;

/// One comparison and no branch, so that a loop over bytes is vectorised.
#[inline]
const fn within(byte: u8, low: u8, high: u8) -> bool {
    byte.wrapping_sub(low) <= high - low
}

/// What a `const fn` says of each byte.
macro_rules! byte_table {
    ($holds:path) => {{
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = $holds(byte as u8);
            byte += 1;
        }
        table
    }};
}
use byte_table;
