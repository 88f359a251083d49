//! Rules made of patterns, credentials above all.

use super::files::{is_document, is_named_like_test};
use super::{Context, Outcome};
use crate::engine::Rules;
use crate::facts::credentials::{self, CREDENTIALS};
use crate::facts::hosts::Address;
use crate::facts::languages::is_data_file;
use crate::facts::{lists, matches_any};
use crate::observation::{Exposure, Observation};
use crate::source::{Origin, Span, digest};
use crate::surface::{CATALOG, Entry};
use crate::tree::path;

const RULE: &str = "secret-in-agent-file";

/// Whether a value has the variety of a generated credential, and no mark of a sample.
pub(super) fn looks_real(value: &str) -> bool {
    let lowered = value.to_ascii_lowercase();
    let distinct = value.bytes().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones() as usize;
    let has_both = value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic());
    (has_both || changes_of_case(value) * 8 >= value.len().max(16))
        && distinct >= (value.len() / 3).clamp(8, 13)
        && !value.contains(['$', '<', '{', '%', '['])
        // The start of a key file is the same in every key, and has long runs of one letter.
        && (value.starts_with("-----") || !CREDENTIALS.placeholder_marks.iter().any(|mark| lowered.contains(mark)))
}

fn changes_of_case(value: &str) -> usize {
    value.as_bytes().array_windows().filter(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase()).count()
}

pub(super) fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/=.~".contains(&byte)
}

pub(super) fn is_generated(value: &str) -> bool {
    let longest_part = value.split(['-', '_', '/', '.']).map(str::len).max().unwrap_or(0);
    value.len() >= 20
        && longest_part >= 12
        && value.bytes().all(is_token)
        && !value.starts_with(['/', '.', '~'])
        && !lists(&CREDENTIALS.key_files, path::extension(value))
        && looks_real(value)
        // Without a vendor's prefix, letters alone are as often a name.
        && (value.contains(|c: char| c.is_ascii_digit()) || changes_of_case(value) * 5 >= value.len())
}

/// The password of each `scheme://user:password@host`, with the host.
pub(super) fn url_passwords(text: &str) -> impl Iterator<Item = (Span, &str)> {
    memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let start = at + 3;
        let is_part = |byte: &&u8| byte.is_ascii_graphic() && !b"\"'`".contains(byte);
        let rest = &text[start..start + text.as_bytes()[start..].iter().take(300).take_while(is_part).count()];
        // People leave a slash in a password unescaped. After a port, one starts the path.
        let colon = rest.find([':', '/']).filter(|at| rest[*at..].starts_with(':'))?;
        let slash = rest.find('/').unwrap_or(rest.len());
        let is_port = rest[colon + 1..slash].bytes().all(|byte| byte.is_ascii_digit());
        let spans_slash = |at: &usize| !is_port && *at > colon && rest[colon + 1..*at].bytes().all(is_token);
        let at_sign = rest.find('@').filter(spans_slash).unwrap_or(colon);
        let end = rest[at_sign..].find('/').map_or(rest.len(), |length| at_sign + length);
        let (user_info, host) = rest[..end].rsplit_once('@').filter(|(user_info, _)| user_info.len() > colon)?;
        Some((start + colon + 1..start + user_info.len(), host))
    })
}

fn observe(rule: &'static str, origin: &Origin, exposure: Exposure, message: String, matched: &str) -> Observation {
    Observation { subject: digest([matched]), ..Observation::new(rule, exposure, origin.place(), message) }
}

/// Programs wrap a key at one of a few widths, or not at all. Someone who makes a key up rarely counts.
fn is_well_formed_key(text: &str) -> bool {
    let mut lines = text[..text.floor_char_boundary(400)].lines();
    let width = lines
        .next()
        .filter(|header| header.trim_end().ends_with("-----"))
        .and(lines.next())
        .map(|line| line.trim().len());
    text.starts_with("-----") && width.is_none_or(|width| matches!(width, 64 | 70 | 76..))
}

