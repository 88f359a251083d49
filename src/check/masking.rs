//! Keeps credentials out of every report.

use super::secrets::{is_generated, is_token, looks_real, url_passwords};
use crate::engine::Rules;
use crate::facts::credentials::{self, CREDENTIALS};
use crate::facts::words::WORDS;
use crate::source::Span;

/// How far a command line is read to either side of a word.
const LINE_BYTES: usize = 200;
const PASSWORD_BYTES: usize = 200;
const WEBHOOK_KEY_BYTES: usize = 16;

/// Anything may be in a password, but it ends where a shell would go on with something else, which a reviewer must see.
/// `word` is the start of the argument that holds it.
fn password_from(text: &str, word: usize, start: usize) -> Span {
    let rest = &text.as_bytes()[start..];
    let length = |space: bool| {
        let is_part = |at: &usize| match rest[*at..] {
            [b'$', b'(' | b'{', ..] => false,
            [b'$', ..] => *at > 0,
            [b'\\', next, ..] => next == b'/',
            [b' ', ..] => space,
            [byte, ..] => byte.is_ascii_graphic() && !b"\"'`()\\:;|&<>".contains(&byte),
            [] => false,
        };
        (0..rest.len().min(PASSWORD_BYTES)).take_while(is_part).count()
    };
    // Between quotes it may have spaces, unless it reads like a command.
    let is_phrase = |end: &usize| !text[start..start + end].contains('/') && !text[start..start + end].contains(" -");
    let closes = |end: &usize| match (&text.as_bytes()[..word], &rest[*end..]) {
        ([.., open @ (b'"' | b'\'')], [b'\\', close, ..] | [close, ..]) => open == close,
        _ => false,
    };
    start..start + Some(length(true)).filter(closes).filter(is_phrase).unwrap_or_else(|| length(false))
}

fn is_user_of_address(after: &str) -> bool {
    after.bytes().take(LINE_BYTES).find(|byte| b"@/ \"'".contains(byte)) == Some(b'@')
}

/// Whether `line` ends like `auth=("name", "`.
fn is_second_of_sign_in(line: &str) -> bool {
    let opened = line.strip_suffix(['"', '\'']).filter(|rest| rest.trim_end_matches([' ', '\\']).ends_with(','));
    opened.and_then(|rest| rest.rsplit_once('(')).is_some_and(|(callee, arguments)| {
        let callee = callee.trim_end_matches([' ', '=']).to_ascii_lowercase();
        arguments.matches([',', ')']).count() == 1
            && CREDENTIALS.sign_in_arguments.iter().any(|it| callee.ends_with(it))
    })
}

/// The secret in `-u name:password`, after a program's flag for one, or at the end of a webhook's address.
fn password_in(text: &str, word: &Span) -> Option<Span> {
    let (before, value, after) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
    let line = &before[before.floor_char_boundary(before.len().saturating_sub(LINE_BYTES))..];
    let is_given_to = |program: &&str| line.rsplit([';', '|', '&']).next().unwrap_or_default().contains(program);
    let from = |start| {
        Some(password_from(text, word.start, start))
            .filter(|it| it.len() >= 4 && text[it.clone()].contains(char::is_alphabetic))
    };
    let flag = line.trim_end_matches(['"', '\'', ' ', ',', '\\']).rsplit([' ', '"']).next().unwrap_or_default();
    let is_cluster = || flag.len() <= 5 && flag.starts_with('-') && flag.ends_with('u') && is_given_to(&"curl");
    if after.starts_with(':') && (CREDENTIALS.sign_in_flags.contains(&flag) || is_cluster()) {
        let password = from(word.end + 1).filter(|_| !after.starts_with(":/"));
        password.or_else(|| is_generated(value).then(|| word.clone()))
    } else if value.strip_prefix("//").is_some_and(is_generated) && is_user_of_address(after) {
        Some(word.start + 2..word.end)
    } else if before.ends_with(':') && after.starts_with("@tcp(") {
        Some(word.clone())
    } else if value.starts_with("-p") && CREDENTIALS.joined_passwords.iter().any(is_given_to) {
        from(word.start + 2)
    } else if CREDENTIALS.password_flags.iter().any(|(program, own)| flag == *own && is_given_to(program)) {
        from(word.start).filter(|_| !before.ends_with(['$', '{']))
    } else if is_second_of_sign_in(line) {
        from(word.start)
    } else if CREDENTIALS.webhooks.iter().any(|mark| value.contains(mark)) {
        Some(word.start + value.rfind('/')? + 1..word.end).filter(|end| end.len() >= WEBHOOK_KEY_BYTES)
    } else {
        None
    }
}

