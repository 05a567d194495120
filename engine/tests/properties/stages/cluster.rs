//! A cluster of machines in one process, which moves shuffle rows as Spark does.

use std::collections::{BTreeMap, HashMap};

use idemlink::arrow_array::RecordBatch;
use idemlink::{Error, Linker, Result};
use idemlink_distributed::{
    Executor, Finished, RunRequest, Selection, ShuffleRow, Stage, Stages, components, kind, run,
};

#[derive(Default)]
pub struct Cluster {
    pub memory: Option<String>,
    pub state: Vec<ShuffleRow>,
}

pub type Tables = BTreeMap<String, Vec<Vec<String>>>;

type Rows = Vec<ShuffleRow>;

struct InProcess<'a> {
    cluster: &'a Cluster,
    sources: &'a [(String, RecordBatch)],
}

/// Runs a stage on another machine, which gives the rows back in another order.
fn spread(stages: &Stages, stage: Stage, portions: impl Iterator<Item = Rows>) -> Result<Rows> {
    let elsewhere = Stages::from_broadcast(&stages.broadcast())?;
    let mut done = Vec::new();
    for portion in portions {
        done.extend(elsewhere.run(stage, portion)?);
    }
    done.reverse();
    Ok(done)
}

impl Executor for InProcess<'_> {
    type Rows = Rows;
    type Error = Error;

    fn error(&self, error: Error) -> Error {
        error
    }

    fn read_sources(&self, stages: &Stages) -> Result<Rows> {
        let mut rows = Vec::new();
        for (name, batch) in self.sources {
            let half = batch.num_rows() / 2;
            rows.extend(stages.read(name, &[batch.slice(0, half)])?);
            rows.extend(stages.read(name, &[batch.slice(half, batch.num_rows() - half)])?);
        }
        Ok(rows)
    }

    fn prior_state(&self) -> Result<Option<Rows>> {
        Ok(self
            .cluster
            .memory
            .is_some()
            .then(|| self.cluster.state.clone()))
    }

    fn distribute(&self, rows: Rows) -> Result<Rows> {
        Ok(rows)
    }

    fn map(&self, stages: &Stages, stage: Stage, rows: Rows) -> Result<Rows> {
        spread(
            stages,
            stage,
            rows.chunks(rows.len() / 3 + 1).map(<[_]>::to_vec),
        )
    }

    fn by_node(&self, stages: &Stages, stage: Stage, rows: Rows) -> Result<Rows> {
        let mut groups = BTreeMap::<i64, Rows>::new();
        for row in rows {
            groups.entry(row.node).or_default().push(row);
        }
        spread(stages, stage, groups.into_values())
    }

    fn checkpoint(&self, rows: Rows) -> Result<Rows> {
        Ok(rows)
    }

    fn union(&self, parts: Vec<Rows>) -> Result<Rows> {
        Ok(parts.concat())
    }

    fn select(&self, rows: &Rows, selection: Selection) -> Result<Rows> {
        let selected = rows.iter().filter(|row| match &selection {
            Selection::Kind(kind) => row.kind == *kind,
            Selection::OtherKinds(kind) => row.kind != *kind,
            Selection::Sources(sources) => sources.contains(&row.cells[0]),
            Selection::OtherSources(sources) => !sources.contains(&row.cells[0]),
        });
        Ok(selected.cloned().collect())
    }

    fn notes(&self, rows: &Rows) -> Result<Vec<String>> {
        let notes = self.select(rows, Selection::Kind(kind::NOTE))?;
        Ok(notes.into_iter().flat_map(|note| note.cells).collect())
    }

    fn shard(&self, mut rows: Rows, shards: usize) -> Result<Rows> {
        for row in &mut rows {
            row.node = row.node.rem_euclid(shards as i64);
        }
        Ok(rows)
    }

    fn shard_by_component(&self, graph: Rows, mut rows: Rows, shards: usize) -> Result<Rows> {
        let edges = graph
            .iter()
            .flat_map(|row| row.anchors.iter().map(|&anchor| [row.node, anchor]));
        let labelled = components(edges).into_iter();
        let labels: HashMap<i64, i64> = labelled.map(|[node, label]| (node, label)).collect();
        for row in &mut rows {
            row.node = *labels.get(&row.node).unwrap_or(&row.node);
        }
        self.shard(rows, shards)
    }

    fn append_positions(&self, mut rows: Rows) -> Result<Rows> {
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        for (position, row) in rows.iter_mut().enumerate() {
            row.cells.push(position.to_string());
        }
        Ok(rows)
    }
}

fn tables(finished: &Finished, mut resolved: Rows) -> Tables {
    resolved.sort_by(|a, b| a.key.cmp(&b.key));
    let mut tables = Tables::new();
    for layout in &finished.layouts {
        let selected = resolved
            .iter()
            .filter(|row| row.kind == layout.kind)
            .enumerate()
            .filter(|(_, row)| {
                layout.node.is_none_or(|node| row.node == node as i64)
                    && layout
                        .anchor
                        .is_none_or(|anchor| row.anchors.contains(&(anchor as i64)))
            });
        let cells = |(at, row): (usize, &ShuffleRow)| {
            let rank = || (at + 1 - layout.skipped).to_string();
            layout
                .headings
                .iter()
                .map(|heading| {
                    heading
                        .cell
                        .map_or_else(rank, |cell| row.cells[cell].clone())
                })
                .collect()
        };
        let mut rows: Vec<Vec<String>> = selected.map(cells).collect();
        rows.sort();
        rows.insert(
            0,
            layout
                .headings
                .iter()
                .map(|heading| heading.name.clone())
                .collect(),
        );
        tables.insert(layout.name.clone(), rows);
    }
    tables
}

impl Cluster {
    pub fn night(
        &mut self,
        linker: &Linker,
        sources: &[(String, RecordBatch)],
        request: RunRequest,
    ) -> Result<(Tables, Finished)> {
        let request = RunRequest {
            memory: self.memory.as_deref(),
            ..request
        };
        let executor = InProcess {
            cluster: self,
            sources,
        };
        let (mut resolved, finished) = run(&executor, Stages::new(linker, request)?)?;
        let is_state = |row: &mut ShuffleRow| [kind::KEPT, kind::ID].contains(&row.kind.as_str());
        self.state = resolved.extract_if(.., is_state).collect();
        self.memory = Some(finished.memory.clone());
        Ok((tables(&finished, resolved), finished))
    }
}
