//! A model's checks of itself, which are the last defence against one that is plainly wrong.
//!
//! Without labels, only two things are sure: most links should agree in a name, and most records
//! that are equal in every field should be linked.

use idemlink_blocking::{PairModel, odds};
use idemlink_fields::FieldType;
use idemlink_records::RecordIx;
use idemlink_rules::{FieldRole, Kind, Level};

use crate::applied::{AnyScorer, AppliedModel};
use crate::input::ModelInput;
use crate::kind::kind_of;

/// Fewer pairs than this show nothing.
const FEWEST_PAIRS: usize = 20;
/// Up to about this many pairs are checked.
const MOST_PAIRS: usize = 2_000;
/// Equal records are too common to be chance if this share of the records repeats another.
const SHARE_OF_REPEATS: f64 = 0.1;
/// The checks read a sample of about this many records.
const MOST_RECORDS: u32 = 20_000;

/// A check that a model fails.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// What is wrong, as a clause about the model.
    pub cause: String,
    /// A condition that may do better.
    pub rule_to_try: String,
}

impl AppliedModel {
    /// Checks the model against the records that it was applied to. What it fails to link is a
    /// fault only if it `decides_alone`, with no other match rule beside it.
    pub fn fault(&self, input: &ModelInput, decides_alone: bool) -> Option<Fault> {
        let names = self.name_fields(input);
        if names.is_empty() {
            return None;
        }
        let cause = match self.links_without_a_name(input, &names) {
            Some(cause) => cause,
            None if decides_alone => self.unlinked_repeats(input, &names)?,
            None => return None,
        };
        let tests: Vec<String> = names
            .iter()
            .map(|&field| format!("same({})", input.fields[field].0))
            .collect();
        Some(Fault {
            cause,
            rule_to_try: tests.join(" and "),
        })
    }

    /// The fields that name a thing, in the rule file's order.
    fn name_fields(&self, input: &ModelInput) -> Vec<usize> {
        use FieldType::*;
        if let AnyScorer::Similarity(scorer) = &self.scorer {
            return Vec::from_iter(scorer.comparer.texts.title_field);
        }
        let types: &[FieldType] = match kind_of(input.settings, &input.fields) {
            // The people of one home need share no name.
            _ if input.settings.relatives_together => return Vec::new(),
            Kind::Person => &[GivenName, Surname, FullName, Party],
            Kind::Organization | Kind::Thing => &[Organization, Party],
        };
        let is_name = |&field: &usize| match input.stated_role(field) {
            Some(role) => matches!(
                role,
                FieldRole::Title | FieldRole::PersonalName | FieldRole::Surname
            ),
            None => types.contains(&input.fields[field].1),
        };
        let listed = self.listed_fields.iter().map(|&(field, _)| field);
        listed.filter(is_name).collect()
    }

    /// Finds whether most links have different names, and share nothing that one thing owns.
    fn links_without_a_name(&self, input: &ModelInput, names: &[usize]) -> Option<String> {
        use FieldType::*;
        let identifiers = input.fields_of_type(&[Code, Exact, Phone, Email]);
        let comparators = self.scorer.comparators();
        let is_doubtful = |[a, b]: [RecordIx; 2]| {
            let level = |&field: &usize| Some(comparators.compare(field, a, b)?.level);
            let is_rare =
                |&field: &usize| 4 * input.columns[field].values.len() > input.record_count();
            let mut of_identifiers = identifiers.iter().filter(|field| is_rare(field)).map(level);
            names.iter().filter_map(level).min() == Some(Level::Different)
                && !of_identifiers.any(|level| level == Some(Level::Same))
        };
        let odds_at_cut = odds(self.cut());
        let step = self.candidates.len().div_ceil(MOST_PAIRS).max(1);
        let sampled = self.candidates.iter().step_by(step);
        let links = sampled.filter(|pair| pair.odds >= odds_at_cut);
        let doubtful = links
            .clone()
            .filter(|pair| is_doubtful(pair.records))
            .count();
        let links = links.count();
        (doubtful >= FEWEST_PAIRS && 2 * doubtful > links).then(|| {
            let percent = 100 * doubtful / links;
            format!("{percent}% of the pairs that it links have wholly different names")
        })
    }

    /// Finds whether many records repeat another in every field, and hardly any of them is linked.
    fn unlinked_repeats(&self, input: &ModelInput, names: &[usize]) -> Option<String> {
        // Sampling by the name keeps equal records together.
        let step = (input.record_count() as u32).div_ceil(MOST_RECORDS);
        let mut records = input.records.clone();
        records.retain(|&record| {
            let mut values = names
                .iter()
                .flat_map(|&field| input.columns[field].cells.of(record));
            values.next().is_some_and(|value| value.0 % step == 0)
        });
        let cells = || {
            input
                .columns
                .iter()
                .map(|column| &column.cells)
                .chain(&input.parents)
        };
        let order = |&a: &RecordIx, &b: &RecordIx| {
            let mut orders = cells().map(|cells| cells.compare(a, b));
            orders
                .find(|order| order.is_ne())
                .unwrap_or(std::cmp::Ordering::Equal)
        };
        records.sort_by(order);
        let may_match = |a, b| {
            !input.registers.is_own_pair(a, b)
                && (!input.settings.one_per_source || input.source_of(a) != input.source_of(b))
        };
        let repeats: Vec<&[RecordIx]> = records
            .windows(2)
            .filter(|pair| order(&pair[0], &pair[1]).is_eq() && may_match(pair[0], pair[1]))
            .collect();
        let is_linked = |pair: &&&[RecordIx]| self.probability(pair[0], pair[1]) >= self.cut();
        let linked = repeats.iter().filter(is_linked).count();
        let are_many = repeats.len() >= FEWEST_PAIRS
            && repeats.len() as f64 >= SHARE_OF_REPEATS * records.len() as f64;
        (are_many && 10 * linked < repeats.len()).then(|| {
            let percent = 100 * repeats.len() / records.len();
            format!(
                "{percent}% of the records repeat another in every field, and it links hardly any \
                 of them, as its fields cannot tell a repeat from a namesake"
            )
        })
    }
}
