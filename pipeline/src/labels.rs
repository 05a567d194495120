//! Chooses the pairs whose labels would teach a model most.

use idemlink_blocking::probability;
use idemlink_records::RecordIx;

use crate::decisions;
use crate::error::Result;
use crate::link::Linked;
use crate::run::Run;

/// Up to `size` undecided pairs of an entity that has a model, those nearest its cut first.
pub fn pairs_to_label(
    run: &Run,
    linked: &Linked,
    entity: usize,
    size: usize,
) -> Result<Vec<[RecordIx; 2]>> {
    let name = run.rules.entities[entity].name.as_str();
    let model = linked.evidence[entity].values.model();
    let distance = |odds| (probability(odds) - model.cut()).abs();
    let mut candidates = model.candidates().to_vec();
    candidates.sort_by(|x, y| distance(x.odds).total_cmp(&distance(y.odds)));
    let decided = decisions::latest(run.decisions);
    let pairs = candidates.iter().map(|pair| pair.records);
    let undecided = pairs.filter(|pair| {
        let [a, b] = pair.map(|record| run.table.name(record));
        !decided.contains_key(&(name, (&a, &b)))
    });
    Ok(undecided.take(size).collect())
}
