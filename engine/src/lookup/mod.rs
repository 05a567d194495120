//! Says which clusters a new record would join, without storing anything.

mod absent;
mod answer;
mod candidates;
mod indexed;
mod place;
mod probe;
mod query;
mod reach;
mod review_candidates;
mod rounds;
mod snapshot;

use std::slice;
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};
use std::time::{Duration, Instant};

use idemlink_store::Version;

use crate::threads::{on_one_thread, with_workers};
use crate::{Job, Result};
pub(crate) use answer::Placer;
pub use answer::{Answer, Joined, Miss, Placement};
use indexed::IndexedLookups;
pub use query::Query;
use snapshot::Snapshot;

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// Loading so many records takes as long as one lookup through the index.
const RECORDS_PER_LOOKUP: usize = 250;

/// Answers lookups. Its clones share all that it holds, and any number of threads may ask at once.
///
/// It asks the store's index, and so starts at once and sees each commit. Where it holds the last run
/// in memory instead, a thread of its own looks at the store every two seconds, and loads a newer run,
/// decision or model. Until that is done, answers come from the last one.
///
/// ```
/// use idemlink::{Job, Query, Records, RunOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let rules = folder.path().join("rules.toml");
/// # let text = "fields.phone = 'phone'\nentities.home.match.by_phone = 'same(phone)'";
/// # std::fs::write(&rules, text).unwrap();
/// let job = Job::open(rules)?;
/// let mut records = Records::default();
/// records.add("clinic", "7", [("phone", "(212) 555-0100")]);
/// job.run(RunOptions { records, ..RunOptions::default() })?;
///
/// let resolver = job.resolver()?;
/// let answer = resolver.lookup(&Query::new([("phone", "2125550100")]))?;
/// assert_eq!(answer.id("home"), Some("H0000001"));
/// # Ok::<(), idemlink::Error>(())
/// ```
#[derive(Clone)]
pub struct Resolver(Arc<Shared>);

struct Shared {
    takes_updates: bool,
    indexed: IndexedLookups,
    view: RwLock<View>,
    /// Held while the view is renewed.
    job: Mutex<Job>,
}

/// The store as it was last seen.
#[derive(Clone)]
enum View {
    Indexed(Version),
    InMemory(Arc<Snapshot>),
}

impl View {
    fn load(job: &Job, indexed: &IndexedLookups) -> Result<Self> {
        let mut version = indexed.catch_up()?;
        if version.is_none() {
            // Without an index, lookups only start more slowly. The store may well be read-only.
            match job.build_index_if_idle() {
                Ok(()) => version = indexed.catch_up()?,
                Err(error) => tracing::info!("the store gets no index: {error}"),
            }
        }
        Ok(match version {
            Some(version) => Self::Indexed(version),
            None => Self::InMemory(Arc::new(Snapshot::load(job)?)),
        })
    }

    fn version(&self) -> &Version {
        match self {
            Self::Indexed(version) => version,
            Self::InMemory(snapshot) => snapshot.version(),
        }
    }
}

impl Job {
    /// Gets ready for lookups, and [builds the index](Self::build_index) if a large store has none. It
    /// fails if the job has not run.
    pub fn resolver(&self) -> Result<Resolver> {
        let indexed = IndexedLookups::new(self);
        let shared = Arc::new(Shared {
            takes_updates: self.rules().takes_updates(),
            view: RwLock::new(View::load(self, &indexed)?),
            indexed,
            job: Mutex::new(self.clone()),
        });
        let watched = Arc::downgrade(&shared);
        std::thread::spawn(move || watch(&watched));
        Ok(Resolver(shared))
    }
}

