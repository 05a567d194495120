//! Sorts probes into rounds, such that those of one round cannot affect each other and can be placed
//! in one run of the stages.

use std::collections::BTreeSet;

use foldhash::HashMap;
use idemlink_pipeline::partition::Partition;
use idemlink_records::{RecordIx, RecordName};

use super::reach::Reach;
use crate::incremental::signatures::Passes;

/// What two probes must not share.
#[derive(PartialEq, Eq, Hash)]
enum Claim<'a> {
    Partition(Partition),
    Name(&'a RecordName),
    /// A blocking key, by which they could be linked to each other.
    Signature(u32),
}

impl Reach<'_> {
    /// The positions of these probes, round by round. `touched` has every probe's partitions.
    pub fn rounds(
        &self,
        positions: Vec<usize>,
        touched: &[BTreeSet<Partition>],
    ) -> Vec<Vec<usize>> {
        if positions.len() <= 1 {
            return Vec::from_iter(positions.into_iter().map(|position| vec![position]));
        }
        let signatures = self.signatures();
        let mut rounds: Vec<Vec<usize>> = Vec::new();
        let mut first_free_rounds = HashMap::<Claim, usize>::default();
        for position in positions {
            let probe = self.probes[position];
            let claims = || {
                let partitions = touched[position].iter().copied().map(Claim::Partition);
                let signatures = signatures[self.table.records[position]].iter().copied();
                let name = probe.is_named().then_some(Claim::Name(&probe.name));
                partitions
                    .chain(signatures.map(Claim::Signature))
                    .chain(name)
            };
            let first_free = claims().filter_map(|claim| first_free_rounds.get(&claim).copied());
            let round = first_free.max().unwrap_or(0);
            first_free_rounds.extend(claims().map(|claim| (claim, round + 1)));
            if round == rounds.len() {
                rounds.push(Vec::new());
            }
            rounds[round].push(position);
        }
        rounds
    }

    /// For each record of the probes' table, signatures of which it shares one with each partner.
    fn signatures(&self) -> Vec<Vec<u32>> {
        let mut signatures = vec![Vec::new(); self.probes.len()];
        Passes::Linking.for_each(&self.snapshot.fitted, self.prepared, self.values, |pass| {
            for (record, of_record) in RecordIx::all(signatures.len()).zip(&mut signatures) {
                of_record.extend(pass.to_meet(record));
            }
        });
        signatures
    }
}
