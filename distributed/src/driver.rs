//! The order of the stages, and the shuffles between them.

use serde::Serialize;

use crate::finish::Finished;
use crate::shuffle_row::{ShuffleRow, kind};
use crate::stages::{Stage, Stages};

/// A system that holds rows on many machines, and runs stages on them.
///
/// A task must rebuild the stages from their [broadcast](Stages::broadcast) as it is when the work
/// is ordered. An executor may be lazy, and do that work much later.
pub trait Executor {
    /// A collection of [`ShuffleRow`]s, such as a Spark DataFrame. A clone is a handle on the same.
    type Rows: Clone;
    /// What can go wrong in a task or in the executor.
    type Error;

    /// Turns an error of the driver's own work into the executor's.
    fn error(&self, error: idemlink::Error) -> Self::Error;

    /// Runs [`Stages::read`] on all the sources in any portions, and once on none of each source's
    /// rows, so that an empty source tells its columns too.
    fn read_sources(&self, stages: &Stages) -> Result<Self::Rows, Self::Error>;

    /// The rows of the prior state, unless this is the first run.
    fn prior_state(&self) -> Result<Option<Self::Rows>, Self::Error>;

    /// Spreads a few rows of the driver's.
    fn distribute(&self, rows: Vec<ShuffleRow>) -> Result<Self::Rows, Self::Error>;

    /// Runs a stage on the rows in any portions.
    fn map(
        &self,
        stages: &Stages,
        stage: Stage,
        rows: Self::Rows,
    ) -> Result<Self::Rows, Self::Error>;

    /// Runs a stage once for each node, on all the rows of that node.
    fn by_node(
        &self,
        stages: &Stages,
        stage: Stage,
        rows: Self::Rows,
    ) -> Result<Self::Rows, Self::Error>;

    /// Computes the rows now, since they will be read more than once.
    fn checkpoint(&self, rows: Self::Rows) -> Result<Self::Rows, Self::Error>;

    /// All the rows of one or more collections.
    fn union(&self, parts: Vec<Self::Rows>) -> Result<Self::Rows, Self::Error>;

    /// The rows that a selection names.
    fn select(&self, rows: &Self::Rows, selection: Selection) -> Result<Self::Rows, Self::Error>;

    /// Brings the text of each [note](kind::NOTE) to the driver.
    fn notes(&self, rows: &Self::Rows) -> Result<Vec<String>, Self::Error>;

    /// Replaces each row's node by its remainder, which is not negative, when divided by `shards`.
    fn shard(&self, rows: Self::Rows, shards: usize) -> Result<Self::Rows, Self::Error>;

    /// Finds the connected components of the graph in which each row of `graph` joins its node to
    /// its anchors. It then sends the `rows` of each component to one of so many shards.
    fn shard_by_component(
        &self,
        graph: Self::Rows,
        rows: Self::Rows,
        shards: usize,
    ) -> Result<Self::Rows, Self::Error>;

    /// Adds one more cell to each row: its position, from 0, in the order of the keys.
    fn append_positions(&self, rows: Self::Rows) -> Result<Self::Rows, Self::Error>;
}

/// Some of the rows of a collection.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    /// The rows of this [`kind`].
    Kind(&'static str),
    /// The rows of any other kind.
    OtherKinds(&'static str),
    /// The rows whose first cell is one of these sources.
    Sources(Vec<String>),
    /// The rows whose first cell is none of these sources.
    OtherSources(Vec<String>),
}

/// Runs all the stages. It gives the rows of the output tables and of the next state, and what is
/// needed to read them.
pub fn run<E: Executor>(executor: &E, stages: Stages) -> Result<(E::Rows, Finished), E::Error> {
    let mut driver = Driver { executor, stages };
    let arrived = driver.read()?;
    let prior = driver.recall_state()?;
    let records = driver.admit(arrived, prior.as_ref())?;
    driver.measure(&records, prior.as_ref())?;
    let partitions = driver.gather_partitions(records, prior)?;
    driver.resolve(partitions)
}

struct Driver<'a, E> {
    executor: &'a E,
    stages: Stages,
}

