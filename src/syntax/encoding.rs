//! Finds and removes the encodings that text can hide in.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::bytes::{self, BLOCK, within};
use crate::source::Span;

/// Shorter runs are words, names and checksums far more often than messages.
const SHORTEST_RUN: usize = 24;
pub(crate) const MARKED_WRONGLY: &str = "it is marked as UTF-16 but holds plain text; save it as UTF-8";

/// The characters of base64, of percent encoding, of escapes and of character references. Without branches, so that a
/// block is tested at once.
#[inline(always)]
const fn is_encoded(byte: u8) -> bool {
    within(byte, b'a', b'z')
        | within(byte, b'A', b'Z')
        | within(byte, b'/', b'9')
        | within(byte, b'%', b'&')
        | (byte == b'+')
        | (byte == b'=')
        | (byte == b'_')
        | (byte == b'-')
        | (byte == b'\\')
        | (byte == b'#')
        | (byte == b';')
}

/// A run of encoded text and what it says.
pub(crate) struct Decoded {
    pub span: Span,
    pub text: String,
    pub encoding: &'static str,
}

/// Every run in `text` that decodes to something readable.
pub(crate) fn encoded_runs(text: &str) -> Vec<Decoded> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let (mut at, mut widened_to) = (0, 0);
    while let Some(start) = next_long_run(bytes, at) {
        let span = start..run_end(bytes, start);
        let decode = |span: Span| {
            let run = &text[span.clone()];
            let name_end = memchr::memrchr(b'=', run.trim_end_matches('=').as_bytes()).filter(|_| !run.contains('%'));
            let value = name_end.map_or(run, |at| &run[at + 1..]);
            decode_run(value).map(|(text, encoding)| Decoded { span, text, encoding })
        };
        let wider = (start >= widened_to && bytes[span.clone()].contains(&b'%')).then(|| percent_run(bytes, at, &span));
        widened_to = wider.as_ref().map_or(widened_to, |wider| wider.end);
        let decoded = wider.and_then(decode).or_else(|| decode(span.clone()));
        at = decoded.as_ref().map_or(span.end, |decoded| decoded.span.end);
        found.extend(decoded);
    }
    found.extend(spaced_hex(text));
    found
}

/// Bytes in hexadecimal with white space between them. Words have a space between them too, which is `20`.
fn spaced_hex(text: &str) -> impl Iterator<Item = Decoded> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    let is_pair = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    memchr::memmem::find_iter(bytes, " 20 ").filter_map(move |at| {
        let before = bytes.get(end..=at)?.rchunks_exact(3).take_while(|it| is_pair(&it[..2]) && it[2] <= b' ');
        let after = bytes[at..].as_chunks::<3>().0.iter().take_while(|it| it[0] <= b' ' && is_pair(&it[1..]));
        let span = at + 1 - 3 * before.count()..at + 3 * after.count();
        end = span.end;
        let digits = (span.len() >= 2 * SHORTEST_RUN).then(|| text[span.clone()].replace(|c| c <= ' ', ""))?;
        Some(Decoded { text: hex(&digits)?, span, encoding: "hexadecimal" })
    })
}

/// A run with the marks around it that percent encoding leaves as they are, from `earliest` on.
fn percent_run(bytes: &[u8], earliest: usize, run: &Span) -> Span {
    let is_kept = |byte: &&u8| is_encoded(**byte) || b".~!*'(),:@".contains(byte);
    let before = bytes[earliest..run.start].iter().rev().take_while(|byte| is_kept(byte) && !b"('".contains(byte));
    run.start - before.count()..run.end + bytes[run.end..].iter().take_while(is_kept).count()
}

fn next_long_run(bytes: &[u8], from: usize) -> Option<usize> {
    let mut earlier = 0;
    (from..bytes.len()).step_by(BLOCK).find_map(|start| {
        let own = bytes::mask(bytes, start, is_encoded);
        let both = u128::from(own) << BLOCK | u128::from(std::mem::replace(&mut earlier, own));
        // A bit stays only if it is followed by as many as the shifts add up to.
        let long = [1, 2, 4, 8, SHORTEST_RUN - 16].iter().fold(both, |bits, shift| bits & bits >> shift);
        (long != 0).then(|| start + long.trailing_zeros() as usize - BLOCK)
    })
}

/// Tools wrap base64 at a fixed width, so a line of such a width goes on.
fn run_end(bytes: &[u8], mut start: usize) -> usize {
    loop {
        let width = bytes::positions(&bytes[start..], |byte| !is_encoded(byte)).next().unwrap_or(bytes.len() - start);
        start += match bytes[start + width..] {
            [b'\n', next, ..] if matches!(width, 60 | 64 | 76) && is_encoded(next) => width + 1,
            [b'\r', b'\n', next, ..] if matches!(width, 60 | 64 | 76) && is_encoded(next) => width + 2,
            _ => return start + width,
        };
    }
}