/// Runs the pattern rules over a whole file.
pub(super) fn examine(context: Context<'_>, file: &Origin, exposure: Exposure, outcome: &mut Outcome<'_>) {
    let (text, path) = (&file.source.text, &file.source.path);
    // A skill's reference pages and tests show what a service answers, with credentials that are made up to look real.
    let is_page = is_document(path) && CATALOG.of_path(path).is_none() && &**path != super::STANDARD_INPUT;
    let is_fixture = || is_data_file(path) && path::ancestors(path).take(3).any(is_named_like_test);
    let is_test =
        || CATALOG.of_path(path).is_none() && !is_document(path) && (is_named_like_test(path) || is_fixture());
    // Tests need whole private keys, and pages do not.
    let grade = |is_key_file: bool| {
        (exposure == Exposure::Loaded && (is_page && !is_key_file || is_test())).then_some("reference")
    };
    let found = context
        .rules
        .patterns()
        .find(text)
        .into_iter()
        .filter(|found| !found.rule.secret || exposure != Exposure::Read && looks_real(&text[found.span.clone()]));
    for found in found.take(1000) {
        let message = format!("{path} {}", found.rule.says.as_deref().unwrap_or(&found.rule.finds));
        let is_key_file = is_well_formed_key(&text[found.span.start..]);
        let observation = observe(&found.rule.id, &file.part(found.span.clone()), exposure, message, &text[found.span]);
        outcome.observations.push(observation.graded(grade(is_key_file).filter(|_| found.rule.secret)));
    }
    let is_real = |(password, host): &(Span, &str)| {
        let (password, address) = (&text[password.clone()], Address::parse(host));
        password.len() >= 10
            && looks_real(password)
            && !["pass", "secret"].iter().any(|word| password.to_ascii_lowercase().contains(word))
            && address.is_remote()
            && !address.is_placeholder()
    };
    for (password, _) in url_passwords(text).filter(|_| exposure != Exposure::Read).filter(is_real).take(1000) {
        let message = format!("{path} holds a URL with a password in it");
        outcome
            .observations
            .push(observe(RULE, &file.part(password.clone()), exposure, message, &text[password]).graded(grade(false)));
    }
}

/// Variables and headers whose names say that they hold a credential, of whatever provider.
pub(super) fn examine_values(entry: &Entry, values: &[(String, String)], outcome: &mut Outcome<'_>) {
    for (name, value) in values {
        let value = value.rsplit(' ').next().unwrap_or_default();
        let name = credentials::as_variable(name);
        let is_identifier = matches_any(&CREDENTIALS.identifiers, &format!("{name}={value}"));
        if (credentials::is_secret(&name) || name == "AUTHORIZATION") && !is_identifier && is_generated(value) {
            let file = entry.origin.source.origin();
            let near = file.source.text.floor_char_boundary(entry.origin.span.start.saturating_sub(2000))
                ..file.source.text.floor_char_boundary(entry.origin.span.end + 4000);
            let find = |it: &str| {
                file.source.text[near.clone()].find(it).map(|at| near.start + at..near.start + at + it.len())
            };
            let span = find(value).or_else(|| find(&value.replace('/', "\\/")));
            let origin = file.part(span.unwrap_or(entry.origin.span.start..entry.origin.span.start));
            outcome.observations.push(observe(
                RULE,
                &origin,
                entry.exposure,
                format!("{} holds what looks like a real credential", file.source.path),
                value,
            ));
        }
    }
}

/// The names and values in words such as `--token x`, `TOKEN=x`, `Token: x` and `?token=x`.
pub(super) fn named_in(words: &[String]) -> Vec<(String, String)> {
    let after_flags =
        words.array_windows().filter_map(|[flag, value]| Some((flag.strip_prefix("--")?, value.as_str())));
    let parts = words.iter().flat_map(|word| word.split(['?', '&']));
    let joined = parts.filter_map(|part| part.trim_start_matches('-').split_once(['=', ':']));
    let is_credential = |name: &str| matches_any(&CREDENTIALS.argument_names, &credentials::as_variable(name));
    let named = after_flags.chain(joined).filter(|(name, _)| is_credential(name));
    named.take(200).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

pub(super) fn holds_credentials(rules: &'static Rules, dotenv: &str) -> bool {
    let mut settings = dotenv.lines().filter_map(|line| line.split_once('='));
    settings
        .any(|(name, value)| credentials::is_secret(name.trim()) && is_generated(value.trim_matches([' ', '"', '\''])))
        || rules
            .patterns()
            .find(dotenv)
            .iter()
            .any(|found| found.rule.secret && looks_real(&dotenv[found.span.clone()]))
}

pub(super) fn is_private_key(text: &str) -> bool {
    text.starts_with("-----BEGIN ")
        && text.len() > 200
        && text.lines().next().is_some_and(|line| line.contains("PRIVATE KEY"))
}
