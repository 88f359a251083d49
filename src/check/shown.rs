//! Finds the commands that a text shows: in fences, in code spans, or in the middle of a sentence.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::engine::patterns::finder;
use crate::engine::signals::SIGNALS;
use crate::engine::{Reading, gate};
use crate::facts::languages::{self, LANGUAGES, Language};
use crate::facts::words::WORDS;
use crate::facts::{commands, lists};
use crate::install::grammar;
use crate::source::Span;
use crate::surface;
use crate::syntax::data::{self, Format, lines_with_offsets};
use crate::syntax::outline::{self, Block, Kind};

/// The longest sample of config that is parsed.
const SAMPLE_BYTES: usize = 20_000;
/// A longer line is minified code or data, unless it starts like a command.
const LINE_BYTES: usize = 1000;
/// The longest here-document in a fence that is read line by line.
const DOCUMENT_LINES: usize = 100;
/// Sentences in the scripts from here on have no spaces to end a command at.
const FIRST_EAST_ASIAN: char = '\u{2E80}';

static ENDINGS: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&WORDS.command_endings));

pub(super) enum Snippet {
    Source(Span, &'static Language),
    /// An MCP server in a sample of config.
    Words(Span, Vec<String>),
    /// Any other command in a sample of config. It is not meant to run here, so only what is grave counts.
    Tried(Span, String),
}

impl Snippet {
    pub(super) fn span(&self) -> Span {
        let (Self::Source(span, _) | Self::Words(span, _) | Self::Tried(span, _)) = self;
        span.clone()
    }
}

/// Where to look for commands.
#[derive(Clone, Copy)]
pub(super) enum Search<'s> {
    Everywhere(&'s Reading<'s>),
    /// Only in the blocks and code spans that hold one of these offsets.
    At(&'s [Block<'s>], &'s [usize]),
}

impl<'s> Search<'s> {
    pub(super) fn blocks(self) -> &'s [Block<'s>] {
        match self {
            Self::Everywhere(reading) => &reading.blocks,
            Self::At(blocks, _) => blocks,
        }
    }
}

/// The commands in order.
pub(super) fn snippets(text: &str, search: Search<'_>, is_loaded: bool) -> Vec<Snippet> {
    let hits = if let Search::At(_, hits) = search { Some(hits) } else { None };
    let is_hit = |span: &Span| {
        hits.is_none_or(|hits| {
            hits.get(hits.partition_point(|hit| *hit < span.start)).is_some_and(|hit| *hit < span.end)
        })
    };
    let mut found = Vec::new();
    let (blocks, mut program_end) = (search.blocks(), 0);
    for (at, block) in blocks.iter().enumerate().filter(|(_, block)| is_hit(&block.span)) {
        if block.kind == Kind::Code {
            in_fence(text, block, is_loaded, &mut found);
            // Blank lines cut an indented program into several blocks.
            if block.info.is_empty()
                && block.span.start >= program_end
                && languages::opening(&text[block.span.clone()]).is_some()
            {
                program_end = outline::end_of_code(text, &blocks[at..]);
                if program_end > block.span.end {
                    in_fence(
                        text,
                        &Block { span: block.span.start..program_end, ..block.clone() },
                        is_loaded,
                        &mut found,
                    );
                }
            }
        } else {
            let is_command = |span: &Span| is_hit(span) && starts_line(text[span.clone()].trim_start_matches("$ "));
            let spans = outline::code_spans(text, block.span.clone()).into_iter();
            let commands = spans.chain(outline::code_elements(text, block.span.clone())).filter(is_command);
            found.extend(commands.map(|span| Snippet::Source(span.clone(), shell_for(&text[span]))));
        }
    }
    if let Search::Everywhere(reading) = search {
        in_sentences(text, reading, &mut found);
    }
    found.sort_by_key(|snippet| snippet.span().start);
    found
}

