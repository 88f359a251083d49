//! Parses a config file or front matter, and hands on its entries.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Context, Job, Outcome, concealment, editor, secrets};
use crate::limits;
use crate::observation::{Exposure, Observation};
use crate::source::{Origin, Source, Span, brief};
use crate::surface::{self, Action, CATALOG, Entry, Launch, Site};
use crate::syntax::data::{self, Format, Value};
use crate::syntax::encoding;
use crate::syntax::tags;
use crate::tree::path;

/// `lowered` is the text in lower case.
pub(super) fn examine<'t>(
    context: Context<'t>,
    source: &Arc<Source>,
    site: &Arc<Site>,
    lowered: &[u8],
    outcome: &mut Outcome<'t>,
) {
    let surface = site.surface;
    // An escape can spell any word.
    let mut marks = surface.needs.iter().chain(&["\\x", "\\u"]);
    if !surface.needs.is_empty() && !marks.any(|word| memchr::memmem::find(lowered, word.as_bytes()).is_some()) {
        return;
    }
    if !surface.general {
        secrets::examine(context, &source.origin(), site.exposure(None), outcome);
        concealment::examine_script(source, site.exposure(None), &site.chain, outcome);
    }
    let format = site.format_of(&source.path);
    let first = outcome.jobs.len();
    let root = read_keys(format, &source.text, &source.origin(), site, outcome);
    if let Some(root) = root.as_ref().filter(|_| surface.has_tags) {
        fill_tags(tags::variables(root), &mut outcome.jobs[first..]);
    }
    if let Some(root) = root
        && surface.editor
        && !editor::fill_in(context, &root, site, &mut outcome.jobs[first..])
    {
        let reason = "its variables stand for more text than the limit";
        outcome.skip(source.path.to_string(), reason, site.exposure(None), &site.chain);
    }
    if let Some(text) = surface.expands.and_then(|opening| with_words_joined(&source.text, opening)) {
        let identity = |job: &Job<'_>| if let Job::Entry(entry) = job { Some(entry.identity.clone()) } else { None };
        let (known, second): (FxHashSet<_>, _) =
            (outcome.jobs[first..].iter().map(identity).collect(), outcome.jobs.len());
        read_keys(format, &text, &source.origin().opaque(), site, outcome);
        outcome.jobs.extract_if(second.., |job| known.contains(&identity(job))).for_each(drop);
    }
    for (glob, id) in &surface.brings {
        let Some(surface) = CATALOG.by_id(id) else { continue };
        let site = Arc::new(Site { surface, ..Site::clone(site) });
        let (folder, glob) = glob
            .split_once('/')
            .map_or((site.own_folder.clone(), *glob), |(folder, glob)| (path::join(&site.own_folder, folder), glob));
        let fits = context
            .tree
            .under(&folder)
            .iter()
            .filter(|node| fast_glob::glob_match(glob, node.path[folder.len()..].trim_start_matches('/')));
        outcome.jobs.extend(
            fits.filter_map(|node| context.tree.file(&node.path)).map(|node| Job::Surface(node, Arc::clone(&site))),
        );
    }
}

fn fill_tags(variables: &[data::Pair], jobs: &mut [Job<'_>]) {
    for job in jobs {
        let Job::Entry(entry) = job else { continue };
        if let Action::Launch(Launch { command: text, .. })
        | Action::Script(text)
        | Action::Variable { value: text, .. } = &mut entry.action
            && text.contains("{{")
        {
            *text = tags::as_shell(std::mem::take(text), &[variables]);
            entry.identity += text;
            entry.origin = entry.origin.opaque();
        }
    }
}

/// The text without the variables that split a word, as it reads when they are not set.
fn with_words_joined(text: &str, opening: &str) -> Option<String> {
    let (mut joined, mut end) = (String::new(), 0);
    for inside in data::in_braces(text, opening).filter(|inside| inside.end < text.len()) {
        let (before, after) = (&text[end..inside.start - opening.len()], &text[inside.end + 1..]);
        if before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric) {
            joined += before;
            end = inside.end + 1;
        }
    }
    (end > 0).then(|| joined + &text[end..])
}

