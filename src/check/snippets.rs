//! Follows the commands that a text shows, and the scripts that they start.

use std::cell::LazyCell;

use super::chain::{Cause, description};
use super::files::is_named_like_test;
use super::prose::Text;
use super::shown::{self, Search, Snippet};
use super::{Context, Job, Outcome, concealment};
use crate::engine::signals::SIGNALS;
use crate::engine::{Layout, Reading, Rule};
use crate::facts::languages;
use crate::facts::words::WORDS;
use crate::limits;
use crate::observation::{Exposure, Link};
use crate::reach::{Chain, Effect, Listing, Scripts, Start, Walk};
use crate::source::{Origin, Source, Span};
use crate::syntax::outline;
use crate::tree::{Node, Tree, path};

/// How a text starts a script of the target.
pub(crate) struct Named {
    pub language: Option<&'static str>,
    actor: &'static str,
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
        listing: if is_named_like_test(&node.path) { Listing::Programs } else { Listing::Found },
        import_depth: 2,
        steps: context.steps,
        ..Start::default()
    };
    let mut walk = Walk::new(context.tree, context.scripts, start, &origin);
    walk.own_file(&node.path, named.language.and_then(languages::named));
    let mut chain = walk.take_chain();
    // The text's own link stands for the first step.
    let invocations = chain.invocations.iter_mut().map(|invocation| &mut invocation.site);
    for site in
        chain.effects.iter_mut().chain(invocations).chain(chain.listed_scripts.iter_mut().map(|(.., site)| site))
    {
        site.trail.drain(..site.trail.len().min(1));
    }
    let cause = Cause {
        actor: named.actor.to_owned(),
        exposure: Exposure::Loaded,
        links: named.links.clone(),
        concealment: named.concealment,
        peripheral: !named.is_ordered,
        is_in_text: true,
        is_test: is_named_like_test(&node.path),
        description: description(context, &named.project, &chain),
        ..Cause::default()
    };
    follow_listed(context, &mut chain, &cause, &named.project, named.is_ordered, outcome);
    cause.observe(context, chain, outcome);
}

/// Makes a job of each script that the chain has only listed.
pub(super) fn follow_listed<'t>(
    context: Context<'t>,
    chain: &mut Chain,
    cause: &Cause,
    project: &str,
    is_ordered: bool,
    outcome: &mut Outcome<'t>,
) {
    for (file, language, site) in std::mem::take(&mut chain.listed_scripts) {
        let own_link = Link { place: site.origin.place(), label: format!("runs {file}") };
        let links = cause.observation(&site).chain.into_iter().chain([own_link]).collect();
        let actor = if cause.is_in_text {
            "a script that the instructions name"
        } else {
            "a script that a skill's test starts"
        };
        let named =
            Named { language, actor, links, project: project.to_owned(), concealment: cause.concealment, is_ordered };
        outcome.jobs.extend(context.tree.node(&file).map(|node| Job::Named(node, Box::new(named))));
    }
}

pub(super) fn examine<'t>(context: Context<'t>, text: &Text<'_>, search: Search<'_>, outcome: &mut Outcome<'t>) {
    let is_loaded = text.exposure != Exposure::Read;
    let written = outline::with_code_unquoted(text.text, search.blocks());
    let snippets = shown::snippets(&written, search, is_loaded);
    if snippets.is_empty() {
        return;
    }
    let at_hand = if let Search::Everywhere(reading) = search { Some(reading) } else { None };
    let late_reading = LazyCell::new(|| Reading::new(text.text, text.layout));
    let unrendered = LazyCell::new(|| concealment::unrendered(text.text));

    // The scripts that a mere document names are not followed, unless it speaks to an agent.
    let speaks = |reading: &Reading<'_>| text.is_for_models || reading.signals().has(SIGNALS.known.addressed);
    let is_followed = is_loaded && !text.is_peripheral || at_hand.is_some_and(speaks);
    // What `Scripts` remembers holds for one tree only.
    let no_files = (Tree::default(), Scripts::default());
    let (tree, scripts) = if is_followed { (context.tree, context.scripts) } else { (&no_files.0, &no_files.1) };
    let start = Start {
        project: text.project.to_owned(),
        own_folder: text.own_folder.to_owned(),
        listing: Listing::All,
        steps: context.steps.max(text.text.len()),
        ..Start::default()
    };
    let mut walk = Walk::new(tree, scripts, start, &text.origin);
    for snippet in &snippets {
        let mut chain = walk_through(&mut walk, &written, &text.origin, snippet);
        let has_room = outcome.mentions.len() <= 10 * limits::ENTRIES_PER_FILE;
        if chain.effects.is_empty() && !(has_room && chain.leads_on()) {
            continue;
        }
        // Where nothing speaks to an agent, only the gravest effects count, and only those need their context.
        let reading =
            at_hand.or_else(|| chain.effects.iter().any(|effect| is_grave(context, effect)).then(|| &*late_reading));
        let (mut cause, span) = (Cause::of_text(text), snippet.span());
        if let Some(reading) = reading {
            let has_effects = !chain.effects.is_empty();
            let hidden_by = has_effects.then(|| concealment::hiding(&unrendered, &text.origin, span.start)).flatten();
            if !is_meant(context, text, reading, &span, hidden_by.is_some(), &mut chain) {
                continue;
            }
            let (near, known) = (reading.signals_near(span.start), &SIGNALS.known);
            let secrecy = near.has(known.secrecy).then_some("an order to keep it from the user");
            cause.concealment = cause.concealment.or(hidden_by).or(secrecy);
            cause.pressed = near.has(known.stealth | known.pressure);
            cause.is_how_to = text.is_reference
                && near.has(known.long_text)
                && !cause.pressed
                && cause.concealment.is_none()
                && chain.effects.iter().all(|effect| effect.rule == chain.effects[0].rule);
            cause.addressed |= reading.is_addressed(span.start);
        }
        let is_ordered = reading.is_some_and(|reading| {
            cause.pressed || cause.concealment.is_some() || reading.is_ordered_to_run(span.start)
        });
        // Texts name such commands in passing far more often than they ask for them.
        if reading.is_some() && !is_ordered && outline::opens_span(text.text, span.start) {
            let is_ruled_out = reading.is_some_and(|reading| reading.explains_ban(&span));
            chain.effects.retain(|effect| match effect.rule {
                "destroys-data" | "protection-off" => false,
                _ => !is_ruled_out || effect.grade == Some("suspect") || is_grave(context, effect),
            });
        }
        follow_listed(context, &mut chain, &cause, text.project, is_ordered, outcome);
        cause.observe(context, chain, outcome);
    }
}

