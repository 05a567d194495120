//! Commits updates: on a slice of the store where that is enough, and otherwise on all of it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use idemlink_pipeline::history::History;
use idemlink_records::RecordName;
use idemlink_store::{Commit, Store, Turns};

use super::answers::Answers;
use super::request::ReadUpdates;
use super::{Committed, Updates};
use crate::clock::now;
use crate::error::{Error, Result};
use crate::incremental::index_whole_run;
use crate::job::Job;
use crate::session::Session;
use crate::threads::on_one_thread;
use crate::whole_run::{Observer, WholeRun};

/// For up to so many records, splitting each stage among threads costs more than it saves.
const FEW_RECORDS: usize = 200;
/// Callers share a commit only up to so many records, so that none waits long for the others.
const MOST_SHARED_RECORDS: usize = 5_000;

/// Commits to one job's store.
pub(super) struct Writer {
    session: Session,
    turns: Option<Turns>,
}

impl Writer {
    pub fn new(job: Job) -> Self {
        Self {
            session: Session::new(job),
            turns: None,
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
        let was_connected = self.turns.is_some();
        let mut turns = match self.turns.take() {
            Some(turns) if !self.session.store.as_ref().is_none_or(Store::is_replaced) => turns,
            _ => self.session.job.location()?.turns()?,
        };
        let turn = match turns.wait() {
            // A server may close a connection that is idle, or restart between two updates.
            Err(_) if was_connected => {
                self.session.reset();
                return self.commit_some(requests);
            }
            turn => turn?,
        };
        let result = self.commit_in_turn(requests);
        drop(turn);
        if matches!(result, Err(Error::Store(_))) {
            self.session.reset();
        } else {
            self.turns = Some(turns);
        }
        result
    }

    fn commit_in_turn(&mut self, requests: &[&Updates]) -> Result<Vec<Committed>> {
        self.catch_up()?;
        let (shared, sizes) = self.read_shared(requests)?;
        let answers = Mutex::default();
        let observe: Observer = &|run, linked, identified| {
            let found = Answers::of(&shared, run, linked, identified);
            *answers.lock().expect("only this takes the lock") = found;
        };
        if !self.commit_slice(&shared, observe)? {
            self.commit_whole(&shared, observe)?;
        }
        let answers: Answers = answers.into_inner().expect("no holder of the lock panics");
        self.session.job.mark_update(answers.run, now());
        Ok(answers.split(&sizes))
    }

    /// Follows what others have committed, which may bring newer rules to read the requests by.
    fn catch_up(&mut self) -> Result<()> {
        let session = &mut self.session;
        session.connect()?;
        if !session.is_current()? {
            session
                .job
                .check_store_is_not_behind(session.store.as_mut())?;
            session.read(|_, _| Ok(()))?;
        }
        Ok(())
    }

    /// Reads the first few requests as one. Also returns how many answers each of those gets.
    fn read_shared(&mut self, requests: &[&Updates]) -> Result<(ReadUpdates, Vec<usize>)> {
        let mut shared = self.read(requests[0])?;
        let mut sizes = vec![shared.answered.len()];
        let mut names: BTreeSet<RecordName> = BTreeSet::new();
        if requests.len() > 1 {
            names.extend(shared.records.names().cloned());
        }
        for request in &requests[1..] {
            // A request that cannot be read gets its error when it comes first.
            let Ok(read) = self.read(request) else { break };
            if names.len() >= MOST_SHARED_RECORDS || !shared.can_join(&read, &names) {
                break;
            }
            names.extend(read.records.names().cloned());
            sizes.push(read.answered.len());
            shared.join(read);
        }
        Ok((shared, sizes))
    }

    fn read(&mut self, request: &Updates) -> Result<ReadUpdates> {
        let Session { job, store, .. } = &mut self.session;
        request.read(job.rules(), &mut |source| {
            let Some(store) = store else {
                return Ok(false);
            };
            Ok(store.read(|store| {
                let statistics = store.metadata().sources.get(source);
                Ok(statistics.is_some_and(|statistics| !statistics.filled.is_empty()))
            })?)
        })
    }

    /// Returns `false` if only a whole run can make these updates.
    fn commit_slice(&mut self, updates: &ReadUpdates, observe: Observer) -> Result<bool> {
        let session = &mut self.session;
        if !session.has_context() {
            return Ok(false);
        }
        let mut commit = || {
            session.write(|context, store| {
                context.update(store, &updates.records, updates.force, observe)
            })
        };
        let result = if updates.answered.len() <= FEW_RECORDS {
            on_one_thread(commit)
        } else {
            commit()
        };
        Ok(result?.is_some())
    }

    fn commit_whole(&mut self, updates: &ReadUpdates, observe: Observer) -> Result<()> {
        let Session { job, store, .. } = &mut self.session;
        let rules = job.rules();
        let (stored, decisions) = match store {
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
        let store = match store {
            Some(store) => store,
            none => none.insert(Store::create(&job.location()?)?),
        };
        store.commit(commit, || true)?;
        index_whole_run(store, job.linker(), &stored.state, &outcome, true);
        Ok(())
    }
}