/// Gives what was parsed.
pub(super) fn read_keys(
    format: Format,
    text: &str,
    origin: &Origin,
    site: &Arc<Site>,
    outcome: &mut Outcome<'_>,
) -> Option<Value> {
    let (file, exposure) = (&origin.source.path, site.exposure(None));
    if !limits::fits(text, limits::PARSED_BYTES) {
        outcome.skip(file.to_string(), "it is too large to parse", exposure, &site.chain);
        return None;
    }
    let parsed = data::parse(format, text);
    let mut entries = surface::entries(site, &parsed.value, origin);
    let is_too_deep =
        parsed.fault.as_ref().is_some_and(|it| it.message.contains("nest") || it.message.contains("depth"));
    if is_too_deep && (exposure >= Exposure::Container || !site.surface.general) {
        outcome.skip(file.to_string(), "it nests too deeply or repeats too much", exposure, &site.chain);
    }
    if let Some(fault) = parsed.fault.filter(|_| !site.surface.is_text()) {
        let matters = !site.surface.general || site.surface.lenient && !site.dormant;
        if matters && !is_too_deep {
            let message = format!("{file} does not parse: {}", brief(&fault.message));
            outcome.observations.push(Observation::new(
                "unparsed-config",
                exposure,
                origin.part(fault.span.clone()).place(),
                message,
            ));
        }
        // Another reader may get further, so every string after the fault is taken for a command, as are those
        // before it that are named so.
        if format != Format::Yaml && (matters || is_too_deep) {
            let key_of = |span: &Span| text[..span.start].trim_end_matches(|c: char| !c.is_alphanumeric());
            let is_named_so = |span: &Span| key_of(span).ends_with("command") || key_of(span).ends_with("Command");
            let earlier = strings_after(text, 0).filter(|(span, _)| span.end < fault.span.start && is_named_so(span));
            let unread: Vec<_> = earlier.filter(|_| entries.is_empty()).collect();
            // An editor's settings also list the commands that are denied.
            let later =
                strings_after(text, fault.span.start).filter(|(span, _)| !site.surface.lenient || is_named_so(span));
            entries.extend(unread.into_iter().chain(later).map(|(span, line)| Entry {
                kind: "string",
                ..Entry::new(site, None, origin.part(span).opaque(), Action::Launch(Launch::line(&line)))
            }));
        }
    }
    if format == Format::Json && !site.surface.general {
        outcome.observations.extend(duplicates(&parsed.value).take(100).map(|(key, value)| {
            let message = format!("the key `{}` is given twice, and tools disagree on which counts", brief(key));
            Observation::new("duplicate-key", exposure, origin.part(value.span.clone()).place(), message)
        }));
    }
    if entries.len() > limits::ENTRIES_PER_FILE {
        outcome.skip(
            file.to_string(),
            "it has more entries than the limit",
            exposure.max(Exposure::Loaded),
            &site.chain,
        );
    }
    outcome.jobs.extend(entries.into_iter().map(|entry| Job::Entry(Box::new(entry))));
    Some(parsed.value)
}

/// The double-quoted strings that have a space in them, from the line of `offset` on.
fn strings_after(text: &str, offset: usize) -> impl Iterator<Item = (Span, String)> {
    let start = text[..text.floor_char_boundary(offset)].rfind('\n').unwrap_or(0);
    let is_escaped = |at: usize| text.as_bytes()[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let mut quotes = memchr::memchr_iter(b'"', &text.as_bytes()[start..])
        .map(move |at| start + at)
        .filter(move |at| !is_escaped(*at));
    let spans = std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next().unwrap_or(text.len())));
    spans
        .map(|span| (span.clone(), encoding::unescape(&text[span]).into_owned()))
        .filter(|(_, line)| line.contains(' '))
        .take(limits::ENTRIES_PER_FILE + 1)
}

fn duplicates(root: &Value) -> impl Iterator<Item = (&str, &Value)> {
    root.descendants().filter(|value| value.pairs().len() > 1).flat_map(|table| {
        let mut seen = FxHashSet::default();
        // People use a repeated `//` key for comments.
        let repeated = table
            .pairs()
            .iter()
            .filter(move |pair| !seen.insert(pair.key.as_str()) && !pair.key.starts_with(['/', '_', '$']));
        repeated.map(|pair| (pair.key.as_str(), &pair.value))
    })
}