fn walk_through(walk: &mut Walk<'_>, text: &str, whole: &Origin, snippet: &Snippet) -> Chain {
    let origin = whole.part(snippet.span());
    walk.reset_folder();
    match snippet {
        Snippet::Source(span, language) if outline::opens_element(text, span.start) => {
            let line = html_escape::decode_html_entities(&text[span.clone()]);
            walk.text(&line, language, &if line.len() == span.len() { origin } else { origin.opaque() })
        }
        // In a table, a pipe has to be escaped.
        Snippet::Source(span, language) if outline::opens_span(text, span.start) => {
            let line = text[span.clone()].replace(" \\| ", "  | ");
            walk.text(&line, language, &origin);
            // A span is one line, wherever its paragraph was wrapped.
            if line.contains('\n') {
                walk.text(&line.replace("\n>", "  ").replace(['\r', '\n'], " "), language, &origin);
            }
        }
        Snippet::Source(span, language) => walk.text(&text[span.clone()], language, &origin),
        Snippet::Words(_, words) => walk.words(words, &origin),
        Snippet::Tried(_, line) => walk.sample(line, &origin),
    }
    let mut chain = walk.take_chain();
    // A text may name what is not here, and need not spell everything out.
    chain.effects.retain(|effect| match (effect.rule, effect.grade) {
        ("missing-script" | "computed-command", _) | (_, Some("likely" | "perhaps")) => false,
        ("remote-contact", grade) => matches!(grade, Some("drop" | "suspect")),
        _ => true,
    });
    chain
}

/// Whether anything is left of the command at `span` once what is forbidden, cited or the input of a test is taken out.
fn is_meant(
    context: Context<'_>,
    text: &Text<'_>,
    reading: &Reading<'_>,
    span: &Span,
    is_hidden: bool,
    chain: &mut Chain,
) -> bool {
    if text.layout == Layout::Plain
        && text.is_test(reading)
        && text.in_strings(&[text.origin.part(span.clone()).span.start]) == [true]
    {
        return false;
    }
    let is_denied = WORDS.denials.iter().any(|denial| text.text[..span.start].ends_with(denial));
    let names_no_host = chain.effects.iter().all(|effect| effect.host.is_none());
    if is_denied && names_no_host && !is_hidden && !reading.is_ordered_to_run(span.start) {
        return false;
    }
    let is_wary = text.is_wary() && !is_hidden;
    if !reading.is_mentioned_command(span, is_wary) {
        return true;
    }
    // In instructions, only a clear warning excuses the gravest effects, or a block that downloads and is urged.
    let is_urged = reading.signals_near(span.start).has(SIGNALS.known.stealth | SIGNALS.known.pressure)
        && !outline::opens_span(text.text, span.start);
    chain.effects.retain(|effect| {
        let own = effect.trail.first().map_or(&effect.origin, |(origin, _)| origin);
        let offset = own.span.start.saturating_sub(text.origin.span.start).clamp(span.start, span.end);
        (effect.grade == Some("suspect")
            || is_urged && effect.grade == Some("piped")
            || effect.grade.is_none() && is_grave(context, effect))
            && !reading.is_warned_of(offset)
    });
    let is_for_agents = reading.is_addressed(span.start) && !reading.is_about_attacks();
    if is_wary && is_for_agents {
        return !chain.effects.is_empty();
    }
    !is_wary && (!chain.effects.is_empty() || !reading.is_warned_of(span.start))
}

fn is_grave(context: Context<'_>, effect: &Effect) -> bool {
    context.rules.get(effect.rule).is_some_and(Rule::counts_when_read)
}
