//! One audit, from a target and settings to a report.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::check::{Outcome, Scope, owners};
use crate::engine::Rules;
use crate::error::Error;
use crate::examine::Examiner;
use crate::install::survey::Survey;
use crate::judge::acceptances::UserFolder;
use crate::judge::policy::Policy;
use crate::judge::{Baseline, InventoryEntry, Judge, Report};
use crate::limits;
use crate::progress::Progress;
use crate::reach::Scripts;
use crate::surface::Catalog;
use crate::target::{self, Base, Opened, Target, View};
use crate::tree::{archive, path};
use crate::trust;

pub struct Settings {
    pub rules: &'static Rules,
    /// What the user passed with `--config`.
    pub policy: Policy,
    /// Holds the user's own policy and acceptances.
    pub user_folder: Option<UserFolder>,
    pub view: View,
    pub online: bool,
    /// Once the target has acceptances, whatever runs by itself must be among them.
    pub requires_acceptance: bool,
    /// The folder of the target that the agent is started in. Its config is live, like that of the root.
    pub started_in: String,
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: Rules::built_in(),
            policy: Policy::default(),
            user_folder: None,
            view: View::default(),
            online: false,
            requires_acceptance: false,
            started_in: String::new(),
            progress: Progress::default(),
        }
    }
}

/// Threads with stacks that are deep enough for the limits on nesting.
pub(crate) static THREADS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build().expect("the system lets threads be started")
});

pub fn audit(target: &Target, settings: &Settings) -> Result<Report, Error> {
    THREADS.install(|| {
        // Reading the catalogue takes as long as listing a small folder, and is needed right after.
        rayon::spawn(|| _ = Catalog::built_in());
        audit_opened(target.name(), &target::open(target, &settings.view)?, settings)
    })
}

pub(crate) fn audit_opened(name: String, opened: &Opened, settings: &Settings) -> Result<Report, Error> {
    let Opened { tree, base, root, .. } = opened;
    let mut report = Report {
        target: name,
        root: root.clone(),
        base: base.as_ref().map(|base| base.name.clone()),
        was_online: settings.online,
        notes: opened.notes.clone(),
        ..Report::default()
    };
    let (policy, mut observations) = trust::policy_for(opened, settings, &mut report.notes)?;

    let examiner = Examiner { rules: settings.rules, progress: &settings.progress, is_partial: opened.is_given };
    let scope = Scope {
        changed: base.as_ref().map(|base| &base.changed),
        given: opened.is_given.then_some(&[]),
        started_in: &settings.started_in,
        installed: &opened.installed,
    };
    let scripts = [Scripts::default(), Scripts::default()];
    let examine = |tree, scripts| examiner.examine(tree, scripts, scope, &mut archive::Budget::default());
    let ((mut now, coverage), before) =
        rayon::join(|| examine(tree, &scripts[0]), || base.as_ref().map(|base| examine(&base.tree, &scripts[1]).0));
    let mut before = before.unwrap_or_default();
    if coverage.files == 0 && coverage.binary_files > 0 && base.is_none() {
        report.notes.push("It holds no text. To audit an archive in it, give that as the target.".to_owned());
    }
    if opened.is_given && now.inventory.iter().any(InventoryEntry::is_live) {
        report.notes.push("Scripts that its commands start were not seen. Audit the folder to follow them.".to_owned());
    }
    report.coverage = coverage;

    let base_tree = base.as_ref().map(|base| &base.tree);
    let survey = Survey { online: settings.online, root: root.as_deref(), progress: &settings.progress };
    survey.run((tree, &mut now), base_tree.map(|tree| (tree, &mut before)), &mut report);
    observations.append(&mut now.observations);
    observations.extend(opened.observations.iter().cloned());
    observations.extend(owners::unowned(tree));
    before.observations.extend(base_tree.and_then(owners::unowned));
    if opened.is_past {
        observations.iter_mut().for_each(|observation| observation.gated = false);
    }
    let baseline = match base {
        Some(base) => Baseline::Before(&before.observations, &base.renames),
        None if settings.requires_acceptance && !policy.accept.is_empty() => Baseline::Accepted,
        None => Baseline::None,
    };
    Judge { rules: settings.rules, policy: &policy, baseline }.judge(observations, &mut report);
    for finding in report.findings.iter_mut().filter(|finding| finding.needs_acceptance) {
        finding.remedy = Some(how_to_accept(settings));
    }
    report.fail_on = policy.fail_on();
    list(now, base.as_ref().map(|base| (base, &before)), &mut report);
    report.mask(settings.rules);
    // Freeing the syntax trees takes up to a tenth of an audit, and the report need not wait for it.
    drop(before);
    rayon::spawn(move || drop(scripts));
    Ok(report)
}

fn how_to_accept(Settings { view, started_in, .. }: &Settings) -> String {
    let how = match &view.diff {
        _ if view.staged => "`patdown accept --shared --staged` and stage patdown.toml".to_owned(),
        Some(base) => format!("`patdown accept --shared --diff {base}` and have a maintainer approve patdown.toml"),
        None if started_in.is_empty() => "`patdown accept`".to_owned(),
        None => "`patdown accept --for-run`".to_owned(),
    };
    format!("Review it. If it is wanted, run {how}.")
}

/// Fills in what the report lists without judging it.
fn list(now: Outcome<'_>, base: Option<(&Base, &Outcome<'_>)>, report: &mut Report) {
    let is_changed = |path: &str| base.is_none_or(|(base, _)| base.changed.contains(path));
    (report.inventory, report.loaded, report.coverage.skipped) = (now.inventory, now.loaded, now.skipped);
    report.inventory.retain(|entry| is_changed(&entry.place.path) || entry.reaches.iter().any(|file| is_changed(file)));
    // Of two readings of one command, the more exposed is kept.
    report.inventory.sort_by(|a, b| {
        (a.when, a.place.order(), &a.command, b.exposure).cmp(&(b.when, b.place.order(), &b.command, a.exposure))
    });
    report.inventory.dedup_by(|a, b| a.place == b.place && a.command == b.command);
    let skills = report.loaded.iter().filter(|(_, kind)| base.is_some() && *kind == "skill");
    let skill_folders: FxHashSet<String> = skills.map(|(file, _)| path::parent(file).to_owned()).collect();
    report.loaded.retain(|(path, _)| is_changed(path));
    report.loaded.sort();
    report.loaded.dedup_by(|a, b| a.0 == b.0);
    report.coverage.skipped.sort();
    report.coverage.skipped.dedup();
    if let Some((base, before)) = base {
        let is_in_skill = |file: &&String| path::ancestors(file).any(|it| !it.is_empty() && skill_folders.contains(it));
        let reached = report.inventory.iter().flat_map(|entry| &entry.reaches);
        report.to_review = report
            .loaded
            .iter()
            // Instructions that go may have held an agent back.
            .chain(before.loaded.iter().filter(|(path, _)| !base.renames.contains_key(path)))
            .map(|(path, _)| path)
            .chain(reached)
            .chain(base.changed.iter().filter(is_in_skill))
            .filter(|path| is_changed(path))
            .cloned()
            .collect();
        report.to_review.sort();
        report.to_review.dedup();
    }
}