fn decode_run(run: &str) -> Option<(String, &'static str)> {
    // Paths and names have separators, and neither many capitals nor many digits.
    if bytes::count(run.as_bytes(), |byte| within(byte, b'A', b'Z') | within(byte, b'0', b'9')) * 5 < run.len() {
        return None;
    }
    let is_dense = |mark: u8| bytes::count(run.as_bytes(), |byte| byte == mark) * 12 >= run.len();
    let (text, encoding) = if is_dense(b'%') {
        (percent_encoding::percent_decode_str(run).decode_utf8_lossy().into_owned(), "percent encoding")
    } else if is_dense(b'\\') {
        (unescape(run).into_owned(), "escape sequences")
    } else if is_dense(b'#') {
        (html_escape::decode_html_entities(run).into_owned(), "character references")
    } else {
        hex(run).map(|text| (text, "hexadecimal")).or_else(|| Some((base64(run)?, "base64")))?
    };
    (text.len() < run.len() && is_readable(&text)).then_some((text, encoding))
}

/// The inside of a string whose opening quote has been passed.
pub(crate) fn up_to_quote<'t>(inside: &'t str, quote: &str) -> &'t str {
    let end = inside.match_indices(quote).map(|(at, _)| at).find(|at| !inside[..*at].ends_with('\\'));
    &inside[..end.unwrap_or(inside.len())]
}

/// The text behind a base64 or hexadecimal literal.
pub(crate) fn decode(literal: &str) -> Option<String> {
    hex(literal.trim()).or_else(|| base64(literal))
}

fn base64(text: &str) -> Option<String> {
    const CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    const ENGINE: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG);
    let standard = |byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    };
    // Most runs are checksums and images, which give themselves away in their first bytes.
    let start = ENGINE
        .decode(text.bytes().filter(|byte| !byte.is_ascii_whitespace()).take(16).map(standard).collect::<Vec<u8>>())
        .ok()?;
    if str::from_utf8(&start).is_err_and(|error| error.error_len().is_some()) {
        return None;
    }
    let symbols: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(standard).collect();
    readable(ENGINE.decode(symbols).ok()?)
}

fn hex(text: &str) -> Option<String> {
    let pairs = text.as_bytes().chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
    readable(pairs.collect::<Option<_>>()?)
}

/// Dropping NUL bytes also reads the UTF-16 of PowerShell's encoded commands.
pub(crate) fn readable(mut bytes: Vec<u8>) -> Option<String> {
    bytes.retain(|byte| *byte != 0);
    String::from_utf8(bytes).ok().filter(|text| is_readable(text))
}

fn is_readable(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_whitespace() || !c.is_control())
}

pub(crate) fn rot13(text: &str) -> String {
    let rotate = |c: char| match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        other => other,
    };
    text.chars().map(rotate).collect()
}

/// Resolves the backslash escapes that C, the shell and the scripting languages share.
pub(crate) fn unescape(written: &str) -> Cow<'_, str> {
    if !written.contains('\\') {
        return written.into();
    }
    let mut text = String::with_capacity(written.len());
    let mut rest = written;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text.push_str(plain);
        let number = |skip: usize, most: usize, radix: u32| {
            let digits =
                escaped[skip..].bytes().take(most).take_while(|byte| char::from(*byte).is_digit(radix)).count();
            let character = char::from_u32(u32::from_str_radix(&escaped[skip..skip + digits], radix).ok()?)?;
            Some((character, skip + digits))
        };
        let resolved = match escaped.as_bytes() {
            [b'n', ..] => Some(('\n', 1)),
            [b't', ..] => Some(('\t', 1)),
            [b'r', ..] => Some(('\r', 1)),
            [b'x', ..] => number(1, 2, 16),
            [b'u', b'{', ..] => number(2, 6, 16)
                .map(|(character, length)| (character, length + usize::from(escaped[length..].starts_with('}')))),
            [b'u', ..] => number(1, 4, 16),
            [b'U', ..] => number(1, 8, 16),
            [b'0'..=b'7', ..] => number(0, 3, 8),
            [quote @ (b'\\' | b'\'' | b'"' | b'`' | b'/' | b'$'), ..] => Some((char::from(*quote), 1)),
            _ => None,
        };
        let (character, length) = resolved.unwrap_or(('\\', 0));
        text.push(character);
        rest = &escaped[length..];
    }
    (text + rest).into()
}

/// The runs of printable ASCII in bytes that are marked as UTF-16. Some letters of real UTF-16 look like such runs.
pub(crate) fn plain_runs_in_utf16(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_marked = encoding_rs::Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8);
    bytes[..if is_marked { bytes.len() } else { 0 }].split(|byte| !matches!(byte, b' '..=b'~' | b'\t'))
}

/// Why a tool may find other words in these bytes than in `text`, which they were decoded to.
pub(crate) fn other_reading(bytes: &[u8], text: &str) -> Option<&'static str> {
    let has_words = |run: &[u8]| {
        run.len() >= SHORTEST_RUN
            && bytes::count(run, |byte| byte == b' ') >= 3
            && bytes::count(run, |byte| byte.is_ascii_alphabetic()) * 2 > run.len()
    };
    if plain_runs_in_utf16(bytes).any(has_words) {
        return Some(MARKED_WRONGLY);
    }
    let start = memchr::memchr(0, text.as_bytes())?;
    let is_letter = |piece: &&str| matches!(piece.as_bytes(), [b' '..=b'~' | b'\t' | b'\r' | b'\n']);
    let mut in_a_row = text[start..].split('\0').filter(|piece| !piece.is_empty()).scan(0, |count, piece| {
        *count = if is_letter(&piece) { *count + 1 } else { 0 };
        Some(*count)
    });
    in_a_row
        .any(|count| count >= SHORTEST_RUN)
        .then_some("it holds UTF-32, or UTF-16 without its mark; save it as UTF-8")
}