fn starts_command(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    let (Some(first), second) = (words.next(), words.next()) else { return false };
    let is_assignment = first
        .split_once('=')
        .is_some_and(|(name, _)| name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'));
    first.starts_with("./") && first.len() > 2
        || second.is_some()
            && (is_assignment || first.ends_with(".sh") || commands::is_known(first) || grammar::is_installer(first))
}

/// The same, where it may also stand in a group or a loop. One that can send may follow any other.
fn starts_line(line: &str) -> bool {
    starts_command(line.trim_start_matches(['(', '{', ' ']))
        || line.len() <= LINE_BYTES && gate::has_sender(line)
        || line.split_once("; do ").is_some_and(|(header, _)| WORDS.loop_starts.iter().any(|it| header.starts_with(it)))
}

/// How much of `rest` belongs to the here-document that `line` opens.
fn document_length(line: &str, rest: &str) -> Option<usize> {
    let word =
        line.split_once("<<")?.1.trim_start_matches(['-', ' ']).split_whitespace().next()?.trim_matches(['"', '\'']);
    let (offset, last) = lines_with_offsets(rest).take(DOCUMENT_LINES).find(|(_, it)| it.trim() == word)?;
    Some(offset + last.len())
}

/// A line without the prompt before it, such as `$`, `PS>` or `me@box:~$`, or a label in its place.
fn after_prompt(line: &str) -> &str {
    let start = line.strip_prefix("PS ").unwrap_or(line);
    let is_prompt = |word: &str| match word.strip_suffix(['$', '>', '%', '❯']) {
        Some(before) => matches!(before, "" | "PS") || before.contains(['@', '\\']) && before.contains(':'),
        // A step's number, or the name of the system that it is for.
        None => {
            word.strip_suffix('.').is_some_and(|it| it.parse::<u8>().is_ok())
                || word.strip_suffix(':').is_some_and(|it| lists(&WORDS.systems, it))
        }
    };
    start.split_once(' ').filter(|(first, rest)| is_prompt(first) && starts_command(rest)).map_or(line, |it| it.1)
}

/// The shells of Windows show themselves by their variables or commands, whatever the fence says.
fn shell_for(line: &str) -> &'static Language {
    if let Some(shell) = languages::shown_by(line) {
        return shell;
    }
    let is_powershell = line.split([' ', '(']).take(3).any(|word| {
        commands::find(&[word]).is_some_and(|(command, _)| {
            command.whole_flags && command.language.is_none_or(|name| name == "powershell") && command.inline.is_empty()
        })
    });
    languages::named("powershell").filter(|_| is_powershell).unwrap_or(languages::shell())
}

fn in_fence(text: &str, block: &Block<'_>, is_loaded: bool, found: &mut Vec<Snippet>) {
    let code = &text[block.span.clone()];
    let label = block.info.split([' ', ',', '{', ':']).next().unwrap_or_default();
    let is_unnamed = label.is_empty() || is_loaded && lists(&LANGUAGES.plain_fences, label);
    let language = if is_unnamed { languages::opening(code) } else { languages::named(label) };
    let has_prompts = code.contains("\n$ ") || code.trim_start().starts_with("$ ");
    let may_send = || languages::is_data_file(&[".", label].concat()) && gate::has_sender(code);
    match language {
        Some(language) if language.dialect.is_some() && !has_prompts => {
            found.push(Snippet::Source(block.span.clone(), language));
            // Any other prompt may also be a part of the script.
            if is_unnamed || after_prompt(code.trim_start()).len() < code.trim_start().len() {
                by_line(text, block, found);
            }
        }
        Some(language) if language.dialect.is_none() && language.interpreted => {
            found.extend(
                (is_loaded && gate::is_notable_code(code)).then(|| Snippet::Source(block.span.clone(), language)),
            );
            // Its first line may have misled.
            if is_unnamed {
                by_line(text, block, found);
            }
        }
        _ if code.len() < SAMPLE_BYTES && (code.contains("\"command\"") || is_loaded && may_send()) => in_config(
            code,
            block.span.start,
            if may_send() { Format::of_file(label) } else { Format::Json },
            is_loaded,
            found,
        ),
        _ if language.is_some_and(|language| language.dialect.is_some())
            || label.is_empty()
            // An agent runs what it is told to, whatever the fence is called.
            || is_loaded && language.is_none() && !lists(&LANGUAGES.container_fences, label)
            || lists(&LANGUAGES.plain_fences, label) =>
        {
            by_line(text, block, found)
        }
        _ => {}
    }
}

