//! Commits updates: on a slice of the store where that is enough, and otherwise on all of it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use idemlink_pipeline::history::History;
use idemlink_records::RecordName;
use idemlink_store::{Commit, Store, StoreError, Turns};

use super::answers::Answers;
use super::request::ReadUpdates;
use super::{Committed, Updates};
use crate::clock::now;
use crate::error::{Error, Result};
use crate::incremental::{Context, Halt, index_whole_run};
use crate::job::Job;
use crate::lookup::on_one_thread;
use crate::whole_run::{Observer, WholeRun};

/// For up to so many records, splitting each stage among threads costs more than it saves.
const FEW_RECORDS: usize = 200;
/// Callers share a commit only up to so many records, so that none waits long for the others.
const MOST_SHARED_RECORDS: usize = 5_000;

/// A job, with what it keeps from one commit to the next.
pub(super) struct Writer {
    job: Job,
    turns: Option<Turns>,
    store: Option<Store>,
    context: Option<Context>,
}

impl Writer {
    pub fn new(job: Job) -> Self {
        Self {
            job,
            turns: None,
            store: None,
            context: None,
        }
    }

    /// Commits each request, in order, and as many together as can be.
    pub fn commit_all(&mut self, requests: &[&Updates]) -> Vec<Result<Committed>> {
        let mut results = Vec::new();
        while results.len() < requests.len() {
            let rest = &requests[results.len()..];
            match self.commit_some(rest) {
                Ok(committed) => results.extend(committed.into_iter().map(Ok)),
                Err(error) if rest.len() == 1 => results.push(Err(error)),
                // Any of them may be at fault, so each is tried alone.
                Err(_) => {
                    let (first, second) = rest.split_at(rest.len() / 2);
                    results.extend(self.commit_all(first));
                    results.extend(self.commit_all(second));
                }
            }
        }
        results
    }

    /// Commits the first request, and those after it that can share its run.
    fn commit_some(&mut self, requests: &[&Updates]) -> Result<Vec<Committed>> {
        let mut turns = match self.turns.take() {
            Some(turns) => turns,
            None => self.job.location()?.turns()?,
        };
        let turn = turns.wait()?;
        let result = self.commit_in_turn(requests);
        drop(turn);
        if matches!(result, Err(Error::Store(_))) {
            // The connections may be lost, and the context may be ahead of the store.
            *self = Self::new(self.job.clone());
        } else {
            self.turns = Some(turns);
        }
        result
    }

    fn commit_in_turn(&mut self, requests: &[&Updates]) -> Result<Vec<Committed>> {
        let can_slice = self.catch_up()?;
        let (shared, sizes) = self.read_shared(requests)?;
        let answers = Mutex::default();
        let observe: Observer = &|run, linked, identified| {
            let found = Answers::of(&shared, run, linked, identified);
            *answers.lock().expect("only this takes the lock") = found;
        };
        let is_done = can_slice && self.commit_slice(&shared, observe)?;
        if !is_done {
            self.commit_whole(&shared, observe)?;
        }
        let answers: Answers = answers.into_inner().expect("no holder of the lock panics");
        Ok(answers.split(&sizes))
    }

    /// Reads the first few requests as one. Also returns how many answers each of those gets.
    fn read_shared(&self, requests: &[&Updates]) -> Result<(ReadUpdates, Vec<usize>)> {
        let rules = self.job.rules();
        let mut shared = requests[0].read(rules)?;
        let mut sizes = vec![shared.answered.len()];
        let mut names: BTreeSet<RecordName> = BTreeSet::new();
        if requests.len() > 1 {
            names.extend(shared.records.names().cloned());
        }
        for request in &requests[1..] {
            // A request that cannot be read gets its error when it comes first.
            let Ok(read) = request.read(rules) else { break };
            if names.len() >= MOST_SHARED_RECORDS || !shared.can_join(&read, &names) {
                break;
            }
            names.extend(read.records.names().cloned());
            sizes.push(read.answered.len());
            shared.join(read);
        }
        Ok((shared, sizes))
    }

