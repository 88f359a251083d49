//! Files that are given to the model: their front matter, the shell that runs as they load, and what they bring in.

use std::sync::Arc;

use super::files::is_document;
use super::prose::Text;
use super::{Context, Inclusion, Job, Outcome, config, secrets};
use crate::engine::Layout;
use crate::facts::languages::LANGUAGES;
use crate::facts::places;
use crate::limits;
use crate::observation::{Exposure, Link, Observation};
use crate::source::{Source, Span, brief};
use crate::surface::{Action, Entry, Form, Launch, Moment, Site};
use crate::syntax::data::{self, Format};
use crate::syntax::outline::{self, Block, Kind};
use crate::tree::{Node, Resolved, path};

/// How much of a data file is read as instructions.
const CONSULTED_BYTES: usize = 32 << 10;

/// `inclusion` is none for a file that a tool finds by itself.
pub(super) fn examine<'t>(
    context: Context<'t>,
    node: &'t Node,
    source: &Arc<Source>,
    site: &Arc<Site>,
    inclusion: Option<Inclusion>,
    outcome: &mut Outcome<'t>,
) {
    let actor = match inclusion {
        None => format!("the {}", site.surface.what),
        Some(Inclusion::Bundled) if site.own_folder.is_empty() => "the text".to_owned(),
        Some(Inclusion::Bundled | Inclusion::Consulted) => "a file of the skill".to_owned(),
        Some(Inclusion::Imported) => "an imported file".to_owned(),
        Some(Inclusion::Named) => "a file that the instructions name".to_owned(),
    };
    let is_bundled = site.surface.form == Form::Skill;
    let text = Text {
        exposure: site.surface.exposure.unwrap_or(Exposure::Loaded).min(Exposure::Loaded),
        speaks_to_agents: true,
        chain: &site.chain,
        actor: &actor,
        project: &site.project,
        own_folder: if is_bundled { &site.own_folder } else { path::parent(&node.path) },
        is_bundled,
        is_reference: inclusion == Some(Inclusion::Bundled) && !site.own_folder.is_empty(),
        is_peripheral: inclusion == Some(Inclusion::Named),
        ..Text::met_in(source, Layout::Markdown, "")
    };
    if inclusion == Some(Inclusion::Consulted) {
        // The rest has been done for it as for any file of the skill.
        let text = Text { layout: Layout::Plain, speaks_to_agents: false, is_reference: true, ..text };
        return text.part(0..source.text.floor_char_boundary(CONSULTED_BYTES)).examine_requests(context, outcome);
    }
    text.examine(context, outcome);
    if inclusion == Some(Inclusion::Named) || text.exposure == Exposure::Read {
        return;
    }
    secrets::examine(context, &source.origin(), Exposure::Loaded, outcome);
    let blocks = std::cell::LazyCell::new(|| outline::markdown(&source.text));
    if inclusion.is_none() {
        if let Some(span) = data::front_matter(&source.text).filter(|_| site.surface.all_keys().next().is_some()) {
            config::read_keys(Format::Yaml, &source.text[span.clone()], &source.origin().part(span), site, outcome);
        }
        match site.surface.inline_shell {
            Some(opening) if opening.ends_with('{') => {
                inline_shell(source, data::in_braces(&source.text, opening), site, outcome)
            }
            Some(opening) if source.text.contains(opening) || source.text.contains("`!") => {
                inline_shell(source, in_backticks(&source.text, &blocks), site, outcome)
            }
            _ => {}
        }
    }
    if site.surface.imports && inclusion != Some(Inclusion::Bundled) {
        for span in imports(&source.text, &blocks) {
            include(context, &text, node, site, span, Inclusion::Imported, outcome);
        }
    }
    if inclusion != Some(Inclusion::Bundled) {
        for span in named_files(&source.text, &[".md", ".txt"]) {
            include(context, &text, node, site, span, Inclusion::Named, outcome);
        }
    }
    if is_bundled && inclusion.is_none() {
        for span in named_files(&source.text, &LANGUAGES.consulted) {
            include(context, &text, node, site, span, Inclusion::Consulted, outcome);
        }
    }
}

