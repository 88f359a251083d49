//! Parsers that keep exact spans and accept hostile input. They know no agent and no rule.

pub(crate) mod code;
pub(crate) mod data;
pub(crate) mod dockerfile;
pub(crate) mod encoding;
pub(crate) mod imports;
pub(crate) mod notebook;
pub(crate) mod outline;
pub(crate) mod recipes;
pub(crate) mod shell;
pub(crate) mod tags;
pub(crate) mod unicode;
