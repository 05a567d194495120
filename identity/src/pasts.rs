//! What must be remembered of each record, to undo a merge or to know it when it returns.

use std::collections::BTreeMap;

use foldhash::HashSet;
use idemlink_records::{Departure, IdIx, Ledger, Mark, Past, RecordIx, RecordName};

use crate::claims::Claim;
use crate::{Succession, merges};

impl Succession<'_> {
    /// `present` holds last night's pasts of the records that are here tonight.
    pub(crate) fn pasts_after(
        &self,
        ledger: &Ledger,
        held: &[Option<IdIx>],
        present: &BTreeMap<RecordIx, &Past>,
        returns: &BTreeMap<RecordIx, Claim>,
    ) -> BTreeMap<RecordName, Past> {
        let standing = merges::standing(ledger);
        let mut pasts = self.prior.pasts.clone();
        for &record in present.keys().filter(|&&record| held[record].is_some()) {
            let past = pasts.entry(self.table.name(record)).or_default();
            past.departure = None;
            past.marks.retain(|mark| ledger.current(mark.id) == held[record]);
        }
        for (_, members) in self.clusters.iter() {
            let Some(survivor) = held[members[0]] else { continue };
            let Some(losers) = standing.get(&Mark { run: self.run, id: survivor }) else { continue };
            for &record in members {
                let brought = self.held_before(record).or_else(|| Some(returns.get(&record)?.id));
                let earlier = present.get(&record).into_iter().flat_map(|past| &past.marks).map(|mark| mark.id);
                let side = earlier.chain(brought).find(|id| *id == survivor || losers.binary_search(id).is_ok());
                if let Some(id) = side {
                    pasts.entry(self.table.name(record)).or_default().marks.push(Mark { run: self.run, id });
                }
            }
        }
        self.note_departures(held, &mut pasts);

        let losing_sides =
            standing.iter().flat_map(|(survivor, losers)| losers.iter().map(|&id| Mark { id, ..*survivor }));
        let sides: HashSet<Mark> = standing.keys().copied().chain(losing_sides).collect();
        pasts.retain(|_, past| {
            past.marks.retain(|mark| sides.contains(mark));
            *past != Past::default()
        });
        pasts
    }

    fn note_departures(&self, held: &[Option<IdIx>], pasts: &mut BTreeMap<RecordName, Past>) {
        let mut lost = self.prior.held.clone();
        for (before, _) in self.was.iter().zip(held).filter(|(_, id)| id.is_some()) {
            before.iter().for_each(|&before| lost[before] = None);
        }
        for (record, id) in RecordIx::all(lost.len()).filter_map(|record| Some((record, lost[record]?))) {
            let departure = Departure { id, values: (self.prior_digests)(record) };
            pasts.entry(self.prior_table.name(record)).or_default().departure = Some(departure);
        }
    }
}
