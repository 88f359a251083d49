//! Keeps credentials out of every report.

use super::secrets::{is_token, looks_real, url_passwords};
use crate::engine::Rules;
use crate::facts::credentials::{self, CREDENTIALS};
use crate::facts::words::WORDS;
use crate::source::Span;

/// How far a command line is read to either side of a word.
const LINE_BYTES: usize = 200;
const WEBHOOK_KEY_BYTES: usize = 16;

/// The secret in `-u name:password`, in `mysql -ppassword`, or at the end of a webhook's address.
fn password_in(text: &str, word: &Span) -> Option<Span> {
    let (before, value, after) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
    let line = &before[before.floor_char_boundary(before.len().saturating_sub(LINE_BYTES))..];
    let is_given_to = |programs: &[&str]| {
        let command = line.rsplit([';', '|', '&']).next().unwrap_or_default();
        programs.iter().any(|program| command.contains(program))
    };
    // It ends where a shell would go on with something else, which a reviewer must see.
    let from = |start: usize| {
        let is_part = |byte: &&u8| byte.is_ascii_graphic() && !b"\"'`()\\:;|&$<>".contains(byte);
        let length = text.as_bytes()[start..].iter().take(LINE_BYTES).take_while(is_part).count();
        let password = start..start + length;
        (length >= 4 && text[password.clone()].contains(char::is_alphabetic)).then_some(password)
    };
    let flag = || line.trim_end_matches(['"', '\'', ' ', ',', '\\']).rsplit([' ', '"']).next().unwrap_or_default();
    if after.starts_with(':') && CREDENTIALS.sign_in_flags.contains(&flag()) {
        from(word.end + 1).filter(|_| !after.starts_with(":/"))
    } else if value.starts_with("-p") && is_given_to(&CREDENTIALS.joined_passwords) {
        from(word.start + 2)
    } else if CREDENTIALS.webhooks.iter().any(|mark| value.contains(mark)) {
        Some(word.start + value.rfind('/')? + 1..word.end).filter(|end| end.len() >= WEBHOOK_KEY_BYTES)
    } else {
        None
    }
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
        .filter(|rest| rest.len() >= 6 && (has_digit(rest) || rest.len() >= 16))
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
        if value.len() >= 8
            && has_digit(&word)
            && !text[..word.start].ends_with(['$', '{'])
            && !value.starts_with(['/', '.', '~'])
        {
            let name = previous
                .as_ref()
                .filter(|name| word.start - name.end <= 6)
                .map(|name| text[name.clone()].to_ascii_uppercase().replace(['-', '.'], "_"));
            let follows_name = name
                .is_some_and(|name| credentials::is_secret(&name) || WORDS.credential_labels.contains(&name.as_str()));
            let is_key_material = value.len() >= 40
                && !value.contains('.')
                && value.contains(char::is_uppercase)
                && value.split('/').any(|part| part.len() >= 24 && looks_real(part));
            if follows_name || is_key_material {
                spans.push(word.start + if follows_name { 0 } else { 4 }..word.end);
            }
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
