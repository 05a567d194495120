//! Why two records are in one cluster, or why not.

use idemlink_blocking::probability;
use idemlink_matcher::StandingDecisions;
use idemlink_model::MatchWeights;
use idemlink_records::RecordIx;
use idemlink_rules::Entity;
use idemlink_store::{StoredId, StoredRecord};
use serde::Serialize;

use super::cause::{Cause, SeparatedPair, why_together};
use super::excerpt::{EntityValues, Excerpt};
use super::links::LinkFinder;
use super::outcomes::rule_outcomes;
use super::rivals::{Rival, RivalSearch};
use super::{DecisionView, Inspector, Link, Outreach, RecordView, RuleOutcome};
use crate::{Error, InputKind, Result};
use idemlink_pipeline::pairs::{Pair, PairTester};

/// Why the last run put two records together or kept them apart.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The run that it is about.
    pub run: u32,
    /// The two records.
    pub records: [RecordView; 2],
    /// The explanation for each entity that was asked about.
    pub entities: Vec<EntityExplanation>,
}

/// Why two records are, or are not, in one cluster of an entity.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EntityExplanation {
    /// The name of the entity.
    pub entity: String,
    /// The ID of each record, if it has one.
    pub ids: [Option<String>; 2],
    /// Whether they have the same ID.
    pub together: bool,
    /// The main reason for that.
    pub cause: Cause,
    /// The cause as a sentence, with the rules and records behind it.
    pub why: String,
    /// The links from the first record to the second, if they are together.
    pub chain: Vec<Link>,
    /// How each rule fares on the two records themselves. The match rules come first, starting with
    /// the one that is nearest to holding.
    pub rules: Vec<RuleOutcome>,
    /// The pair's match weights, where the entity has a model.
    pub model: Option<MatchWeights>,
    /// The model's probability that their two clusters are one thing, by all the records of each.
    /// There is none if they are together.
    pub cluster_probability: Option<f64>,
    /// Where the cause is a tie, the other cluster that a record fits.
    pub rival: Option<Rival>,
    /// The decisions that stand on a record of either cluster.
    pub decisions: Vec<DecisionView>,
    /// The attached rows and exports of each of their clusters.
    pub outreach: Vec<Outreach>,
    /// Whether the rules or the model changed since the last run. The tests are then by the current
    /// ones, and the IDs by the earlier ones.
    pub rules_changed: bool,
}

impl Inspector<'_, '_> {
    /// Explains the last run for two records, each as `source:record_id`, for one entity or for
    /// all.
    pub fn explain(&mut self, a: &str, b: &str, entity: Option<&str>) -> Result<Explanation> {
        let records = [self.stored(a)?, self.stored(b)?];
        if records[0].name == records[1].name {
            return Err(Error::input(
                InputKind::Usage,
                format!("both records are {}. Name two.", records[0].name),
            ));
        }
        let entities = match entity {
            Some(name) => vec![self.entity(name)?],
            None => self.rules.entities.iter().collect(),
        };
        let excerpt = self.excerpt(records.to_vec());
        Ok(Explanation {
            run: self.store.metadata().run,
            records: records.each_ref().map(|record| {
                excerpt.view(excerpt.find(&record.name).expect("it is in its excerpt"))
            }),
            entities: entities
                .into_iter()
                .map(|entity| self.explain_entity(entity, &records))
                .collect::<Result<_>>()?,
        })
    }