/// What follows a name such as `token` or `--password`.
fn value_after(text: &str, name: &Span, word: &Span) -> Option<Span> {
    let is_given = text[name.clone()].starts_with("--") || text[name.end..word.start].contains(['=', ':']);
    let whole = if is_given { &text[password_from(text, word.start, word.start)] } else { "" };
    let value = word.start..word.end.max(word.start + whole.trim_end_matches([',', '}', ']']).len());
    let is_named = || {
        let name = credentials::as_variable(&text[name.clone()]);
        credentials::is_secret(&name) || WORDS.credential_labels.contains(&name.as_str())
    };
    let is_near = word.start - name.end <= 6 + text[name.end..word.start].matches('\\').count();
    (is_near && value.len() >= 8 && text[value.clone()].contains(|c: char| c.is_ascii_digit()) && is_named())
        .then_some(value)
}

fn is_key_material(value: &str) -> bool {
    value.len() >= 40
        && !value.contains('.')
        && value.contains(char::is_uppercase)
        && value.contains(|c: char| c.is_ascii_digit())
        && value.split('/').any(|part| part.len() >= 20 && looks_real(part))
}

/// What follows `npm_` in `npm_cache/tools/package.json`.
fn is_path(rest: &str) -> bool {
    rest.split_once('/').is_some_and(|(word, _)| !word.contains(|c: char| c.is_uppercase() || c.is_ascii_digit()))
        && !is_generated(rest)
}

/// The spans of all that may be a credential. This errs on the side of masking, and knows a cut-off one too.
fn maskable(rules: &'static Rules, text: &str) -> Vec<Span> {
    let bytes = text.as_bytes();
    let token_from = |start: usize| start..start + bytes[start..].iter().take_while(|byte| is_token(**byte)).count();
    let has_digit = |span: &Span| bytes[span.clone()].iter().any(u8::is_ascii_digit);
    let mut spans: Vec<Span> = rules
        .patterns()
        .secret_starts(text)
        .into_iter()
        .map(|prefix| token_from(prefix.end))
        .filter(|rest| rest.len() >= 6 && (has_digit(rest) || rest.len() >= 16) && !is_path(&text[rest.clone()]))
        .collect();
    spans.extend(
        url_passwords(text).map(|(password, _)| password).filter(|password| !text[password.clone()].starts_with('$')),
    );

    let mut previous: Option<Span> = None;
    let mut at = 0;
    while at < bytes.len() {
        let word = at..at + bytes[at..].iter().take_while(|byte| is_token(**byte) && **byte != b'=').count();
        at = word.end + 1;
        if word.is_empty() {
            continue;
        }
        let value = &text[word.clone()];
        spans.extend(password_in(text, &word));
        if !text[..word.start].ends_with(['$', '{']) && !value.starts_with(['/', '.', '~']) {
            let named = previous.as_ref().and_then(|name| value_after(text, name, &word));
            spans.extend(named.or(is_key_material(value).then(|| word.start + 4..word.end)));
        }
        previous = Some(word);
    }
    spans
}

/// Replaces credentials with asterisks, byte for byte, so that spans in the text stay right.
pub(crate) fn mask(rules: &'static Rules, text: &mut String) {
    for span in if text.len() < 12 { Vec::new() } else { maskable(rules, text) } {
        text.replace_range(span.clone(), &"*".repeat(span.len()));
    }
}