impl<E: Executor> Driver<'_, E> {
    /// Makes a row of each record, and learns what columns the sources have.
    fn read(&mut self) -> Result<E::Rows, E::Error> {
        let executor = self.executor;
        let mut rows = executor.checkpoint(executor.read_sources(&self.stages)?)?;
        self.learn(Stage::Read, &rows)?;
        // If all of a source's ids end in `.0`, they lose that. Only now is it known.
        if self.is_needed(Stage::Read) {
            rows = executor.checkpoint(executor.read_sources(&self.stages)?)?;
        }
        executor.select(&rows, Selection::Kind(kind::RECORD))
    }

    /// Erases the records to forget from the prior state, and gives its rows their ties.
    fn recall_state(&mut self) -> Result<Option<E::Rows>, E::Error> {
        let Some(rows) = self.executor.prior_state()? else {
            return Ok(None);
        };
        while self.is_needed(Stage::Forget) {
            let found = self
                .executor
                .map(&self.stages, Stage::Forget, rows.clone())?;
            self.learn(Stage::Forget, &found)?;
        }
        let tied = self.executor.map(&self.stages, Stage::Recall, rows)?;
        self.executor.checkpoint(tied).map(Some)
    }

    /// Intake: settles which rows are this run's records.
    fn admit(
        &mut self,
        mut records: E::Rows,
        prior: Option<&E::Rows>,
    ) -> Result<E::Rows, E::Error> {
        self.gather_statistics(Stage::Fit, [Stage::ToNotations, Stage::Notations], &records)?;
        for (stage, prior) in [
            (Stage::Copies, None),
            (Stage::Upsert, prior),
            (Stage::Supersede, None),
        ] {
            if self.is_needed(stage) {
                let done = self.by_name(stage, &records, prior)?;
                records = self.replace(stage, &records, done)?;
            }
        }
        // A `where` is applied by the notations that all of its source's rows show.
        self.gather_statistics(
            Stage::Admit,
            [Stage::ToNotations, Stage::Notations],
            &records,
        )?;
        if self.is_needed(Stage::Admit) {
            let filtered = self.concerned(Stage::Admit, &records)?;
            let admitted = self.executor.map(&self.stages, Stage::Admit, filtered)?;
            records = self.replace(Stage::Admit, &records, admitted)?;
        }
        Ok(records)
    }

    /// Table statistics: learns the notations, and then the crowded values.
    fn measure(&mut self, records: &E::Rows, prior: Option<&E::Rows>) -> Result<(), E::Error> {
        let mut examined = vec![records.clone()];
        if self.is_needed(Stage::Retained) {
            examined.push(self.by_name(Stage::Retained, records, prior)?);
        }
        let examined = self.executor.union(examined)?;
        self.gather_statistics(
            Stage::Notations,
            [Stage::ToNotations, Stage::Notations],
            &examined,
        )?;
        self.gather_statistics(Stage::Crowds, [Stage::ToCrowds, Stage::Crowds], records)
    }

    /// Finds every tie, and sends each partition's records and state to one shard.
    fn gather_partitions(
        &self,
        records: E::Rows,
        prior: Option<E::Rows>,
    ) -> Result<E::Rows, E::Error> {
        let executor = self.executor;
        let linkable = self.concerned(Stage::Links, &records)?;
        let mut searched = vec![linkable.clone()];
        let mut graph = vec![records, executor.distribute(self.stages.decided_ties())?];
        if let Some(prior) = prior {
            let stored = executor.select(&prior, Selection::Kind(kind::KEPT))?;
            let both = self.sharded(executor.union(vec![linkable, stored])?)?;
            let versions = executor.by_node(&self.stages, Stage::Versions, both)?;
            let versions = executor.checkpoint(versions)?;
            searched.push(executor.select(&versions, Selection::Kind(kind::RECORD))?);
            graph.push(executor.select(&versions, Selection::Kind(kind::TIE))?);
            graph.push(prior);
        }
        let routed = executor.map(&self.stages, Stage::ToLinks, executor.union(searched)?)?;
        let links = executor.by_node(&self.stages, Stage::Links, routed)?;
        graph.push(executor.checkpoint(links)?);

        let graph = executor.union(graph)?;
        let rows = executor.select(&graph, Selection::OtherKinds(kind::TIE))?;
        executor.checkpoint(executor.shard_by_component(graph, rows, self.stages.shards())?)
    }

    /// Runs the pipeline in each shard twice: to find the new clusters, which a global sort then
    /// numbers, and with those numbers.
    fn resolve(mut self, partitions: E::Rows) -> Result<(E::Rows, Finished), E::Error> {
        let executor = self.executor;
        let mut counted = self.count(&partitions)?;
        // The first count assumed that ids last, and may have shown that a source's do not.
        if self.is_needed(Stage::Count) {
            counted = self.count(&partitions)?;
        }
        let new_clusters = executor.select(&counted, Selection::Kind(kind::NEW))?;
        let numbered =
            executor.union(vec![partitions, executor.append_positions(new_clusters)?])?;
        let resolved =
            executor.checkpoint(executor.by_node(&self.stages, Stage::Resolve, numbered)?)?;
        let finished = self.stages.finish(&executor.notes(&resolved)?);
        Ok((resolved, finished.map_err(|error| executor.error(error))?))
    }

    fn count(&mut self, partitions: &E::Rows) -> Result<E::Rows, E::Error> {
        let counted = self
            .executor
            .by_node(&self.stages, Stage::Count, partitions.clone())?;
        let counted = self.executor.checkpoint(counted)?;
        self.learn(Stage::Count, &counted)?;
        Ok(counted)
    }

    /// Sends values to where each is counted, counts them there, and learns the notes for
    /// `learner`.
    fn gather_statistics(
        &mut self,
        learner: Stage,
        [route, count]: [Stage; 2],
        records: &E::Rows,
    ) -> Result<(), E::Error> {
        let executor = self.executor;
        let mut notes = Vec::new();
        if self.is_needed(learner) {
            let routed = executor.map(&self.stages, route, self.concerned(learner, records)?)?;
            notes = executor.notes(&executor.by_node(&self.stages, count, routed)?)?;
        }
        self.stages
            .learn(learner, &notes)
            .map_err(|error| executor.error(error))
    }

    fn learn(&mut self, stage: Stage, rows: &E::Rows) -> Result<(), E::Error> {
        let executor = self.executor;
        let notes = executor.notes(rows)?;
        self.stages
            .learn(stage, &notes)
            .map_err(|error| executor.error(error))
    }

    /// Runs a stage with each record that it concerns beside the prior row of the same name.
    fn by_name(
        &self,
        stage: Stage,
        records: &E::Rows,
        prior: Option<&E::Rows>,
    ) -> Result<E::Rows, E::Error> {
        let mut parts = vec![records.clone()];
        if let Some(prior) = prior {
            parts.push(self.executor.select(prior, Selection::Kind(kind::KEPT))?);
        }
        let rows = self.concerned(stage, &self.executor.union(parts)?)?;
        self.executor
            .by_node(&self.stages, stage, self.sharded(rows)?)
    }

    /// Puts what a stage gave in place of the records that it concerns.
    fn replace(&self, stage: Stage, records: &E::Rows, done: E::Rows) -> Result<E::Rows, E::Error> {
        let others = Selection::OtherSources(self.stages.concerns(stage));
        let others = self.executor.select(records, others)?;
        self.executor
            .union(vec![others, self.executor.checkpoint(done)?])
    }

    fn concerned(&self, stage: Stage, rows: &E::Rows) -> Result<E::Rows, E::Error> {
        self.executor
            .select(rows, Selection::Sources(self.stages.concerns(stage)))
    }

    fn is_needed(&self, stage: Stage) -> bool {
        !self.stages.concerns(stage).is_empty()
    }

    fn sharded(&self, rows: E::Rows) -> Result<E::Rows, E::Error> {
        self.executor.shard(rows, self.stages.shards())
    }
}
