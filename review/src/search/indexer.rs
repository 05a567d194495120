//! Keeps the search index in step with the store, on a background thread.
//!
//! An index from before a whole run is never used, as even its hits would tell of a record that was
//! forgotten since. One that lacks only updates is, as those may come faster than any build.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use idemlink::inspect::{Inspector, Overview};
use idemlink::{Error, InputKind, Result};

use super::search_index::{SearchIndex, SearchIndexBuilder};
use crate::app::JobFiles;

/// How often the thread looks for a new run, if no page asks for one.
const POLL_INTERVAL: Duration = Duration::from_secs(30);
/// A page waits for a build only until the build is this old, which is all that a small job needs.
const MAX_WAIT: Duration = Duration::from_secs(2);
/// A page waits for the latest updates to be indexed only if the last build took no longer than this.
const QUICK_BUILD: Duration = Duration::from_millis(500);
/// After a slower build, updates start no other for so many times as long.
const REST_PER_BUILD_TIME: u32 = 5;

/// What an index was built from. The index is outdated once any of this changes.
#[derive(PartialEq, Eq)]
struct IndexVersion {
    run: u32,
    run_time: String,
    /// The name of each entity, with its `one_per`.
    entities: Vec<(String, Option<String>)>,
}

impl IndexVersion {
    fn of(overview: &Overview) -> Self {
        let entities = overview
            .entities
            .iter()
            .map(|entity| (entity.name.clone(), entity.one_per.clone()))
            .collect();
        Self {
            run: overview.run,
            run_time: overview.time.clone(),
            entities,
        }
    }

    /// Whether the store went from this version to its present one by updates alone.
    fn lacks_only_updates(&self, present: &Self, inspector: &mut Inspector) -> Result<bool> {
        if self.entities != present.entities || !inspector.has_only_updates_after(self.run)? {
            return Ok(false);
        }
        // A restored store may have counted up to the same run again.
        let stored = inspector.runs(self.run, 1)?.pop();
        Ok(stored.is_some_and(|run| run.run == self.run && run.time == self.run_time))
    }
}

/// A finished index.
struct Built {
    version: IndexVersion,
    index: Arc<SearchIndex>,
    build_time: Duration,
    finished_at: Instant,
}

/// What the background thread and the pages share.
#[derive(Default)]
struct IndexerState {
    built: Option<Arc<Built>>,
    /// When a new index was first asked for. The thread clears this after each refresh.
    requested_at: Option<Instant>,
    /// Why the last refresh failed, if it did.
    failure: Option<String>,
}

impl IndexerState {
    /// The built index, if it is of this version.
    fn index_for(&self, version: &IndexVersion) -> Option<Arc<SearchIndex>> {
        let built = self.built.as_ref()?;
        (built.version == *version).then(|| built.index.clone())
    }
}

/// Builds the search index of each new run, and hands it to the pages.
#[derive(Default)]
pub struct Indexer {
    state: Mutex<IndexerState>,
    /// Wakes the thread when a page asks for an index, and the pages when a refresh ends.
    changed: Condvar,
}

impl Indexer {
    /// Starts the background thread, which runs until the process ends.
    pub fn start(files: JobFiles) -> Arc<Self> {
        let indexer = Arc::new(Self::default());
        let worker = indexer.clone();
        thread::spawn(move || worker.refresh_forever(&files));
        indexer
    }

    /// The index of the run in `overview`. If that is slow to come, it is one that lacks only some
    /// updates, or else `None`.
    pub fn search_index(
        &self,
        inspector: &mut Inspector,
        overview: &Overview,
    ) -> Result<Option<Arc<SearchIndex>>> {
        let version = IndexVersion::of(overview);
        let Some(usable) = self.usable(inspector, &version)? else {
            return self.wait_for(&version);
        };
        if usable.build_time <= QUICK_BUILD {
            let exact = self.wait_for(&version)?;
            return Ok(exact.or_else(|| Some(usable.index.clone())));
        }
        let rest = usable.build_time * REST_PER_BUILD_TIME;
        if usable.version != version && usable.finished_at.elapsed() > rest {
            self.state().requested_at.get_or_insert_with(Instant::now);
            self.changed.notify_all();
        }
        Ok(Some(usable.index.clone()))
    }

    /// The built index, unless more than updates lie between it and this version.
    fn usable(
        &self,
        inspector: &mut Inspector,
        version: &IndexVersion,
    ) -> Result<Option<Arc<Built>>> {
        let Some(built) = self.state().built.clone() else {
            return Ok(None);
        };
        let is_usable =
            built.version == *version || built.version.lacks_only_updates(version, inspector)?;
        Ok(is_usable.then_some(built))
    }

