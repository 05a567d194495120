//! The clusters that an entity would have after one edit to its rules, such as another threshold.
//! The candidates are scored already, so only the clustering is done again.

use idemlink_matcher::{Details, MatchInput, StandingDecisions};
use idemlink_records::{Clusters, Lists, RuleEdit};
use idemlink_rules::{Condition, Entity, Test, Threshold};

use super::Linked;
use crate::pairs::pairs_in;
use crate::run::Run;

const THRESHOLDS: [f64; 6] = [0.1, 0.25, 0.5, 0.75, 0.9, 0.99];

/// An entity after one edit.
struct Edited {
    change: String,
    threshold: Option<f64>,
    entity: Entity,
}

impl Linked {
    /// Clusters an entity again for each edit that is worth a look, one at a time. An edit that a run
    /// would refuse as too costly is left out. `parents` are the clusters that it is `within`.
    pub(crate) fn after_edits<'a>(
        &'a self,
        run: &'a Run,
        position: usize,
        parents: Option<&'a Clusters>,
    ) -> impl Iterator<Item = (RuleEdit, Clusters)> + 'a {
        let edits = edits_of(&run.rules.entities[position]);
        edits.into_iter().filter_map(move |edited| {
            let clusters = self.cluster_again(run, position, &edited.entity, parents)?;
            let sizes = clusters.iter().map(|(_, members)| members.len());
            let edit = RuleEdit {
                change: edited.change,
                threshold: edited.threshold,
                pairs: sizes.map(pairs_in).sum(),
            };
            Some((edit, clusters))
        })
    }

    /// Clusters the entity at this position by edited rules. Prior links lapse, as after any edit.
    fn cluster_again(
        &self,
        run: &Run,
        position: usize,
        entity: &Entity,
        parents: Option<&Clusters>,
    ) -> Option<Clusters> {
        let eligible = run.prepared.records_meeting(entity.filter.as_ref()).ok()?;
        let input = MatchInput {
            details: &Details::default(),
            entity,
            table: run.table,
            cleaned: &run.cleaned.columns,
            matchable: &run.prepared.matchable,
            values: &self.evidence[position].values,
            parents,
            eligible: eligible.as_deref(),
            decisions: &StandingDecisions::of(&entity.name, run.decisions),
            prior_links: &Lists::default,
            taken_out: &[],
            guards: &run.guards,
        };
        Some(input.link().ok()?.clusters)
    }
}

/// Each match rule that reads the model gets other thresholds, and each other one is dropped. Each
/// review rule is accepted as a match rule, unless it is only a lower threshold.
fn edits_of(entity: &Entity) -> Vec<Edited> {
    let mut unreviewed = entity.clone();
    unreviewed.reviews.clear();
    let mut edits = Vec::new();
    for (position, rule) in entity.matches.iter().enumerate() {
        if rule.condition.reads_model() {
            for threshold in THRESHOLDS {
                let mut entity = unreviewed.clone();
                set_threshold(&mut entity.matches[position].condition, threshold);
                edits.push(Edited {
                    change: format!("match.{} at {threshold}", rule.name),
                    threshold: Some(threshold),
                    entity,
                });
            }
        } else if entity.matches.len() > 1 {
            let mut entity = unreviewed.clone();
            entity.matches.remove(position);
            edits.push(Edited {
                change: format!("without match.{}", rule.name),
                threshold: None,
                entity,
            });
        }
    }
    for rule in &entity.reviews {
        let is_threshold = matches!(rule.condition, Condition::Test(Test::Probability(_)));
        if is_threshold && entity.model_decides() {
            continue;
        }
        let mut entity = unreviewed.clone();
        entity.matches.push(rule.clone());
        edits.push(Edited {
            change: format!("accepting review.{}", rule.name),
            threshold: None,
            entity,
        });
    }
    edits
}

fn set_threshold(condition: &mut Condition, threshold: f64) {
    match condition {
        Condition::Test(test) => {
            if let Test::Probability(old) = test {
                *old = Threshold::Fixed(threshold);
            }
        }
        Condition::Not(inner) => set_threshold(inner, threshold),
        Condition::All(parts) | Condition::Any(parts) | Condition::AtLeast(_, parts) => {
            for part in parts {
                set_threshold(part, threshold);
            }
        }
    }
}