/// Refreshes the resolver until its last clone is dropped. It pauses for at least as long as it has
/// worked, so that a stream of decisions leaves time for lookups, and for longer after each
/// failure.
fn watch(shared: &Weak<Shared>) {
    let mut pause = POLL_INTERVAL;
    loop {
        std::thread::sleep(pause);
        let Some(shared) = shared.upgrade() else {
            return;
        };
        let start = Instant::now();
        if let Err(error) = with_workers(|| Resolver(shared).refresh()) {
            tracing::warn!("Lookups go on with the run that is loaded: {error}");
            pause = (2 * pause).min(30 * POLL_INTERVAL).max(start.elapsed());
        } else {
            pause = POLL_INTERVAL.max(start.elapsed());
        }
    }
}

impl Resolver {
    fn view(&self) -> View {
        let view = self.0.view.read();
        view.unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set_view(&self, new: View) {
        let mut current = self.0.view.write().unwrap_or_else(PoisonError::into_inner);
        let old = std::mem::replace(&mut *current, new);
        // Freeing a snapshot takes time, so lookups get the lock back first.
        drop(current);
        drop(old);
    }

    /// The run that it last saw. Answers come from that one or a later one, and say which.
    pub fn run(&self) -> u32 {
        self.view().version().run()
    }

    /// Catches up with the store now, and reads the rule file again if it has to. Returns whether
    /// anything was new.
    pub fn refresh(&self) -> Result<bool> {
        let mut job = self.0.job.lock().unwrap_or_else(PoisonError::into_inner);
        if job.last_version()? == *self.view().version() {
            return Ok(false);
        }
        *job = job.reopened()?;
        self.set_view(View::load(&job, &self.0.indexed)?);
        Ok(true)
    }

    /// Says what the next run would do with this record, if it were the only change.
    pub fn lookup(&self, query: &Query) -> Result<Answer> {
        if self.is_behind()? {
            self.refresh()?;
        }
        let snapshot = match self.view() {
            View::InMemory(snapshot) => snapshot,
            View::Indexed(_) => match on_one_thread(|| self.0.indexed.answer(query))? {
                Some(answer) => return Ok(answer),
                None => self.load_snapshot()?,
            },
        };
        let mut answers = on_one_thread(|| snapshot.answer_all(slice::from_ref(query)));
        answers.pop().expect("each query has an answer")
    }

    /// Gives each query the answer or the error that [`lookup`](Self::lookup) would, so no record is
    /// matched with another of them. For many queries it is far quicker, and loads the last run into
    /// memory.
    pub fn lookup_many(&self, queries: &[Query]) -> Result<Vec<Result<Answer>>> {
        if self.is_behind()? {
            self.refresh()?;
        }
        let snapshot = match self.view() {
            _ if queries.len() <= 1 => None,
            View::InMemory(snapshot) => Some(snapshot),
            View::Indexed(_) => {
                let records = self.0.indexed.record_count()?.unwrap_or(0);
                let are_many = queries.len() * RECORDS_PER_LOOKUP >= records;
                are_many.then(|| self.load_snapshot()).transpose()?
            }
        };
        Ok(match snapshot {
            Some(snapshot) => snapshot.answer_all(queries),
            None => queries.iter().map(|query| self.lookup(query)).collect(),
        })
    }

    /// Whether it holds a run in memory that an update may have outdated.
    fn is_behind(&self) -> Result<bool> {
        match self.view() {
            View::InMemory(snapshot) if self.0.takes_updates => {
                let version = self.0.indexed.stored_version()?;
                Ok(version.is_some_and(|version| !version.has_state_of(snapshot.version())))
            }
            View::InMemory(_) | View::Indexed(_) => Ok(false),
        }
    }

    /// Loads the last run, for lookups that the index cannot answer, or not as quickly. It serves until the store changes.
    fn load_snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut job = self.0.job.lock().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have done it meanwhile.
        if let View::InMemory(snapshot) = self.view() {
            return Ok(snapshot);
        }
        *job = job.reopened()?;
        let snapshot = Arc::new(Snapshot::load(&job)?);
        self.set_view(View::InMemory(Arc::clone(&snapshot)));
        Ok(snapshot)
    }
}
