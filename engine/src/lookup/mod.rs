//! Says which clusters a new record would join, without storing anything.

mod absent;
mod answer;
mod candidates;
mod indexed;
mod place;
mod query;
mod review_candidates;
mod snapshot;

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};
use std::time::{Duration, Instant};

use idemlink_store::Version;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Job, Result};
pub(crate) use answer::Placer;
pub use answer::{Answer, Joined, Miss, Placement};
use indexed::IndexedLookups;
pub use query::Query;
use snapshot::Snapshot;

const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Answers lookups. Its clones share all that it holds, and any number of threads may ask at once.
///
/// For a job that takes updates, it asks the store's index, and so sees each commit at once. For any
/// other, it holds the last run in memory. A thread of its own then looks at the store every two seconds,
/// and loads a newer run, decision or model. Until that is done, answers come from the last one.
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
        Ok(match indexed.catch_up()? {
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
    /// Gets ready for lookups. It fails if the job has not run.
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
        if let Err(error) = Resolver(shared).refresh() {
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
        on_one_thread(|| snapshot.answer(query))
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

    /// Loads the last run, for a lookup that the index cannot answer. It serves until the store changes.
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

/// The stages split their work among a pool's threads, which for a few records costs more than the work.
pub(crate) fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local! {
        static POOL: OnceCell<ThreadPool> = const { OnceCell::new() };
    }
    POOL.with(|pool| pool.get_or_init(single_thread_pool).install(work))
}

fn single_thread_pool() -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("a thread can be started")
}
