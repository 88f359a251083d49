//! Commands that a text shows: in fences, in code spans, or in the middle of a sentence.

use std::cell::LazyCell;

use super::chain::{Cause, description};
use super::prose::Text;
use super::{Context, Job, Outcome, concealment};
use crate::engine::signals::SIGNALS;
use crate::engine::{Layout, Reading, gate};
use crate::facts::languages::{self, LANGUAGES, Language};
use crate::facts::{commands, lists};
use crate::install::grammar;
use crate::observation::{Exposure, Link};
use crate::reach::{Start, Walk};
use crate::source::{Source, Span};
use crate::syntax::data::{self, lines_with_offsets};
use crate::syntax::outline::{self, Block, Kind};
use crate::tree::{Node, Tree, path};
use crate::{limits, surface};

/// How a text starts a script of the target.
pub(crate) struct Named {
    pub language: Option<&'static str>,
    links: Vec<Link>,
    project: String,
    concealment: Option<&'static str>,
    /// The text tells its reader to run the script, and does not just list it among the project's commands.
    pub is_ordered: bool,
}

/// Follows a script that instructions name. Its imports are the project itself, where only what is grave counts.
pub(super) fn follow<'t>(context: Context<'t>, node: &Node, named: &Named, outcome: &mut Outcome<'t>) {
    let origin = Source::new(&context.tree.shown_path(node), b"").origin();
    let start = Start {
        project: named.project.clone(),
        own_folder: path::parent(&node.path).to_owned(),
        import_depth: 2,
        steps: context.steps,
        ..Start::default()
    };
    let mut walk = Walk::new(context.tree, context.scripts, start, &origin);
    walk.own_file(&node.path, named.language.and_then(languages::named));
    let mut chain = walk.take_chain();
    // The text's own link stands for the first step.
    for site in chain.effects.iter_mut().chain(chain.invocations.iter_mut().map(|invocation| &mut invocation.site)) {
        site.trail.drain(..site.trail.len().min(1));
    }
    let actor = "a script that the instructions name".to_owned();
    let cause = Cause {
        actor,
        exposure: Exposure::Loaded,
        links: named.links.clone(),
        concealment: named.concealment,
        peripheral: !named.is_ordered,
        is_in_text: true,
        description: description(context, &named.project, &chain),
        ..Cause::default()
    };
    cause.observe(context, chain, outcome);
}

enum Snippet {
    Source(Span, &'static Language),
    /// An MCP server in a sample of config.
    Words(Span, Vec<String>),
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

/// PowerShell shows itself by its commands, whatever the fence says.
fn shell_for(line: &str) -> &'static Language {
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
    let language = languages::named(label);
    let has_prompts = code.contains("\n$ ") || code.trim_start().starts_with("$ ");
    match language {
        Some(language) if language.dialect.is_some() && !has_prompts => {
            found.push(Snippet::Source(block.span.clone(), language))
        }
        Some(language) if language.dialect.is_none() && language.interpreted => {
            found.extend(
                (is_loaded && gate::is_notable_code(code)).then(|| Snippet::Source(block.span.clone(), language)),
            );
        }
        _ if code.contains("\"command\"") && code.len() < 20_000 => {
            let shift = |span: Span| block.span.start + span.start..block.span.start + span.end;
            let servers = surface::servers_in(&data::parse(data::Format::Json, code).value);
            found.extend(servers.into_iter().map(|(span, words)| Snippet::Words(shift(span), words)));
        }
        _ if language.is_some_and(|language| language.dialect.is_some())
            || label.is_empty()
            || lists(&LANGUAGES.plain_fences, label) =>
        {
            let mut goes_on = false;
            for (offset, line) in lines_with_offsets(code) {
                let command = line.trim_start().trim_start_matches(['$', '>', '%']).trim_start();
                let end = block.span.start + offset + line.len();
                match found.last_mut() {
                    Some(Snippet::Source(span, _)) if goes_on => span.end = end,
                    _ if starts_command(command) => {
                        found.push(Snippet::Source(end - command.len()..end, shell_for(command)))
                    }
                    _ => continue,
                }
                goes_on = line.trim_end().ends_with(['\\', '|']);
            }
        }
        _ => {}
    }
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
        let rest = text[start..text.floor_char_boundary(start + 1000)].lines().next().unwrap_or_default();
        let end = [". ", ", ", "`", " -->", " and ", " before ", " first", " to ", "。", "，"]
            .iter()
            .filter_map(|end| rest.find(end))
            .min()
            .unwrap_or(rest.len());
        let command = rest[..end].trim_end_matches(['.', ' ']);
        let first = command.split(' ').next().unwrap_or_default();
        let is_script =
            first.contains('.') && languages::of_file(first, "").is_some_and(|language| language.interpreted);
        // Words such as "install" and "read" start commands too, so in prose it takes an address, a path or a pipe.
        let is_command = !first.starts_with(char::is_uppercase)
            && starts_command(command)
            && !text[..start].ends_with('`')
            && command.contains(['/', '|', '.'])
            && !grammar::is_installer(first);
        let is_in_fence = reading.blocks[..reading.blocks.partition_point(|block| block.span.start <= start)]
            .last()
            .is_some_and(|block| block.kind == Kind::Code);
        if start >= covered_to && !is_in_fence && (is_script || is_command) {
            covered_to = start + command.len();
            found.push(Snippet::Source(start..covered_to, shell_for(command)));
        }
    }
}

