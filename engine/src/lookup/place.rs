//! Places a lookup's record among the partitions that it touches.
//!
//! A lookup has no matching logic of its own. It runs the pipeline's stages on those partitions and the
//! record.

use idemlink_fields::NotationKind;
use idemlink_pipeline::counter::IdCounter;
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::link::{Details, link_in_detail};
use idemlink_pipeline::prepare::Prepared;
use idemlink_pipeline::run::Run;
use idemlink_pipeline::statistics::NotationFinder;
use idemlink_records::{Decision, FieldIx, RecordIx, State};

use super::answer::{Answer, Placement, Placer};
use super::query::Probe;
use crate::error::{Error, InputKind, Result};

impl Probe {
    /// Prepares the record, unless it fails its source's `where`.
    pub fn admit<'a>(&'a self, fitted: &'a Fitted) -> Result<Option<Prepared<'a>>> {
        self.check_dates(fitted)?;
        let prepared = fitted.prepare(&self.table);
        let source = fitted.rules.source(&self.name.source);
        let meets = prepared.records_meeting(source.and_then(|source| source.filter.as_ref()))?;
        Ok(meets.is_none_or(|meets| meets[0]).then_some(prepared))
    }

    /// Refuses a date that reads two ways, where a run would. A number needs no check, as it is
    /// read by the decimal mark of its column.
    fn check_dates(&self, fitted: &Fitted) -> Result<()> {
        let rules = &fitted.rules;
        let finder = NotationFinder {
            rules,
            cleaners: &fitted.preparer.cleaners,
            earlier: &fitted.preparer.statistics,
        };
        for field in FieldIx::all(rules.fields.len()) {
            if rules.fields[field].field_type().notation_kind() != Some(NotationKind::DateOrder) {
                continue;
            }
            let Err(error) = finder.of_field(&self.table, field) else {
                continue;
            };
            if rules.source(&self.name.source).is_some() {
                return Err(error.into());
            }
            let message =
                "a date here reads two ways. Write it as 2022-03-07, or name its `source`.";
            return Err(Error::input(InputKind::Record, message));
        }
        Ok(())
    }

    /// The answer for a record that a run would skip.
    pub fn skipped(&self, fitted: &Fitted, run: u32) -> Answer {
        let entities = fitted.rules.entities.iter();
        self.answer(run, entities.map(Placement::nowhere).collect())
    }

    fn answer(&self, run: u32, entities: Vec<Placement>) -> Answer {
        Answer {
            run,
            record: None,
            entities,
            unused: self.unused.clone(),
        }
    }

    /// Says where the record goes, given the state and the decisions of all that it touches.
    pub fn place(&self, fitted: &Fitted, slice: &State, decisions: &[Decision]) -> Result<Answer> {
        let with_probe = self.among(
            &slice.table,
            &Vec::from_iter(RecordIx::all(slice.table.len())),
        );
        let input = fitted.receive(History::new(slice, decisions), with_probe.table)?;
        let is_forgotten = !input.followed.renumbering.skipped.is_empty();
        if is_forgotten {
            return Ok(self.skipped(fitted, slice.metadata.run));
        }

        let run = Run::new(&input);
        let mut linked = link_in_detail(&run, fitted, Details::OfRecord(with_probe.probe))?;
        let clusterings = linked.clusterings.iter_mut();
        let near_misses: Vec<_> = clusterings
            .map(|clustering| std::mem::take(&mut clustering.near_misses))
            .collect();
        let counter = IdCounter::after(&fitted.rules, run.prior);
        let numbering = |entity, earlier| counter.number(entity, earlier);
        let identified = assign_ids(&run, &mut linked, &numbering)?;

        let placer = Placer::new(&run, &linked, &identified, slice);
        let mut placements = Vec::new();
        for (entity, misses) in near_misses.into_iter().enumerate() {
            let mut placement = placer.of_probe(entity, with_probe.probe);
            placement.add_misses(&run, misses, slice);
            placements.push(placement);
        }
        Ok(self.answer(slice.metadata.run, placements))
    }
}