    /// Asks for the index of exactly this version, and waits a little for it.
    fn wait_for(&self, version: &IndexVersion) -> Result<Option<Arc<SearchIndex>>> {
        let mut state = self.state();
        // This asks twice, as the first refresh may have begun before the run was stored.
        for _ in 0..2 {
            if state.index_for(version).is_some() {
                break;
            }
            let requested_at = state.requested_at.get_or_insert_with(Instant::now);
            let timeout = MAX_WAIT.saturating_sub(requested_at.elapsed());
            self.changed.notify_all();
            let waited = self
                .changed
                .wait_timeout_while(state, timeout, |state| state.requested_at.is_some());
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        match (state.index_for(version), &state.failure) {
            (None, Some(failure)) if state.requested_at.is_none() => {
                Err(Error::input(InputKind::Unreachable, failure.clone()))
            }
            (index, _) => Ok(index),
        }
    }

    fn state(&self) -> MutexGuard<'_, IndexerState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Refreshes the index whenever a page asks for that, and otherwise at each poll.
    fn refresh_forever(&self, files: &JobFiles) {
        loop {
            let failure = self.refresh(files).err().map(|error| error.to_string());
            let mut state = self.state();
            state.failure = failure;
            state.requested_at = None;
            self.changed.notify_all();
            let waited = self
                .changed
                .wait_timeout_while(state, POLL_INTERVAL, |state| state.requested_at.is_none());
            drop(waited);
        }
    }

    /// Builds a new index, unless the one that is there will do. Updates alone call for one only
    /// when a page asks, so a server that only takes writes spends nothing on it.
    fn refresh(&self, files: &JobFiles) -> Result<()> {
        let started_at = Instant::now();
        let read = files.open()?.inspect(|inspector| {
            let overview = inspector.overview()?;
            let version = IndexVersion::of(&overview);
            let is_usable = self.usable(inspector, &version)?.is_some();
            let mut state = self.state();
            if state.index_for(&version).is_some() || (is_usable && state.requested_at.is_none()) {
                return Ok(None);
            }
            state.requested_at.get_or_insert_with(Instant::now);
            // An index that no page may use is freed before the new one is read, and outside the lock.
            let outdated = state.built.take_if(|_| !is_usable);
            drop(state);
            drop(outdated);
            let builder = SearchIndexBuilder::read(inspector, &overview)?;
            Ok(Some((version, builder)))
        })?;
        if let Some((version, builder)) = read {
            let built = Built {
                version,
                index: Arc::new(builder.build()?),
                build_time: started_at.elapsed(),
                finished_at: Instant::now(),
            };
            let replaced = self.state().built.replace(Arc::new(built));
            drop(replaced);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use idemlink::{Query, RunOptions, Updates};

    use super::*;
    use crate::app::PageContext;
    use crate::search::SearchQuery;

    const RULES: &str = "
        sources.s = { path = 's.csv', id = 'id', mode = 'upsert' }
        fields = { name = 'text', phone = 'phone' }
        entities.home.match.by_phone = 'same(phone)'";
    const ROWS: &str = "id,name,phone\n1,Ann,2125550101\n2,Ann,2125550102\n3,Ann,2125550103\n";

    /// The IDs that a page would list for "ann", or `None` if it has no index to use.
    fn found(indexer: &Indexer, files: &JobFiles) -> Option<Vec<String>> {
        let search = |inspector: &mut Inspector| {
            let overview = inspector.overview()?;
            let Some(built) = indexer.usable(inspector, &IndexVersion::of(&overview))? else {
                return Ok(None);
            };
            let index = built.index.entity("home")?;
            let query = SearchQuery::new("ann", &[], |_, _| None);
            let ids = index.ids(&index.search(&query, 0, 10)?.hits);
            let mut context = PageContext {
                inspector,
                overview: &overview,
                indexer,
                training_samples: &Default::default(),
                analyst: "ida",
                current_url: "/search",
            };
            let clusters = context.live_clusters("home", &ids)?;
            Ok(Some(
                clusters.into_iter().map(|cluster| cluster.id).collect(),
            ))
        };
        files.open().unwrap().inspect(search).unwrap()
    }

    #[test]
    fn an_index_outlasts_updates_but_not_a_whole_run() {
        let folder = tempfile::tempdir().unwrap();
        let files = JobFiles {
            rules: folder.path().join("rules.toml"),
            store: None,
        };
        std::fs::write(&files.rules, RULES).unwrap();
        std::fs::write(folder.path().join("s.csv"), ROWS).unwrap();
        let job = files.open().unwrap();
        job.run(RunOptions::default()).unwrap();
        let indexer = Indexer::default();
        indexer.refresh(&files).unwrap();
        assert_eq!(found(&indexer, &files).unwrap().len(), 3);

        let mut updates = Updates::default();
        updates.upsert("s", Query::new([("id", "2"), ("phone", "2125550101")]));
        updates.delete("s", "3");
        job.update(&updates).unwrap();
        assert_eq!(found(&indexer, &files).unwrap(), ["H0000001"]);

        job.run(RunOptions::default()).unwrap();
        assert_eq!(found(&indexer, &files), None);
    }
}