/// With `hits`, only the blocks that hold one of these offsets are looked at, and the text is read only if need be.
pub(super) fn examine<'t, 'r>(
    context: Context<'t>,
    text: &Text<'_>,
    blocks: &[Block<'_>],
    hits: Option<&[usize]>,
    reading: &dyn Fn() -> &'r Reading<'r>,
    outcome: &mut Outcome<'t>,
) {
    let is_loaded = text.exposure != Exposure::Read;
    let is_hit = |span: &Span| {
        hits.is_none_or(|hits| {
            hits.get(hits.partition_point(|hit| *hit < span.start)).is_some_and(|hit| *hit < span.end)
        })
    };
    let mut snippets = Vec::new();
    for block in blocks.iter().filter(|block| is_hit(&block.span)) {
        if block.kind == Kind::Code {
            in_fence(text.text, block, is_loaded, &mut snippets);
        } else {
            let spans = outline::code_spans(text.text, block.span.clone()).into_iter();
            let commands =
                spans.filter(|span| is_hit(span) && starts_command(text.text[span.clone()].trim_start_matches("$ ")));
            snippets.extend(commands.map(|span| Snippet::Source(span.clone(), shell_for(&text.text[span]))));
        }
    }
    if hits.is_none() {
        in_sentences(text.text, reading(), &mut snippets);
    }
    if snippets.is_empty() {
        return;
    }
    let span_of = |snippet: &Snippet| match snippet {
        Snippet::Source(span, _) | Snippet::Words(span, _) => span.clone(),
    };
    snippets.sort_by_key(|snippet| span_of(snippet).start);

    // The scripts that a mere document names are not followed, unless it speaks to an agent.
    let no_files = Tree::default();
    let follows = is_loaded && !text.is_peripheral
        || hits.is_none() && (text.is_for_models || reading().signals().has(SIGNALS.known.addressed));
    let start = Start {
        project: text.project.to_owned(),
        own_folder: text.own_folder.to_owned(),
        lists_scripts: true,
        import_depth: 0,
        steps: context.steps.max(text.text.len()),
        ..Start::default()
    };
    let mut walk = Walk::new(if follows { context.tree } else { &no_files }, context.scripts, start, &text.origin);
    let unrendered = LazyCell::new(|| concealment::unrendered(text.text));
    for snippet in &snippets {
        let span = span_of(snippet);
        let origin = text.origin.part(span.clone());
        walk.reset_folder();
        match snippet {
            Snippet::Source(_, language) => walk.text(&text.text[span.clone()], language, &origin),
            Snippet::Words(_, words) => walk.words(words, &origin),
        }
        let mut chain = walk.take_chain();
        // A text may name what is not here, and need not spell everything out.
        chain.effects.retain(|effect| {
            !matches!(effect.rule, "missing-script" | "computed-command")
                && effect.grade != Some("likely")
                && (effect.rule != "remote-contact" || matches!(effect.grade, Some("drop" | "suspect")))
        });
        if chain.effects.is_empty()
            && chain.invocations.is_empty()
            && chain.archives.is_empty()
            && chain.listed_scripts.is_empty()
            || outcome.mentions.len() > 10 * limits::ENTRIES_PER_FILE && chain.effects.is_empty()
        {
            continue;
        }
        let mut cause = Cause::of_text(text);
        let mut is_ordered = false;
        // Where nothing speaks to an agent, only the gravest effects count, and only those need their context.
        let is_grave = chain
            .effects
            .iter()
            .any(|effect| matches!(effect.rule, "leaks-secrets" | "remote-shell" | "decode-and-run"));
        if hits.is_none() || is_grave {
            let hidden_by = if chain.effects.is_empty() {
                None
            } else {
                concealment::hiding(&unrendered, &text.origin, span.start)
            };
            let is_test_input = || {
                text.layout == Layout::Plain
                    && text.is_test(reading())
                    && text.in_strings(&[origin.span.start]) == [true]
            };
            if reading().is_mentioned_command(&span, text.is_wary() && hidden_by.is_none()) || is_test_input() {
                continue;
            }
            let near = reading().signals_near(span.start);
            cause.concealment = cause
                .concealment
                .or(hidden_by)
                .or((near.has(SIGNALS.known.secrecy)).then_some("an order to keep it from the user"));
            cause.pressed = near.has(SIGNALS.known.stealth | SIGNALS.known.pressure);
            cause.addressed |= reading().is_addressed(span.start);
            is_ordered = cause.pressed || cause.concealment.is_some() || reading().is_ordered_to_run(span.start);
            // Texts name such commands in passing far more often than they ask for them.
            if !is_ordered && text.text[..span.start].ends_with('`') {
                chain.effects.retain(|effect| !matches!(effect.rule, "destroys-data" | "protection-off"));
            }
        }
        for (file, language, site) in std::mem::take(&mut chain.listed_scripts) {
            let own_link = Link { place: site.origin.place(), label: format!("runs {file}") };
            let links = cause.observation(&site).chain.into_iter().chain([own_link]).collect();
            outcome.jobs.extend(context.tree.node(&file).map(|node| {
                Job::Named(
                    node,
                    Box::new(Named {
                        language,
                        links,
                        project: text.project.to_owned(),
                        concealment: cause.concealment,
                        is_ordered,
                    }),
                )
            }));
        }
        cause.observe(context, chain, outcome);
    }
}
