//! The state that all requests share, and the context from which one page is rendered.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use idemlink::inspect::{ClusterSummary, EntityOverview, Inspector, Overview};
use idemlink::{Error, InputKind, Job, Result};

use crate::access::Authenticator;
use crate::labelling::TrainingSamples;
use crate::search::{Indexer, SearchIndex};

/// The state that all requests share.
pub struct App {
    pub authenticator: Authenticator,
    pub files: JobFiles,
    pub indexer: Arc<Indexer>,
    pub training_samples: TrainingSamples,
    /// An action holds this from reading the log until the decision that rests on it is stored.
    pub decision_lock: tokio::sync::Mutex<()>,
}

/// Where the job under review is.
#[derive(Clone)]
pub struct JobFiles {
    /// The path of the rule file.
    pub rules: PathBuf,
    /// A store to use in place of the one that the rule file names.
    pub store: Option<String>,
}

impl JobFiles {
    /// Reads the rule file as it is now.
    pub fn open(&self) -> Result<Job> {
        let job = Job::open(&self.rules)?;
        Ok(match &self.store {
            Some(store) => job.with_store(store),
            None => job,
        })
    }
}

/// All that a page may read while it answers one request. It sees one moment of the store.
pub struct PageContext<'c, 'a, 'r> {
    pub inspector: &'c mut Inspector<'a, 'r>,
    pub overview: &'c Overview,
    pub indexer: &'c Indexer,
    pub training_samples: &'c TrainingSamples,
    /// The name of the analyst who asks.
    pub analyst: &'c str,
    /// The path and query of the request.
    pub current_url: &'c str,
}

impl<'c> PageContext<'c, '_, '_> {
    /// The entity with this name, or the rule file's first entity if no name is given.
    pub fn entity(&self, name: Option<&str>) -> Result<&'c EntityOverview> {
        let found = self
            .overview
            .entities
            .iter()
            .find(|entity| name.is_none_or(|name| name == entity.name));
        found.ok_or_else(|| {
            Error::input(
                InputKind::UnknownName,
                format!(
                    "the rule file has no entity `{}`.",
                    name.unwrap_or_default()
                ),
            )
        })
    }

    /// The cluster that has this ID, or the one that the ID was merged into.
    pub fn cluster_summary(&mut self, entity: &str, id: &str) -> Result<ClusterSummary> {
        Ok(self.inspector.cluster_summaries(entity, &[id])?.remove(0))
    }

    /// The clusters that these IDs of the search index are now, each once. An update may have merged
    /// or retired some since the index was built.
    pub fn live_clusters(
        &mut self,
        entity: &str,
        ids: &[impl AsRef<str>],
    ) -> Result<Vec<ClusterSummary>> {
        let mut clusters = self.inspector.cluster_summaries(entity, ids)?;
        let mut seen = BTreeSet::new();
        clusters.retain(|cluster| !cluster.members.is_empty() && seen.insert(cluster.id.clone()));
        Ok(clusters)
    }

    /// The search index, which may lack the latest updates, or `None` while it is being built.
    pub fn search_index(&mut self) -> Result<Option<Arc<SearchIndex>>> {
        self.indexer.search_index(self.inspector, self.overview)
    }
}

/// Turns the error for an unknown ID or record into `None`, and leaves other errors alone.
pub fn optional<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(Error::Input(_)) => Ok(None),
        found => found.map(Some),
    }
}