    fn explain_entity(
        &mut self,
        entity: &Entity,
        records: &[StoredRecord; 2],
    ) -> Result<EntityExplanation> {
        let ids = records.each_ref().map(|record| {
            record
                .ids_and_reasons
                .get(&entity.name)
                .map(|(id, _)| id.clone())
        });
        let together = ids[0].is_some() && ids[0] == ids[1];
        let mut names = [vec![records[0].name.clone()], vec![records[1].name.clone()]];
        let mut outreach = Vec::new();
        for (id, names) in ids.iter().zip(&mut names) {
            if let Some(id) = id
                && let Some(stored) = self.store.id(&entity.name, id)?
                && !stored.members.is_empty()
            {
                outreach.push(self.outreach(entity, &stored)?);
                *names = stored.members;
            }
        }
        outreach.dedup_by(|a, b| a.id == b.id);
        let distinct_clusters = if together { &names[1..] } else { &names[..] };
        let neighbours = match &ids {
            [Some(a), Some(b)] if !together => self.neighbours(entity, [a, b])?,
            _ => Vec::new(),
        };
        let nearby = neighbours.iter().flat_map(|neighbour| &neighbour.members);
        let fetched = self.fetch(distinct_clusters.iter().flatten().chain(nearby))?;
        let excerpt = self.excerpt_for(entity, fetched)?;
        let pair = records.each_ref().map(|record| {
            excerpt
                .find(&record.name)
                .expect("it is a member of its cluster")
        });
        let members = names.each_ref().map(|names| excerpt.find_all(names));
        let mut explanation = EntityExplanation {
            entity: entity.name.clone(),
            ids,
            together,
            cause: Cause::RulesChanged,
            why: String::from("the rules need a model that no run has trained yet"),
            chain: Vec::new(),
            rules: Vec::new(),
            model: None,
            cluster_probability: None,
            rival: None,
            decisions: self.decisions_on(entity, &names.concat())?,
            outreach,
            rules_changed: self.has_changed(entity)?,
        };
        self.find_cause(
            entity,
            &excerpt,
            pair,
            members,
            &neighbours,
            &mut explanation,
        )?;
        Ok(explanation)
    }

    /// Tries the rules on the pair, and fills in the cause. It leaves the explanation as it is if
    /// the rules need a model that does not exist.
    fn find_cause(
        &mut self,
        entity: &Entity,
        excerpt: &Excerpt,
        pair: Pair,
        members: [Vec<RecordIx>; 2],
        neighbours: &[StoredId],
        explanation: &mut EntityExplanation,
    ) -> Result<()> {
        let model = self.model(entity)?;
        let Some(EntityValues {
            values,
            model: applied,
        }) = excerpt.values(&excerpt.prepared, entity, model.as_deref())
        else {
            return Ok(());
        };
        explanation.rules = rule_outcomes(&self.rules.fields, entity, &values, pair);
        explanation.rules[..entity.matches.len()].sort_by(|x, y| y.score.total_cmp(&x.score));
        explanation.model = applied.map(|applied| applied.weigh(pair[0], pair[1]));

        let tests = PairTester::new(entity, &values);
        let applied = self.applied_decisions(excerpt, &members.concat())?;
        let standing = StandingDecisions::of(&entity.name, applied.values());
        let link_finder = LinkFinder::new(excerpt, &tests, &standing);
        if explanation.together {
            explanation.chain = link_finder.chain(&members[0], pair[0], pair[1]);
            (explanation.cause, explanation.why) = why_together(&explanation.chain);
        } else {
            let prepared = excerpt.prepared.with_crowded_values();
            let unmasked = excerpt.values(&prepared, entity, model.as_deref());
            let unmasked = unmasked
                .as_ref()
                .map_or(&values, |unmasked| &unmasked.values);
            let with_crowded = PairTester::new(entity, unmasked);
            let separated = SeparatedPair {
                link_finder: &link_finder,
                standing: &standing,
                with_crowded,
                pair,
                members,
                ids: &explanation.ids,
                rules: &explanation.rules,
                rules_changed: explanation.rules_changed,
            };
            (explanation.cause, explanation.why) = separated.cause();

            let members = &separated.members;
            let has_model = explanation.model.is_some();
            if has_model {
                let odds = values.model().odds(&members[0], &members[1]);
                explanation.cluster_probability = Some(probability(odds));
            }
            if let (Cause::Tie, [Some(a), Some(b)]) = (explanation.cause, &explanation.ids) {
                let search = RivalSearch {
                    excerpt,
                    tests: &tests,
                    pair,
                    members,
                    ids: [a, b],
                    neighbours,
                    has_model,
                };
                explanation.rival = search.strongest();
            }
        }
        Ok(())
    }
}
