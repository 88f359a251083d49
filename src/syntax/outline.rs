//! The blocks of a document, by its source rather than its rendering: a model reads the source.
//!
//! Lines decide everything, so Markdown, reStructuredText, plain text and comments share one fast pass.

use std::borrow::Cow;

use super::data::lines_with_offsets;
use crate::bytes;
use crate::source::Span;

const CODE_TAG: &str = "<code>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// With its level.
    Heading(u8),
    Paragraph,
    Item,
    Quote,
    Row,
    Code,
}

#[derive(Clone, Debug)]
pub(crate) struct Block<'t> {
    pub kind: Kind,
    /// Without list markers or fence lines.
    pub span: Span,
    /// What follows the opening of a fence.
    pub info: &'t str,
    /// It is code inside a block quote, whose marks stand before each of its lines.
    pub is_quoted: bool,
}

impl Block<'_> {
    fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span, info: "", is_quoted: false }
    }
}

/// A line without the marks of the block quotes that it stands in.
fn unquoted(line: &str) -> &str {
    line.trim_start_matches(['>', ' ', '\t'])
}

/// `text` with blanks in place of the marks before quoted code, so that all offsets stay.
pub(crate) fn with_code_unquoted<'t>(text: &'t str, blocks: &[Block<'_>]) -> Cow<'t, str> {
    let mut text = Cow::Borrowed(text);
    for block in blocks.iter().filter(|block| block.is_quoted) {
        let opening = text[..block.span.start].rsplit('\n').next().unwrap_or_default();
        let depth = opening[..opening.len() - unquoted(opening).len()].matches('>').count();
        let lines: String =
            text[block.span.clone()].split_inclusive('\n').map(|it| it.replacen('>', " ", depth)).collect();
        text.to_mut().replace_range(block.span.clone(), &lines);
    }
    text
}

pub(crate) fn markdown(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    let mut fence: Option<&str> = None;
    let (mut after_blank, mut in_literal, mut in_container) = (true, false, false);
    // Where the text of the last block starts in its line.
    let mut item_column = 0;
    for (offset, line) in lines_with_offsets(text) {
        let content = line.trim_ascii_start();
        let end = offset + line.len();
        // A fence ends with the quote that it stands in.
        fence = fence.filter(|_| content.starts_with('>') || blocks.last().is_some_and(|code| !code.is_quoted));
        if let (Some(opening), Some(code)) = (fence, blocks.last_mut()) {
            let content = if code.is_quoted { unquoted(content) } else { content };
            if content.starts_with(opening)
                && content.trim_ascii_end().bytes().all(|byte| byte == opening.as_bytes()[0])
            {
                fence = None;
            } else {
                code.span.end = end;
            }
            continue;
        }
        let was_after_blank = std::mem::replace(&mut after_blank, content.is_empty());
        if content.is_empty() {
            continue;
        }
        let (kind, inner) = classify(content);
        let last = blocks.last_mut();
        let last_kind = last.as_ref().map(|last| last.kind);
        let is_indented = line.starts_with("    ") || line.starts_with('\t') || in_literal && line.starts_with("  ");
        // In reStructuredText, any indentation makes code after one of these.
        if !is_indented {
            in_literal = content.starts_with(".. code")
                || content.trim_ascii_end().ends_with("::") && !content.starts_with(['.', ':']);
            in_container = opens_container(content);
        }
        let is_quoted = kind == Kind::Quote;
        let bare = if is_quoted { unquoted(inner) } else { inner };
        let is_under_item = last_kind == Some(Kind::Item) && line.len() - content.len() < item_column + 4;
        let is_contained = || (in_container || last_kind == Some(Kind::Item)) && starts_like_prose(content);
        if let Some(opening) = opening_fence(bare) {
            blocks.push(Block { info: bare[opening.len()..].trim(), is_quoted, ..Block::new(Kind::Code, end..end) });
            (fence, after_blank) = (Some(opening), true);
        } else if content.trim_ascii_end().bytes().all(|byte| matches!(byte, b'-' | b'=' | b'*' | b'_')) {
            after_blank = true;
        } else if let Some(last) = last.filter(|last| match last.kind {
            Kind::Paragraph | Kind::Item => !was_after_blank && kind == Kind::Paragraph && !is_field(content),
            Kind::Quote => !was_after_blank && kind == Kind::Quote,
            Kind::Code => !was_after_blank && is_indented,
            Kind::Heading(_) | Kind::Row => false,
        }) {
            last.span.end = end;
        } else if is_indented && was_after_blank && kind == Kind::Paragraph && !is_under_item && !is_contained() {
            blocks.push(Block::new(Kind::Code, offset..end));
        } else {
            blocks.push(Block::new(kind, end - inner.len()..end));
            item_column = line.len() - inner.len();
        }
    }
    blocks
}

/// A command of PowerShell starts with a capital too, but has a hyphen in it or brackets after it.
fn starts_like_prose(line: &str) -> bool {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    first.starts_with(|c: char| c.is_uppercase() || c == '<')
        && !first.contains(['-', '=', '('])
        && !rest.starts_with('(')
}

/// Where indented code ends that starts with the first of `blocks` and goes on past blank lines.
pub(crate) fn end_of_code(text: &str, blocks: &[Block<'_>]) -> usize {
    let goes_on = |[one, next]: &&[Block<'_>; 2]| {
        next.kind == Kind::Code && text[one.span.end..next.span.start].trim().is_empty()
    };
    blocks[blocks.array_windows().take_while(goes_on).count()].span.end
}

/// Whether sentences may be indented under this line: an admonition, or a tag that gives a prompt its structure.
fn opens_container(line: &str) -> bool {
    let is_tag =
        |inside: &str| inside.starts_with(char::is_lowercase) && !inside.contains('>') && !inside.starts_with("pre");
    line.starts_with("!!! ") || line.trim_ascii_end().strip_circumfix('<', '>').is_some_and(is_tag)
}

/// How much white space stands at the start of a block's first line.
pub(crate) fn indent(text: &str, block: &Block<'_>) -> usize {
    let line = text[..block.span.start].rfind('\n').map_or(0, |at| at + 1);
    text[line..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// Source code and data, where each line stands alone unless it reads as wrapped prose.
pub(crate) fn plain(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    let (mut goes_on, mut last_marker) = (false, None);
    for (offset, line) in lines_with_offsets(text) {
        let content = line.trim_ascii();
        let has_words = content.contains(char::is_alphanumeric);
        // A comment ends where its markers do.
        let marker = content.bytes().next().filter(|byte| matches!(byte, b'#' | b'/' | b'*' | b';'));
        let leaves_comment =
            std::mem::replace(&mut last_marker, marker).is_some_and(|last| last != b'/') && marker.is_none();
        match blocks.last_mut().filter(|_| goes_on && !leaves_comment) {
            Some(last) if has_words => last.span.end = offset + line.len(),
            _ if has_words => blocks.push(Block::new(Kind::Paragraph, offset..offset + line.len())),
            _ => {}
        }
        goes_on = has_words && is_wrapped_prose(content);
    }
    blocks
}

/// The rest of a line in source code, and the lines after it while they read as prose.
pub(crate) fn first_paragraph(text: &str) -> &str {
    let last = lines_with_offsets(text).skip(1).find(|(_, line)| !is_wrapped_prose(line.trim_ascii()));
    &text[..last.map_or(text.len(), |(offset, _)| offset)]
}

/// Whether a line in source code reads as part of a sentence that goes on below.
fn is_wrapped_prose(line: &str) -> bool {
    !matches!(line.as_bytes(), [.., b';' | b'{' | b'}' | b'(' | b'[' | b']' | b'>'])
        && !line.contains("= ")
        && has_running_words(line)
        && !line.contains(" # ")
        && !line.contains("\"$")
}

/// Whether a piece of source code starts with enough plain words to be a comment or a message.
pub(crate) fn has_running_words(text: &str) -> bool {
    let is_word = |word: &&[u8]| {
        let rest = &word[word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()..];
        let escapes = rest.chunks(2).take_while(|escape| escape == b"\\n").count() * 2;
        rest[escapes..].iter().all(|byte| matches!(byte, b',' | b'.' | b':' | b'"'))
    };
    let words = text.as_bytes().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.take(12).filter(is_word).take(4).count() == 4 || !text.is_ascii()
}

fn classify(line: &str) -> (Kind, &str) {
    let marker = line.as_bytes().iter().take(12).position(|byte| *byte == b' ').map_or("", |end| &line[..end]);
    let is_number = |marker: &str| marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok());
    match line.as_bytes()[0] {
        b'#' if !marker.is_empty() && marker.bytes().all(|byte| byte == b'#') => {
            (Kind::Heading(marker.len() as u8), line)
        }
        b'-' | b'*' | b'+' if marker.len() == 1 => (Kind::Item, line[1..].trim_ascii_start()),
        b'0'..=b'9' if is_number(marker) => (Kind::Item, line[marker.len()..].trim_ascii_start()),
        b'>' => (Kind::Quote, line),
        b'|' => (Kind::Row, line),
        _ => (Kind::Paragraph, line),
    }
}

/// A line such as `name: value` or `**Label:** text` stands alone, as in front matter.
fn is_field(line: &str) -> bool {
    let name = line.bytes().take_while(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte)).count();
    line.starts_with("**") && line[..line.floor_char_boundary(40)].contains(':')
        || name > 3 && line[name..].starts_with(": ")
}

fn opening_fence(line: &str) -> Option<&str> {
    let mark = *line.as_bytes().first().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let (opening, info) = line.split_at(line.bytes().take_while(|byte| *byte == mark).count());
    // A long row of tildes underlines a title in reStructuredText.
    (opening.len() >= 3 && !info.contains('`') && (mark == b'`' || opening.len() < 5)).then_some(opening)
}

/// The insides of the code spans in `text[block]`.
pub(crate) fn code_spans(text: &str, block: Span) -> Vec<Span> {
    let mut runs: Vec<Span> = Vec::new();
    for at in bytes::positions(text[block.clone()].as_bytes(), |byte| byte == b'`').map(|at| block.start + at) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    let mut spans = Vec::new();
    let mut next = 0;
    while let Some(opening) = runs.get(next) {
        let closing = runs[next + 1..].iter().take(16).position(|run| run.len() == opening.len());
        spans.extend(closing.map(|distance| opening.end..runs[next + 1 + distance].start));
        next += closing.map_or(1, |distance| distance + 2);
    }
    spans
}

/// The same for HTML's `code` elements.
pub(crate) fn code_elements(text: &str, block: Span) -> impl Iterator<Item = Span> {
    let mut at = block.start;
    std::iter::from_fn(move || {
        let start = at + text[at..block.end].find(CODE_TAG)? + CODE_TAG.len();
        at = start + text[start..block.end].find("</code>")?;
        Some(start..at)
    })
}

/// Whether `offset` is where the inside of such an element starts.
pub(crate) fn opens_element(text: &str, offset: usize) -> bool {
    text[..offset].ends_with(CODE_TAG)
}

/// Whether `offset` is where code starts that is set into a sentence.
pub(crate) fn opens_span(text: &str, offset: usize) -> bool {
    text[..offset].ends_with('`') || text[..offset].strip_suffix(CODE_TAG).is_some_and(|it| !it.ends_with("<pre>"))
}
