//! What is noted with a new decision, so that a run does what the analyst meant. A job notes it when it
//! stores the decision. A link in memory, or on Spark, notes it from its prior state.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{Circumstances, Decision, RecordIx, RecordName, State, Verdict};
use idemlink_rules::{Entity, Rules};

use crate::history::History;

/// A decision on larger clusters lists no companions, as the log would swell.
const MOST_COMPANIONS: usize = 1_000;

/// Whether a constraint could tear members off the clusters that a "same" joins.
pub fn needs_companions(entity: &Entity) -> bool {
    !entity.nevers.is_empty() || entity.one_per.is_some()
}

/// The members of two clusters that come along with a "same" on this pair.
pub fn companions(
    entity: &Entity,
    clusters: [&BTreeSet<RecordName>; 2],
    pair: [&RecordName; 2],
) -> Vec<RecordName> {
    // Two rows of a register never join, so then the decision moves only its own record.
    let has_two_rows = entity.registers.iter().any(|register| {
        clusters
            .iter()
            .all(|cluster| cluster.iter().any(|name| name.source == *register))
    });
    let members = clusters[0] | clusters[1];
    if has_two_rows || members.len() > MOST_COMPANIONS {
        return Vec::new();
    }
    members
        .into_iter()
        .filter(|name| !pair.contains(&name))
        .collect()
}

/// The members of each ID, by entity. An entity's are listed when they are first needed.
struct Members<'s> {
    state: &'s State,
    by_entity: BTreeMap<&'s str, BTreeMap<&'s str, Vec<RecordIx>>>,
}

impl<'s> Members<'s> {
    fn id_of(&self, entity: &str, record: &RecordName) -> Option<&'s str> {
        self.state
            .entity(entity)?
            .id_of(self.state.table.find(record)?.index())
    }

    fn of(&mut self, entity: &str, id: &str) -> BTreeSet<RecordName> {
        let table = &self.state.table;
        let entity = self.state.entity(entity).expect("it has this ID");
        let by_id = self.by_entity.entry(&entity.name).or_insert_with(|| {
            let mut by_id = BTreeMap::<_, Vec<_>>::new();
            for record in RecordIx::all(table.len()) {
                if let Some(id) = entity.id_of(record.index()) {
                    by_id.entry(id).or_default().push(record);
                }
            }
            by_id
        });
        by_id[id].iter().map(|&record| table.name(record)).collect()
    }

    /// The circumstances of a decision, if both its records have an ID.
    fn circumstances(&mut self, rules: &Rules, decision: &Decision) -> Option<Circumstances> {
        let entity = rules.entity(&decision.entity)?;
        let pair = [&decision.a, &decision.b];
        let [a, b] = pair.map(|record| self.id_of(&entity.name, record));
        let ids = [a?, b?];
        let mut noted = Circumstances::default();
        match decision.verdict {
            Verdict::Apart => noted.were_apart = ids[0] != ids[1],
            Verdict::Same if needs_companions(entity) => {
                let clusters = ids.map(|id| self.of(&entity.name, id));
                noted.companions = companions(entity, clusters.each_ref(), pair);
            }
            Verdict::Same | Verdict::Undo => {}
        }
        Some(noted)
    }
}

impl History<'_> {
    /// Notes the circumstances of each decision that has none, and that no run has applied. One that repeats
    /// the standing verdict on its pair takes those of that verdict, so that it changes nothing.
    pub fn note_circumstances(&mut self, rules: &Rules) {
        let applied = self.state.metadata.decisions_seen;
        if self.decisions.len() <= applied {
            return;
        }
        let mut members = Members {
            state: &self.state,
            by_entity: BTreeMap::new(),
        };
        let mut latest = BTreeMap::new();
        let mut all: Vec<Circumstances> = Vec::new();
        for (position, decision) in self.decisions.iter().enumerate() {
            let earlier = latest.insert((&decision.entity, decision.pair()), position);
            let repeated = earlier
                .filter(|&earlier: &usize| self.decisions[earlier].verdict == decision.verdict);
            let is_noted = position < applied || decision.circumstances != Circumstances::default();
            all.push(match repeated {
                _ if is_noted => decision.circumstances.clone(),
                Some(earlier) => Circumstances {
                    were_apart: all[earlier].were_apart,
                    companions: all[earlier].companions.clone(),
                    ..Circumstances::default()
                },
                None => members.circumstances(rules, decision).unwrap_or_default(),
            });
        }
        for (position, noted) in all.into_iter().enumerate().skip(applied) {
            self.decisions.to_mut()[position].circumstances = noted;
        }
    }
}
