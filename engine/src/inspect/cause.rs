//! Finds the main reason that two records are together or apart, and puts it into words.

use idemlink_blocking::probability;
use idemlink_matcher::StandingDecisions;
use idemlink_pipeline::pairs::{Pair, PairTester};
use idemlink_pipeline::separation::{Barrier, Constraint, Separation};
use idemlink_records::{RecordIx, Verdict};
use idemlink_rules::{Entity, OnePer};
use serde::Serialize;

use super::excerpt::Excerpt;
use super::links::{Link, LinkFinder};
use super::outcomes::RuleOutcome;

/// Bounds the search between two huge clusters.
const MAX_PAIRS_TRIED: usize = 100_000;

/// The main reason that two records are together or apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// A chain of links joins them.
    Linked,
    /// One of them fails the entity's `where`.
    Filtered,
    /// One of them has no ID of this entity for another reason.
    NoId,
    /// They are in different clusters of the entity that this one is within.
    Parents,
    /// An "apart" decision stands between their clusters.
    Decision,
    /// A rule links the clusters, but a `never` rule stops it.
    Never,
    /// They are rows of one register, or a rule links their clusters and each has such a row.
    Register,
    /// A rule links the clusters, but `one_per` stops it.
    OnePer,
    /// A rule links the clusters, but a record had an equally strong link to another.
    Tie,
    /// A model proposed a link, and the other records spoke against it.
    Outweighed,
    /// A rule holds, but `block` or the model's blocking leaves the pair out.
    Block,
    /// A rule would hold, but for a crowded value.
    Crowded,
    /// No match rule holds between the clusters.
    NoRule,
    /// The current rules would not give what the last run did.
    RulesChanged,
}

/// The cause for two records of one cluster, from the chain of links between them.
pub(super) fn why_together(chain: &[Link]) -> (Cause, String) {
    let why = match chain {
        [] => {
            return (
                Cause::RulesChanged,
                String::from("no chain of today's rules joins them"),
            );
        }
        [link] => match link.by.as_str() {
            "decision" => String::from("they are decided the same"),
            "assumed" => {
                String::from("`assume_one` places a record that has none of the entity's fields")
            }
            "prior" => String::from(
                "no rule links them now, but `keep_prior_links` holds what once was linked",
            ),
            rule if link.is_lifted => format!("{rule} links them, by all that their cluster knows"),
            rule => format!("{rule} links them"),
        },
        _ => format!("a chain of {} links joins them", chain.len()),
    };
    (Cause::Linked, why)
}

/// Two records in different clusters, and what is needed to find out why.
pub(super) struct SeparatedPair<'a> {
    pub link_finder: &'a LinkFinder<'a>,
    /// The decisions as they stood in the last run.
    pub standing: &'a StandingDecisions<'a>,
    /// The entity's tests as they would be if no value were crowded.
    pub with_crowded: PairTester<'a>,
    pub pair: Pair,
    /// The records in the cluster of each.
    pub members: [Vec<RecordIx>; 2],
    pub ids: &'a [Option<String>; 2],
    /// How the rules fare on the pair, starting with the match rule that is nearest to holding.
    pub rules: &'a [RuleOutcome],
    pub rules_changed: bool,
}

