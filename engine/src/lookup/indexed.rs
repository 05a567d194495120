//! Lookups through the store's index. They load nothing first, and see each commit at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use idemlink_pipeline::partition::rows::values_of;
use idemlink_pipeline::partition::ties::Node;
use idemlink_records::RecordIx;
use idemlink_store::{Store, StoreReader, Version};

use super::place::Surroundings;
use super::probe::ProbeTable;
use super::query::NameKeys;
use super::{Answer, Query};
use crate::error::{Error, Result};
use crate::incremental::{Context, Halt, Neighbourhood, Purpose};
use crate::job::Job;
use crate::session::Session;

/// More lookups at once than this take turns, so that a store has few connections.
const MOST_SESSIONS: usize = 8;

/// A few sessions, of which each connects when the others are first found busy.
pub(super) struct IndexedLookups {
    sessions: Vec<Mutex<Session>>,
    /// Spreads the callers that must wait over the sessions.
    waiting: AtomicUsize,
}

impl IndexedLookups {
    pub fn new(job: &Job) -> Self {
        let count = rayon::current_num_threads().min(MOST_SESSIONS);
        let sessions = (0..count).map(|_| Mutex::new(Session::new(job.clone())));
        Self {
            sessions: sessions.collect(),
            waiting: AtomicUsize::new(0),
        }
    }

    /// Catches up with the store, and returns its version if it has an index to answer by.
    pub fn catch_up(&self) -> Result<Option<Version>> {
        let mut version = None;
        for (position, session) in self.sessions.iter().enumerate() {
            let mut session = session.lock().unwrap_or_else(PoisonError::into_inner);
            // An idle session is caught up too, so that it keeps nothing of a forgotten record.
            if position == 0 || session.has_context() {
                session.connect()?;
                version = session.read(|context, _| Ok(context.version().clone()))?;
            }
            if version.is_none() {
                session.reset();
            }
        }
        Ok(version)
    }

    /// The store's version, whether it has an index or not.
    pub fn stored_version(&self) -> Result<Option<Version>> {
        let mut session = self.session();
        session.connect()?;
        let version = session.store.as_mut().map(Store::version).transpose();
        Ok(version.inspect_err(|_| session.reset())?.flatten())
    }

    /// How many records the store has, if its index says so.
    pub fn record_count(&self) -> Result<Option<usize>> {
        let mut session = self.session();
        session.connect()?;
        session.read(|context, _| Ok(context.record_count()))
    }

    /// Returns `None` if this needs the whole table.
    pub fn answer(&self, query: &Query) -> Result<Option<Answer>> {
        let mut session = self.session();
        let mut ask = || {
            session.connect()?;
            session.read(|context, store| answer(context, store, query))
        };
        match ask() {
            // A server may have closed a connection that was idle.
            Err(Error::Store(_)) => ask(),
            answered => answered,
        }
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        let idle = self
            .sessions
            .iter()
            .find_map(|session| session.try_lock().ok());
        idle.unwrap_or_else(|| {
            let position = self.waiting.fetch_add(1, Ordering::Relaxed) % self.sessions.len();
            self.sessions[position]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        })
    }
}

fn answer(context: &mut Context, store: &mut StoreReader, query: &Query) -> Result<Answer, Halt> {
    let fitted = &context.fitted;
    let probe = query.probe(&fitted.rules, &mut NameKeys::default())?;
    probe.check_dates(fitted)?;
    let table = ProbeTable::named(&fitted.rules, &[&probe])?;
    if !table.admitted(&fitted.prepare(&table.table))?[0] {
        return Ok(probe.skipped(&fitted.rules, store.metadata().run));
    }
    let mut search = Neighbourhood::new(store, context, Purpose::Lookup);
    search.reach(Node::Record(probe.name.clone()));
    search.reach_from(&[(probe.name.clone(), values_of(&table.table, RecordIx(0)))]);
    let slice = search.gather()?;
    let surroundings = Surroundings {
        fitted: &context.fitted,
        state: &slice.stored.state,
        decisions: &slice.decisions,
    };
    Ok(surroundings.place_one(&probe)?)
}