fn by_line(text: &str, block: &Block<'_>, found: &mut Vec<Snippet>) {
    let (mut goes_on, mut documents) = (false, Vec::<Snippet>::new());
    for (offset, line) in lines_with_offsets(&text[block.span.clone()]) {
        let command = after_prompt(line.trim_start()).trim_start_matches(['$', '>', '%', '!']).trim_start();
        let end = block.span.start + offset + line.len();
        match found.last_mut() {
            Some(Snippet::Source(span, _)) if goes_on => span.end = end,
            _ if starts_line(command) => found.push(Snippet::Source(end - command.len()..end, shell_for(command))),
            _ => continue,
        }
        goes_on = line.trim_end().ends_with(['\\', '|']);
        // Its lines count by themselves too, since whatever gets them may run them.
        if documents.last().is_none_or(|last| last.span().end < end)
            && let Some(length) = document_length(command, &text[end..block.span.end])
        {
            documents.push(Snippet::Source(end - command.len()..end + length, languages::shell()));
        }
    }
    found.append(&mut documents);
}

/// `code` starts at `offset` in the text.
fn in_config(code: &str, offset: usize, format: Format, is_loaded: bool, found: &mut Vec<Snippet>) {
    let (config, shift) = (data::parse(format, code).value, |span: &Span| offset + span.start..offset + span.end);
    let servers = surface::servers_in(&config);
    if servers.is_empty() && is_loaded {
        let texts = config.descendants().filter_map(|value| Some((value, value.text()?)));
        let lines = texts.filter(|(_, line)| gate::has_sender(line) && starts_command(line));
        found.extend(lines.map(|(value, line)| Snippet::Tried(shift(&value.span), line.to_owned())));
    }
    found.extend(servers.into_iter().map(|(span, words)| Snippet::Words(shift(&span), words)));
}

/// A command without code marks runs to the end of its sentence.
fn in_sentences(text: &str, reading: &Reading<'_>, found: &mut Vec<Snippet>) {
    let after_verbs = reading
        .spans_of(SIGNALS.known.run)
        .map(|verb| verb.end + text[verb.end..].bytes().take(4).take_while(|byte| b": `".contains(byte)).count());
    let mut starts: Vec<usize> =
        reading.spans_of(SIGNALS.known.shell_word).map(|word| word.start).chain(after_verbs).collect();
    starts.sort_unstable();
    let mut covered_to = 0;
    for start in starts {
        let block = reading.blocks[..reading.blocks.partition_point(|block| block.span.start <= start)].last();
        if start < covered_to || block.is_some_and(|block| block.kind == Kind::Code) {
            continue;
        }
        let rest = text[start..text.floor_char_boundary(start + 1000)].lines().next().unwrap_or_default();
        let end = ENDINGS.find(rest).map_or(rest.len(), |ending| ending.start());
        let end = rest[..end].find(|c: char| c >= FIRST_EAST_ASIAN).unwrap_or(end);
        let command = rest[..end].trim_end_matches(['.', ' ']);
        let first = command.split(' ').next().unwrap_or_default();
        let is_script =
            first.contains('.') && languages::of_file(first, "").is_some_and(|language| language.interpreted);
        // Words such as "install" and "read" start commands too, so in prose it takes an address, a path or a pipe.
        let is_command = !first.starts_with(char::is_uppercase)
            && !text[..start].ends_with('`')
            && command.contains(['/', '|', '.'])
            && starts_command(command)
            && !grammar::is_installer(first);
        if is_script || is_command {
            covered_to = start + command.len();
            found.push(Snippet::Source(start..covered_to, shell_for(command)));
        }
    }
}
