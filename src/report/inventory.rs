//! Everything that runs, loads or installs, as a tree by moment.

use std::collections::BTreeMap;

use super::Style;
use super::human::{BOLD, DIM};
use super::text::{count, escape, fit, fit_end, location, wrap};
use crate::{Catalog, Exposure, InventoryEntry, Report, Status};

/// How many of the files that one entry reaches are listed, unless more are asked for.
const REACHED: usize = 6;

struct Branch {
    text: String,
    children: Vec<Branch>,
}

fn leaf(text: String) -> Branch {
    Branch { text, children: Vec::new() }
}

fn draw(branches: &[Branch], indent: &str, out: &mut String) {
    for (at, branch) in branches.iter().enumerate() {
        let (joint, below) = if at + 1 == branches.len() { ("└─", "   ") } else { ("├─", "│  ") };
        *out += &format!("{indent}{joint} {}\n", branch.text);
        draw(&branch.children, &format!("{indent}{below}"), out);
    }
}

fn entry(entry: &InventoryEntry, style: &Style) -> Branch {
    let room = if style.verbosity > 0 { 1000 } else { style.width.saturating_sub(14).max(30) };
    let tools: Vec<&str> = entry.tools.iter().map(|id| Catalog::built_in().tool_name(id)).collect();
    let most = if style.verbosity > 0 { usize::MAX } else { REACHED };
    let mut children = vec![leaf(format!("runs    {}", fit(&entry.command, room)))];
    children.extend((!tools.is_empty()).then(|| leaf(format!("by      {}", fit(&tools.join(", "), room)))));
    children.extend(entry.reaches.iter().take(most).map(|file| leaf(format!("file    {}", fit_end(file, room)))));
    children.extend(
        (entry.reaches.len() > most)
            .then(|| leaf(format!("        and {} (-v)", count(entry.reaches.len() - most, "more file")))),
    );
    children.extend(entry.hosts.iter().map(|host| leaf(format!("host    {}", fit_end(host, room)))));
    children.extend(
        (!entry.variables.is_empty()).then(|| leaf(format!("given   {}", fit(&entry.variables.join(", "), room)))),
    );
    let title = fit(format!("{} {}", entry.kind, entry.name).trim_end(), 40);
    let place = fit_end(&location(&entry.place), (room + 9).saturating_sub(title.chars().count()).max(20));
    Branch { text: format!("{title}  {}", style.paint(DIM, place)), children }
}

pub fn inventory(report: &Report, style: &Style) -> String {
    let mut sections: BTreeMap<_, Vec<Branch>> = BTreeMap::new();
    for item in &report.inventory {
        sections.entry((item.exposure == Exposure::Dormant, item.when)).or_default().push(entry(item, style));
    }
    let title = |(is_dormant, when): (bool, crate::Moment)| {
        if is_dormant { format!("Not loaded from here; once installed, runs {when}") } else { format!("Runs {when}") }
    };
    let mut sections: Vec<(String, Vec<Branch>)> =
        sections.into_iter().map(|(key, branches)| (title(key), branches)).collect();

    let mut loaded: BTreeMap<&str, Vec<Branch>> = BTreeMap::new();
    report.loaded.iter().for_each(|(file, kind)| loaded.entry(kind).or_default().push(leaf(escape(file).into_owned())));
    sections.push((
        "Given to the agent".to_owned(),
        loaded.into_iter().map(|(kind, children)| Branch { text: count(children.len(), kind), children }).collect(),
    ));

    let mut targets: BTreeMap<_, BTreeMap<&str, _>> = BTreeMap::new();
    report
        .install_targets
        .iter()
        .for_each(|target| _ = targets.entry(target.ecosystem).or_default().entry(&target.name).or_insert(target));
    let describe = |target: &crate::InstallTarget| {
        let status = if target.status == Status::Unchecked { String::new() } else { format!(" ({})", target.status) };
        let text = format!("{}{status}", escape(&target.name));
        let place = fit_end(
            &format!("{}:{}", target.path, target.line.unwrap_or(1)),
            style.width.saturating_sub(text.chars().count() + 8).max(20),
        );
        leaf(format!("{text}  {}", style.paint(DIM, place)))
    };
    let by_ecosystem = targets.into_iter().map(|(ecosystem, named)| Branch {
        text: ecosystem.to_string(),
        children: named.into_values().map(describe).collect(),
    });
    sections.push(("Install targets".to_owned(), by_ecosystem.collect()));

    let mut out = String::new();
    for (title, branches) in sections.iter().filter(|(_, branches)| !branches.is_empty()) {
        out += &format!("{}{}\n", if out.is_empty() { "" } else { "\n" }, style.paint(BOLD, title));
        draw(branches, "", &mut out);
    }
    if out.is_empty() {
        out += "Nothing was found that runs, loads or installs.\n";
    }
    report.notes.iter().fold(out, |out, note| out + "\n" + &wrap(&escape(note), style.width, ""))
}