impl SeparatedPair<'_> {
    /// The two records first, and then any two of their clusters.
    fn pairs(&self) -> impl Iterator<Item = Pair> + Clone {
        let across = self.members[0]
            .iter()
            .flat_map(|&a| self.members[1].iter().map(move |&b| [a, b]));
        [self.pair].into_iter().chain(across.take(MAX_PAIRS_TRIED))
    }

    /// How a message names a pair: "them" for the two that were asked about.
    fn named(&self, pair @ [a, b]: Pair) -> String {
        let excerpt = self.link_finder.excerpt;
        if pair == self.pair {
            String::from("them")
        } else {
            format!("{} and {}", excerpt.name(a), excerpt.name(b))
        }
    }

    /// The first cause that applies, in the order in which a run meets them.
    pub fn cause(&self) -> (Cause, String) {
        self.different_parents()
            .or_else(|| self.missing_id())
            .or_else(|| self.decided_apart())
            .or_else(|| self.rows_of_one_register())
            .unwrap_or_else(|| self.cause_in_rules())
    }

    fn excerpt(&self) -> &Excerpt<'_> {
        self.link_finder.excerpt
    }

    fn tests(&self) -> &PairTester<'_> {
        self.link_finder.tests
    }

    fn rule_name(&self, rule: usize) -> &str {
        &self.tests().entity.matches[rule].name
    }

    fn parent_entity(&self) -> Option<&Entity> {
        let parent = self.tests().entity.within?;
        Some(&self.excerpt().rules.entities[parent])
    }

    fn different_parents(&self) -> Option<(Cause, String)> {
        let parent = self.parent_entity()?;
        let (id_a, _) = self.excerpt().id_and_reason(parent, self.pair[0])?;
        let (id_b, _) = self.excerpt().id_and_reason(parent, self.pair[1])?;
        if id_a == id_b {
            return None;
        }
        let why = format!("they are not one {}, but {id_a} and {id_b}", parent.name);
        Some((Cause::Parents, why))
    }

    /// Why one of the records has no ID, if one has none.
    fn missing_id(&self) -> Option<(Cause, String)> {
        let side = self.ids.iter().position(Option::is_none)?;
        let record = self.pair[side];
        let excerpt = self.excerpt();
        let name = excerpt.name(record);
        if let Some(filter) = excerpt.failed_filter(self.tests().entity, record) {
            let why = format!("{name} has no ID, as it fails `where`: {filter}");
            return Some((Cause::Filtered, why));
        }
        let why = if let Some(parent) = self.parent_entity()
            && excerpt.id_and_reason(parent, record).is_none()
        {
            format!("{name} has no ID, as it is in no {}", parent.name)
        } else if self.rules_changed {
            format!("{name} has no ID of this entity")
        } else {
            format!("{name} has no ID, as it has none of the fields that the match rules read")
        };
        Some((Cause::NoId, why))
    }

    /// The name of the register that has both records as its rows, if there is one.
    fn register_of_both(&self, pair: Pair) -> Option<&str> {
        let [(source, _), (other, _)] =
            pair.map(|record| self.excerpt().prepared.table.key(record));
        (source == other && self.tests().entity.has_register(source)).then_some(source)
    }

    fn rows_of_one_register(&self) -> Option<(Cause, String)> {
        let register = self.register_of_both(self.pair)?;
        let why = format!("both are rows of the register `{register}`, which stay apart");
        Some((Cause::Register, why))
    }

    /// Those of the [pairs](Self::pairs) that a run could compare.
    fn comparable_pairs(&self) -> impl Iterator<Item = Pair> {
        self.pairs()
            .filter(|&pair| self.register_of_both(pair).is_none())
    }

    /// Why the rules do not join two clusters that have the same parent and no decision between
    /// them.
    fn cause_in_rules(&self) -> (Cause, String) {
        let tests = self.tests();
        let pair = self.closest_pair();
        let records = self.named(pair);
        match (
            tests.separation(pair, None),
            tests.rules_holding(pair).next(),
        ) {
            (Separation::Overruled(rule), _) => {
                let (cause, obstacle) = self.obstacle(pair, rule);
                let rule = self.rule_name(rule);
                (cause, format!("{rule} links {records}, but {obstacle}"))
            }
            (Separation::NotCompared(barrier), Some(rule)) => {
                let blocking = match barrier {
                    Barrier::Block => "`block`",
                    Barrier::ModelBlocking => "the model's blocking",
                    Barrier::Parents => "`within`",
                };
                let rule = self.rule_name(rule);
                let why = format!("{rule} holds for {records}, but {blocking} leaves the pair out");
                (Cause::Block, why)
            }
            (Separation::NotCompared(_), None) | (Separation::NoRule, _) => {
                self.blocked_by_crowding().unwrap_or_else(|| self.no_rule())
            }
        }
    }

    /// The pair between the clusters that comes closest to a link.
    fn closest_pair(&self) -> Pair {
        let tests = self.link_finder.tests;
        let linked = self
            .comparable_pairs()
            .find(|&pair| tests.linking_rule(pair).is_some());
        linked
            .or_else(|| {
                self.comparable_pairs()
                    .find(|&pair| tests.rules_holding(pair).next().is_some())
            })
            .unwrap_or(self.pair)
    }

    fn decided_apart(&self) -> Option<(Cause, String)> {
        let sets = self.members.each_ref().map(|members| {
            members
                .iter()
                .filter_map(|&record| self.link_finder.set_of(record))
                .collect::<Vec<_>>()
        });
        let set_of = self.standing.sets();
        let (a, b) = self.standing.pairs(Verdict::Apart).find(|&(a, b)| {
            let forwards = sets[0].contains(&set_of[a]) && sets[1].contains(&set_of[b]);
            let backwards = sets[0].contains(&set_of[b]) && sets[1].contains(&set_of[a]);
            forwards || backwards
        })?;
        Some((Cause::Decision, format!("{a} and {b} are decided apart")))
    }

    /// What kept a rule's link from being made.
    fn obstacle(&self, linked: Pair, rule: usize) -> (Cause, String) {
        if let Some(broken) = self.broken_constraint() {
            return broken;
        }
        if self.rules_changed {
            let why = "the last run had other rules";
            return (Cause::RulesChanged, why.to_owned());
        }
        if !self.tests().is_by_model(rule, linked) {
            let why = "a record had an equally strong link to a cluster that may not join this \
                       one, and took neither";
            return (Cause::Tie, why.to_owned());
        }
        let model = self.tests().values.model();
        let overall = probability(model.odds(&self.members[0], &self.members[1]));
        if overall < model.cut() {
            let why = format!(
                "other records outweigh it: as wholes, the clusters have probability {overall:.2}"
            );
            return (Cause::Outweighed, why);
        }
        let why = "a record fits another cluster as well or better";
        (Cause::Tie, why.to_owned())
    }

    /// The constraint that a merge of the clusters would break, if any.
    fn broken_constraint(&self) -> Option<(Cause, String)> {
        let excerpt = self.excerpt();
        match self.tests().constraint(&excerpt.prepared, self.pairs())? {
            (Constraint::Never(never), pair) => {
                let why = format!("never.{} holds for {}", never.name, self.named(pair));
                Some((Cause::Never, why))
            }
            (Constraint::Register, pair) => {
                let [a, b] = pair.map(|record| excerpt.name(record));
                let why = format!("that would join {a} and {b}, two rows of the register");
                Some((Cause::Register, why))
            }
            (Constraint::OnePer(one_per), pair) => {
                let shared = match one_per {
                    OnePer::Source => "source",
                    OnePer::Field(field) => &excerpt.rules.fields[field].name,
                };
                let [a, b] = pair.map(|record| excerpt.name(record));
                let why = format!("`one_per` forbids it: {a} and {b} have the same {shared}");
                Some((Cause::OnePer, why))
            }
        }
    }

    /// The rule that would link the clusters but for crowded values, and those values.
    fn blocked_by_crowding(&self) -> Option<(Cause, String)> {
        let (pair, rule) = self
            .comparable_pairs()
            .find_map(|pair| Some((pair, self.with_crowded.linking_rule(pair)?)))?;
        let entity = self.tests().entity;
        let fields_read = entity.fields_of(&entity.matches[rule].condition);
        let mut crowded = Vec::new();
        for record in pair {
            let view = self.excerpt().view(record);
            for &field in &fields_read {
                let field = &view.fields[field];
                for value in &field.crowded {
                    crowded.push(format!("the {} {value}", field.name));
                }
            }
        }
        crowded.sort_unstable();
        crowded.dedup();
        let why = format!(
            "{} would link {}, but too many share {}",
            self.rule_name(rule),
            self.named(pair),
            crowded.join(" and ")
        );
        Some((Cause::Crowded, why))
    }

    /// Names the match rule that comes nearest to holding, and the tests that it fails.
    fn no_rule(&self) -> (Cause, String) {
        let nearest = &self.rules[0];
        let failed = nearest.tests.iter().filter(|test| !test.holds);
        let failed: Vec<&str> = failed.map(|test| test.test.as_str()).collect();
        let why = format!(
            "no rule links them. The nearest is {}, which fails on {}",
            nearest.name,
            failed.join(" and ")
        );
        (Cause::NoRule, why)
    }
}