    /// Brings the context up to the store, and says whether there is one. If the store does not fit
    /// the rules in hand, a run may have used newer ones, so the rule file is read again.
    fn catch_up(&mut self) -> Result<bool> {
        if self.store.is_none() {
            self.store = Store::open(&self.job.location()?)?;
        }
        if let (Some(store), Some(context)) = (&mut self.store, &self.context)
            && store
                .version()?
                .is_some_and(|version| context.is_of(&version))
        {
            return Ok(true);
        }
        self.job.check_store_is_not_behind(self.store.as_mut())?;
        if !self.load_context()? {
            self.job = self.job.reopened()?;
            self.load_context()?;
        }
        Ok(self.context.is_some())
    }

    fn load_context(&mut self) -> Result<bool> {
        let Some(store) = &mut self.store else {
            return Ok(false);
        };
        let linker = self.job.linker();
        let earlier = self.context.take();
        self.context = settle(store.read(|store| split(Context::load(linker, store, earlier))))?;
        Ok(self.context.is_some())
    }

    /// Returns `false` if only a whole run can make these updates.
    fn commit_slice(&mut self, updates: &ReadUpdates, observe: Observer) -> Result<bool> {
        let (Some(store), Some(context)) = (&mut self.store, &mut self.context) else {
            return Ok(false);
        };
        let mut commit =
            || {
                store.read_to_write(|store| {
                    // A decision needs no turn, so one may have come since the context was loaded.
                    let caught_up = context.load_new_decisions(store);
                    split(caught_up.and_then(|()| {
                        context.update(store, &updates.records, updates.force, observe)
                    }))
                })
            };
        let result = if updates.answered.len() <= FEW_RECORDS {
            on_one_thread(commit)
        } else {
            commit()
        };
        Ok(settle(result)?.is_some())
    }

    fn commit_whole(&mut self, updates: &ReadUpdates, observe: Observer) -> Result<()> {
        self.context = None;
        let rules = self.job.rules();
        let (stored, decisions) = match &mut self.store {
            Some(store) => (store.load(|_| true)?, store.decisions()?),
            None => Default::default(),
        };
        let mut history = History::new(&stored.state, &decisions);
        history.follow_renamings(rules)?;
        let mut run = WholeRun::new(rules, &history);
        run.is_forced = updates.force;
        run.observe = observe;
        let mut outcome = run.update(history.branch(), &updates.records)?;
        outcome.list_losses();
        let summary = &mut outcome.resolution.summary;
        if !updates.force && !summary.objections.is_empty() {
            return Err(Error::Refused(std::mem::take(&mut summary.objections)));
        }

        let time = now();
        summary.time = Some(time.clone());
        let resolution = &outcome.resolution;
        let commit = Commit {
            stored: &stored,
            stored_decisions: &decisions,
            renames: &resolution.renames,
            state: &resolution.state,
            decisions: &resolution.decisions,
            results: &resolution.results,
            time: &time,
            summary: &outcome.summary_of_update(),
        };
        let store = match &mut self.store {
            Some(store) => store,
            none => none.insert(Store::create(&self.job.location()?)?),
        };
        store.commit(commit, || true)?;
        index_whole_run(store, self.job.linker(), &stored.state, &outcome, true);
        Ok(())
    }
}

/// Moves a fault of the store to the outer result, where it ends the transaction.
fn split<T>(result: Result<T, Halt>) -> Result<Result<T, Halt>, idemlink_store::Fault> {
    match result {
        Err(Halt::Store(fault)) => Err(fault),
        other => Ok(other),
    }
}

/// Returns `None` for work that needs a whole run.
fn settle<T>(result: Result<Result<T, Halt>, StoreError>) -> Result<Option<T>> {
    match result? {
        Ok(value) => Ok(Some(value)),
        Err(Halt::NeedsWholeRun(reason)) => {
            tracing::info!(reason, "linking the whole table");
            Ok(None)
        }
        Err(Halt::Store(fault)) => Err(fault.into()),
        Err(Halt::Rejected(error)) => Err(error),
    }
}
