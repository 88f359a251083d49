//! Runs the checks over a tree until they yield no more work.
//!
//! Work goes in rounds rather than by recursion. Each round runs in parallel and is put together in order, so the result
//! does not depend on the number of threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::check::{Buffers, Context, Inclusion, Job, Outcome, Scope, entry, is_named_like_test, layout};
use crate::engine::Rules;
use crate::judge::Coverage;
use crate::limits;
use crate::observation::{Exposure, Link};
use crate::progress::Progress;
use crate::reach::Scripts;
use crate::schedule::Queue;
use crate::tree::{Node, Tree, archive};

/// The work that has been taken on, so that none is done twice and cycles end.
#[derive(Default)]
struct Seen {
    /// Each file, by its address, with a way in which it is read.
    files: FxHashSet<(usize, &'static str)>,
    live: FxHashSet<(usize, &'static str)>,
    reached: FxHashSet<(Arc<str>, Exposure, bool)>,
}

impl Seen {
    fn is_new(&mut self, job: &Job<'_>) -> bool {
        let key = |node: &Node, way: &'static str| (std::ptr::from_ref(node).addr(), way);
        let files = &mut self.files;
        match job {
            Job::Surface(node, site) => {
                // Instructions need no second reading when something imports or names them.
                if site.surface.is_text() {
                    files.insert(key(node, "named"));
                    files.extend(site.surface.imports.then_some(key(node, "imported")));
                }
                // A file that was taken for dormant may turn out to be brought in by a live one.
                let is_newly_live =
                    !site.dormant && !site.surface.is_text() && self.live.insert(key(node, site.surface.id));
                files.insert(key(node, site.surface.id)) || is_newly_live
            }
            Job::Included(node, _, Inclusion::Consulted) => files.insert(key(node, "consulted")),
            Job::Included(node, _, inclusion) => {
                let is_first = files.insert(key(node, "named"));
                if *inclusion == Inclusion::Imported { files.insert(key(node, "imported")) } else { is_first }
            }
            // A skill's own scripts are examined whether or not it names them, though its tests without their imports.
            Job::Named(node, named) => {
                let own = crate::facts::languages::of_file(&node.path, "").map(|language| language.name);
                let is_bundled = crate::facts::languages::is_script(&node.path, "")
                    && named.language.is_none_or(|language| Some(language) == own)
                    && files.contains(&key(node, "named"))
                    && !is_named_like_test(&node.path);
                // One that was only listed so far is followed again once it is ordered.
                let is_newly_ordered = named.is_ordered && files.insert(key(node, "ordered"));
                !is_bundled && (files.insert(key(node, named.language.or(own).unwrap_or("script"))) || is_newly_ordered)
            }
            Job::Archive(node, ..) => files.insert(key(node, "archive")),
            Job::Reached(script) => {
                self.reached.insert((script.source.path.clone(), script.exposure, script.is_imported))
            }
            Job::Sweep(_) | Job::Entry(_) | Job::Launches(..) => true,
        }
    }
}

/// Does a little other work, and says whether there was any.
type Meanwhile<'m> = dyn Fn() -> bool + Sync + 'm;

pub(crate) struct Examiner<'a> {
    pub rules: &'static Rules,
    pub progress: &'a Progress,
    pub is_partial: bool,
}

impl Examiner<'_> {
    pub(crate) fn examine<'t>(
        &self,
        tree: &'t Tree,
        scripts: &'t Scripts,
        scope: Scope<'_>,
        budget: &mut archive::Budget,
    ) -> (Outcome<'t>, Coverage) {
        let context =
            Context { tree, rules: self.rules, scripts, steps: limits::STEPS_PER_TRIGGER, is_partial: self.is_partial };
        let mut outcome = Outcome::default();
        let mut sweeps = layout::jobs(tree, scope, &mut outcome);
        let live: Vec<Job<'t>> = sweeps.extract_if(.., |job| !matches!(job, Job::Sweep(_))).collect();
        sweeps.retain(
            |job| matches!(job, Job::Sweep(node) if scope.changed.is_none_or(|changed| changed.contains(&node.path))),
        );
        if tree.is_stored_in_git() {
            sweeps.sort_by_cached_key(|job| if let Job::Sweep(node) = job { tree.reading_order(node) } else { None });
        }
        self.progress.add_work(sweeps.len());

        // The sweep keeps the threads busy while the rounds wait for their slowest job.
        let sweep = |batch| self.attempt(context, batch, |_| context.steps).0;
        let sweeps = Queue::new(&sweeps, &sweep);
        let mut followed = self.rounds(context, live, &|| sweeps.run_next());
        let archives = std::mem::take(&mut followed.jobs);
        outcome.append(followed);
        sweeps.finish(|| false).for_each(|swept| outcome.append(swept));

        let mut coverage = Coverage::default();
        outcome.examined.sort_unstable_by_key(|(node, size)| (std::ptr::from_ref(*node), size.is_none()));
        outcome.examined.dedup_by_key(|(node, _)| std::ptr::from_ref(*node));
        // Git's own files are examined too, but a count that has them matches nothing that the user can see.
        for (_, size) in outcome.examined.drain(..).filter(|(node, _)| !node.path.starts_with(".git/")) {
            coverage.count(size);
        }
        for job in archives {
            if let Job::Archive(node, exposure, chain) = job
                && let Err(reason) = self.open_archive(tree, node, &chain, budget, &mut outcome, &mut coverage)
            {
                outcome.skip(tree.shown_path(node), &reason, exposure, &chain);
            }
        }
        (outcome, coverage)
    }

    /// The jobs that are left in the outcome are archives.
    fn rounds<'t>(&self, context: Context<'t>, mut jobs: Vec<Job<'t>>, meanwhile: &Meanwhile<'_>) -> Outcome<'t> {
        let mut outcome = Outcome::default();
        let mut seen = Seen::default();
        while !jobs.is_empty() {
            // A script that is ordered to be run need not be followed as a listed one too.
            jobs.sort_by_key(|job| matches!(job, Job::Named(_, named) if !named.is_ordered));
            jobs.retain(|job| seen.is_new(job));
            jobs = entry::with_launches_joined(jobs);
            self.progress.add_work(jobs.len());
            let mut round = self.round(context, &jobs, meanwhile);
            outcome.jobs.extend(jobs.into_iter().filter(|job| matches!(job, Job::Archive(..))));
            jobs = std::mem::take(&mut round.jobs);
            outcome.append(round);
        }
        outcome
    }

    /// The triggers share a number of steps, and so do the other jobs, which are many and small. Those that run out
    /// share as many again, for as long as that gives each much more and spare ones are left.
    fn round<'t>(&self, context: Context<'t>, jobs: &[Job<'t>], meanwhile: &Meanwhile<'_>) -> Outcome<'t> {
        let share = |jobs: usize| (limits::STEPS / jobs.max(1)).min(context.steps);
        let triggers = jobs.iter().filter(|job| job.is_trigger()).count();
        let first = |job: &Job<'_>| share(if job.is_trigger() { triggers } else { jobs.len() - triggers });
        let attempt = |batch| self.attempt(context, batch, first);
        let (mut all, mut starved) = (Outcome::default(), Vec::new());
        for (done, unfinished) in Queue::new(jobs, &attempt).finish(meanwhile) {
            all.append(done);
            starved.extend(unfinished);
        }
        let mut given = starved.iter().map(|(job, _)| first(job)).min().unwrap_or(context.steps);
        let mut spare = limits::SPARE_STEPS;
        while !starved.is_empty() {
            let steps = share(starved.len()).min(spare / starved.len());
            if steps <= given + given / 2 {
                break;
            }
            let retry =
                |(job, own)| (job, if steps > first(job) { self.run(Context { steps, ..context }, job) } else { own });
            let retried: Vec<_> = starved.into_par_iter().map(retry).collect();
            spare = spare.saturating_sub(retried.iter().map(|(_, own)| own.steps_taken).sum());
            let (unfinished, done): (Vec<_>, Vec<_>) = retried.into_iter().partition(|(_, own)| own.ran_out_of_steps);
            done.into_iter().for_each(|(_, own)| all.append(own));
            (starved, given) = (unfinished, steps);
        }
        starved.into_iter().for_each(|(_, own)| all.append(own));
        all
    }

    /// What the jobs yield, and apart from that those which ran out of steps but could be given more.
    fn attempt<'j, 't>(
        &self,
        context: Context<'t>,
        jobs: &'j [Job<'t>],
        steps_for: impl Fn(&Job<'t>) -> usize,
    ) -> (Outcome<'t>, Vec<(&'j Job<'t>, Outcome<'t>)>) {
        let (mut done, mut starved) = (Outcome::default(), Vec::new());
        for job in jobs {
            let steps = steps_for(job);
            let own = self.run(Context { steps, ..context }, job);
            if own.ran_out_of_steps && steps < limits::STEPS_PER_TRIGGER {
                starved.push((job, own))
            } else {
                done.append(own)
            }
        }
        self.progress.advance(jobs.len());
        (done, starved)
    }

    fn run<'t>(&self, context: Context<'t>, job: &Job<'t>) -> Outcome<'t> {
        thread_local!(static BUFFERS: std::cell::RefCell<Buffers> = std::cell::RefCell::default());
        let mut outcome = Outcome::default();
        let run = || BUFFERS.with_borrow_mut(|buffers| job.run(context, buffers, &mut outcome));
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            let (path, exposure) = job.subject(context.tree);
            outcome.skip(path, "patdown failed on it, which is a bug in patdown", exposure.max(Exposure::Loaded), &[]);
        }
        outcome
    }

    fn open_archive(
        &self,
        tree: &Tree,
        node: &Node,
        chain: &[Link],
        budget: &mut archive::Budget,
        outcome: &mut Outcome<'_>,
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        if tree.archive_depth() >= limits::ARCHIVE_DEPTH {
            return Err(format!("it lies inside {} other archives", limits::ARCHIVE_DEPTH));
        }
        let bytes = tree.read(node)?;
        // A name that is only partly known may fit files that are no archives.
        if !archive::is_archive(&bytes) && str::from_utf8(&bytes).is_ok() {
            return Ok(());
        }
        let inner = Tree::of_archive(&bytes, format!("{}!/", tree.shown_path(node)), budget)
            .map_err(|error| error.to_string())?;
        let scripts = Scripts::default();
        let (found, covered) = self.examine(&inner, &scripts, Scope { given: Some(chain), ..Scope::default() }, budget);
        outcome.append_results(found);
        coverage.add(&covered);
        Ok(())
    }
}
