//! The integration tests, in one binary so that they link once.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod acceptances;
mod cases;
mod command_line;
mod doctor;
mod formats;
mod gate;
mod hostile;
mod long_texts;
mod online;
mod promises;
mod properties;
mod rules;
mod stand_in;
mod support;
