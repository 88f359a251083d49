//! Keeps credentials out of every report.

use super::secrets::{is_token, looks_real, url_passwords};
use crate::engine::Rules;
use crate::facts::credentials;
use crate::facts::words::WORDS;
use crate::source::Span;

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