/// `` !`command` `` after white space, and fences that open with `!`.
fn in_backticks(text: &str, blocks: &[Block<'_>]) -> impl Iterator<Item = Span> {
    let inline = text.match_indices("!`").filter(|(at, _)| *at == 0 || text[..*at].ends_with(char::is_whitespace));
    let inline = inline.filter_map(|(at, _)| Some(at + 2..at + 2 + text[at + 2..].find('`')?));
    let fenced = blocks.iter().filter(|block| block.info.starts_with('!')).map(|block| block.span.clone());
    inline.chain(fenced)
}

fn inline_shell(source: &Arc<Source>, spans: impl Iterator<Item = Span>, site: &Arc<Site>, outcome: &mut Outcome<'_>) {
    let text = &source.text;
    let mut spans = spans.filter(|span| !text[span.clone()].trim().is_empty());
    for span in spans.by_ref().take(limits::ENTRIES_PER_FILE) {
        let command = &text[span.clone()];
        let entry = Entry::new(site, None, source.origin().part(span), Action::Launch(Launch::line(command)));
        outcome.jobs.push(Job::Entry(Box::new(Entry {
            kind: "load-time command",
            when: Moment::Invoked,
            identity: command.replace("\r\n", "\n"),
            ..entry
        })));
    }
    if spans.next().is_some() {
        outcome.skip(source.path.to_string(), "it has more commands than the limit", Exposure::Loaded, &site.chain);
    }
}

/// The paths after `@`, outside code.
fn imports(text: &str, blocks: &[Block<'_>]) -> Vec<Span> {
    let mut found = Vec::new();
    for block in blocks.iter().filter(|block| block.kind != Kind::Code && text[block.span.clone()].contains('@')) {
        let code = outline::code_spans(text, block.span.clone());
        for at in text[block.span.clone()].match_indices('@').map(|(at, _)| block.span.start + at) {
            let in_code = code.get(code.partition_point(|span| span.end <= at)).is_some_and(|span| span.contains(&at));
            if !in_code && (at == 0 || text[..at].ends_with(|c: char| c.is_whitespace() || "(*".contains(c))) {
                let mut escaped = false;
                let length = text[at + 1..]
                    .bytes()
                    .take(1000)
                    .position(|byte| !std::mem::replace(&mut escaped, byte == b'\\') && byte.is_ascii_whitespace());
                let end = text.floor_char_boundary(length.map_or(at + 1001, |length| at + 1 + length));
                found.push(at + 1..at + 1 + text[at + 1..end].trim_end_matches(['.', ',', ';', ':', ')', '*']).len());
            }
        }
    }
    found
}

/// Paths with one of these endings, in links, code spans or running text.
fn named_files(text: &str, endings: &[&str]) -> Vec<Span> {
    let is_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let endings = endings
        .iter()
        .flat_map(|ending| memchr::memmem::find_iter(text.as_bytes(), ending).map(move |at| at + ending.len()));
    let paths = endings.map(|end| end - text.as_bytes()[..end].iter().rev().take(200).take_while(is_path).count()..end);
    paths.filter(|span| !text[span.clone()].starts_with('/')).take(2000).collect()
}

fn include<'t>(
    context: Context<'t>,
    text: &Text<'_>,
    from: &Node,
    site: &Arc<Site>,
    span: Span,
    inclusion: Inclusion,
    outcome: &mut Outcome<'t>,
) {
    let written = text.text[span.clone()].replace("\\ ", " ");
    let link = |label: String| Link { place: text.origin.part(span.clone()).place(), label };
    let from_folder = |folder: &str| {
        context.tree.resolve(&match context.tree.in_home(&written) {
            Some(inside) if context.tree.node(inside).is_some() => inside.to_owned(),
            _ if path::is_absolute(&written) => written.clone(),
            _ => path::join(folder, &written),
        })
    };
    let resolved = match from_folder(path::parent(&from.path)) {
        Resolved::Other(_) if path::parent(&from.path) != site.project => from_folder(&site.project),
        resolved => resolved,
    };
    let private = match (resolved, inclusion) {
        (Resolved::File(node), Inclusion::Named)
            if !is_document(&node.path) || text.is_bundled && node.path.starts_with(&site.own_folder) =>
        {
            None
        }
        (Resolved::File(node), Inclusion::Consulted) if !node.path.starts_with(&site.own_folder) => None,
        (Resolved::File(node), _) if site.chain.len() >= limits::CHAIN_DEPTH => {
            return outcome.skip(
                context.tree.shown_path(node),
                "it lies at the end of too many imports",
                Exposure::Loaded,
                &site.chain,
            );
        }
        (Resolved::File(node), _) => {
            let verb = if inclusion == Inclusion::Imported { "imports" } else { "names" };
            let chain = site.chain.iter().cloned().chain([link(format!("{verb} {}", node.path))]).collect();
            outcome.jobs.push(Job::Included(node, Arc::new(Site { chain, ..Site::clone(site) }), inclusion));
            None
        }
        (Resolved::Outside(outside), Inclusion::Imported) => places::private(&outside).map(|place| (place, None)),
        // The user's own file, once they have made it.
        (Resolved::Other(inside), Inclusion::Imported) => places::private(&inside).map(|place| (place, Some("inside"))),
        _ => None,
    };
    if let Some((place, grade)) = private {
        let message = format!("{} imports {} ({}) into the conversation", text.actor, place.label, brief(&written));
        let observation =
            Observation::new("reaches-outside", Exposure::Loaded, link(String::new()).place, message).graded(grade);
        outcome.observations.push(Observation { chain: site.chain.clone(), ..observation });
    }
}
