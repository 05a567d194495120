//! The order of the work: join all links, repair the components that need it, place records by
//! assumption, and then fill the review queue.

use idemlink_blocking::{Link, Plan, Search};
use idemlink_records::{Cells, Clusters, Lists, Reason, RecordIx, ReviewPair, UnionFind};
use idemlink_rules::Rule;
use rayon::prelude::*;

use crate::constraints::Constraints;
use crate::decisions::DecidedSets;
use crate::forest::spanning_links;
use crate::links::Links;
use crate::near_misses::near_misses;
use crate::proposals::{Proposal, propose};
use crate::register_matches::RegisterMatcher;
use crate::repair::{Repaired, repair};
use crate::review::{ReviewCause, ReviewQueue, held_by_prior_links};
use crate::rule_spans::RuleSpans;
use crate::scope::Scope;
use crate::{Clustering, Details, Excess, MatchInput, TooCostly, assume};

/// For each record that is in a cluster, that cluster's first record.
pub(crate) type Labels = Vec<Option<RecordIx>>;

impl MatchInput<'_> {
    /// Clusters the records, and finds the pairs to review.
    pub fn link(&self) -> Result<Clustering, TooCostly> {
        let decided = self.decisions.on(self.table, &self.registers());
        let clusterer = Clusterer::new(self, &decided);
        let mut clustering = clusterer.run(&decided)?;
        let parted = clusterer.scope.parted_decisions(&decided);
        clustering.review.extend(parted);
        clustering.review.sort_by(|x, y| {
            let by_score = y.score.total_cmp(&x.score);
            by_score.then((x.a, x.b).cmp(&(y.a, y.b)))
        });
        Ok(clustering)
    }
}

/// The input, with what every step derives from it.
pub(crate) struct Clusterer<'a> {
    pub input: &'a MatchInput<'a>,
    pub scope: Scope,
    pub constraints: Constraints<'a>,
    /// The sets of records that "same" decisions join, as far as the scope allows.
    pub decided_same: Lists<RecordIx>,
    /// For each match rule, the links that the model proposes.
    pub proposals: Vec<Vec<Proposal>>,
}

/// The clusters so far.
pub(crate) struct Draft {
    pub labels: Labels,
    /// The sets of records that prior links hold together, as far as the scope allows.
    pub prior_sets: Lists<RecordIx>,
    /// The labels as they were before the prior links. It is empty where there are no such links.
    pub before_prior_links: Labels,
    pub rule_spans: RuleSpans,
}

impl<'a> Clusterer<'a> {
    fn new(input: &'a MatchInput<'a>, decided: &DecidedSets) -> Self {
        let scope = Scope::new(input, decided);
        let rules = input.entity.matches.iter();
        Self {
            input,
            constraints: Constraints::new(input, decided),
            decided_same: scope.confine(decided.sets.iter().map(Vec::as_slice)),
            proposals: rules
                .map(|rule| propose(input, &scope.records, rule))
                .collect(),
            scope,
        }
    }

    fn run(&self, decided: &DecidedSets) -> Result<Clustering, TooCostly> {
        let entity = self.input.entity;
        let mut draft = self.join_all_links()?;
        let repaired = if self.constraints.is_empty() && !self.has_proposals() {
            Repaired::default()
        } else {
            repair(self, decided, &mut draft)?
        };

        let mut reasons = self.reasons(&draft);
        if entity.assume_one
            && let Some(parents) = self.input.parents
        {
            assume::place_blanks(
                parents,
                self.input.eligible,
                &self.constraints,
                &mut draft.labels,
                &mut reasons,
            );
        }
        let labels = std::mem::take(&mut draft.labels);
        let (clusters, sole_links) = rayon::join(
            || Clusters::from_labels(labels.into_iter()),
            || draft.rule_spans.count_sole_links(entity.matches.len()),
        );

        let mut clustering = Clustering {
            clusters,
            components: repaired.components,
            reasons,
            sole_links,
            ..Clustering::default()
        };
        self.add_details(&mut clustering, &draft, &repaired.rule_links, decided)?;
        Ok(clustering)
    }

    /// Adds what the input asks to be reported beside the final clusters.
    fn add_details(
        &self,
        clustering: &mut Clustering,
        draft: &Draft,
        rule_links: &[Links],
        decided: &DecidedSets,
    ) -> Result<(), TooCostly> {
        let clusters = &clustering.clusters;
        let wants_links = match *self.input.details {
            Details::Tables { links, matches } => {
                let wants_matches = matches && !self.input.entity.registers.is_empty();
                let mut matcher =
                    wants_matches.then(|| RegisterMatcher::new(self, clusters, decided));
                clustering.review = self.review_pairs(clusters, rule_links, matcher.as_mut())?;
                if !draft.prior_sets.is_empty() {
                    let held = held_by_prior_links(clusters, &draft.before_prior_links);
                    clustering.review.extend(held);
                }
                clustering.matches = matcher.map(RegisterMatcher::finish).unwrap_or_default();
                links
            }
            Details::OfRecords(ref looked_up) => {
                clustering.near_misses = near_misses(self, clusters, looked_up);
                let mut homes = looked_up.iter().filter_map(|one| clusters.of(one.record));
                homes.any(|home| clusters.members(home).len() > 1)
            }
        };
        if wants_links {
            clustering.links = spanning_links(self, draft, clusters, &clustering.reasons)?;
        }
        Ok(())
    }

    pub fn has_proposals(&self) -> bool {
        self.proposals.iter().any(|of_rule| !of_rule.is_empty())
    }

    /// A search among these records, for pairs that share a label in `scope` if that is given.
    pub fn search<'s>(&'s self, records: &'s [RecordIx], scope: Option<&'s Cells>) -> Search<'s> {
        Search {
            values: self.input.values,
            records,
            scope,
            registers: &self.constraints.registers,
            max_pairs: self.input.guards.max_pairs,
        }
    }

    fn search_whole_scope(&self) -> Search<'_> {
        self.search(&self.scope.records, self.scope.parents.as_ref())
    }

    /// Lists a rule's links in memory, with their strengths.
    pub fn list_links(&self, search: Search, rule: &Rule) -> Result<Links, Excess> {
        let block = self.input.entity.block.as_ref();
        let max_links = self.input.guards.max_weighed_links;
        Links::find(search, &rule.condition, block, max_links)
    }

    /// Runs the match rules, and notes in `spans` which of them link each record. If `components`
    /// is given, the links are joined there too. What a model proposes is left out.
    pub fn stream_links(
        &self,
        search: Search,
        spans: &RuleSpans,
        components: Option<&UnionFind>,
    ) -> Result<(), TooCostly> {
        let entity = self.input.entity;
        let outcomes: Vec<_> = entity
            .matches
            .par_iter()
            .enumerate()
            .with_max_len(1)
            .map(|(number, rule)| {
                let recorder = LinkRecorder {
                    rule: number as u16,
                    spans,
                    components,
                };
                let plan = Plan::new(&rule.condition, entity.block.as_ref()).without_model();
                search.connect(&plan, |link| recorder.record(link))
            })
            .collect();
        // All rules have run by now, so it is always the first one over budget that is named.
        for (rule, outcome) in entity.matches.iter().zip(outcomes) {
            outcome.map_err(|over| TooCostly::of_rule("match", rule, over))?;
        }
        Ok(())
    }

    /// Finds the connected components of all links, as if there were no constraints.
    fn join_all_links(&self) -> Result<Draft, TooCostly> {
        let record_count = self.input.table.len();
        let components = UnionFind::new(record_count);
        let rule_spans = RuleSpans::new(record_count);
        components.join_groups(&self.decided_same);
        let (streamed, prior_sets) = rayon::join(
            || self.stream_links(self.search_whole_scope(), &rule_spans, Some(&components)),
            || self.scope.confine((self.input.prior_links)().iter()),
        );
        streamed?;
        self.proposals.par_iter().flatten().for_each(|proposal| {
            let [a, b] = proposal.records;
            components.join(a.index(), b.index());
        });

        let before_prior_links = if prior_sets.is_empty() {
            Labels::new()
        } else {
            self.labels(&components)
        };
        let prior_sets = self.without_taken_out(prior_sets, &before_prior_links);
        components.join_groups(&prior_sets);
        Ok(Draft {
            labels: self.labels(&components),
            prior_sets,
            before_prior_links,
            rule_spans,
        })
    }

    /// Ends the prior links that a record which is taken out may have stood for: its own, and those among
    /// the others of its component. One of those stays linked to the rest of the set.
    fn without_taken_out(
        &self,
        prior_sets: Lists<RecordIx>,
        components: &Labels,
    ) -> Lists<RecordIx> {
        if self.input.taken_out.is_empty() {
            return prior_sets;
        }
        let is_taken_out = |record: &RecordIx| self.input.taken_out.binary_search(record).is_ok();
        let mut kept_sets = Lists::default();
        for set in prior_sets.iter() {
            let (taken_out, mut kept): (Vec<_>, Vec<_>) =
                set.iter().copied().partition(is_taken_out);
            for record in taken_out {
                let mut is_first = true;
                kept.retain(|&other| {
                    components[other] != components[record] || std::mem::take(&mut is_first)
                });
            }
            if kept.len() > 1 {
                kept_sets.push(kept);
            }
        }
        kept_sets
    }

    fn labels(&self, components: &UnionFind) -> Labels {
        (0..self.input.table.len())
            .into_par_iter()
            .map(|record| {
                let is_in_scope = self.scope.has(RecordIx::new(record));
                is_in_scope.then(|| RecordIx::new(components.root(record)))
            })
            .collect()
    }

    /// Why each record is in its cluster: the first rule that links it, or else a decision, or else
    /// a prior link.
    fn reasons(&self, draft: &Draft) -> Vec<Reason> {
        let mut reasons: Vec<Reason> = (0..draft.labels.len())
            .into_par_iter()
            .map(|record| {
                let first_rule = draft.rule_spans.first(RecordIx::new(record));
                first_rule.map_or(Reason::Alone, Reason::Rule)
            })
            .collect();
        if self.decided_same.is_empty() && draft.prior_sets.is_empty() {
            return reasons;
        }

        // This is indexed by label.
        let mut has_several_records = vec![false; reasons.len()];
        for (record, &label) in RecordIx::all(reasons.len()).zip(&draft.labels) {
            if let Some(first) = label {
                has_several_records[first] |= first != record;
            }
        }
        for (sets, reason) in [
            (&self.decided_same, Reason::Decision),
            (&draft.prior_sets, Reason::Prior),
        ] {
            for &record in sets.items() {
                if reasons[record] == Reason::Alone
                    && draft.labels[record].is_some_and(|first| has_several_records[first])
                {
                    reasons[record] = reason;
                }
            }
        }
        reasons
    }

    /// The pairs between clusters that meet a match rule or a review rule. `rule_links` has each
    /// match rule's links in the rebuilt components, as only there can one have been left unmade.
    /// The same pairs are the candidates of a `register_matcher`, which gets them too.
    fn review_pairs(
        &self,
        clusters: &Clusters,
        rule_links: &[Links],
        mut register_matcher: Option<&mut RegisterMatcher>,
    ) -> Result<Vec<ReviewPair>, TooCostly> {
        let entity = self.input.entity;
        let values = self.input.values;
        let mut queue = ReviewQueue::new(clusters, &self.constraints);
        for (number, links) in rule_links.iter().enumerate() {
            queue.add_links(links, ReviewCause::UnmadeLink(number));
            if let Some(matcher) = &mut register_matcher {
                matcher.add_links(links);
            }
        }
        for (number, proposals) in self.proposals.iter().enumerate() {
            queue.add_proposals(values, proposals, ReviewCause::UnmadeProposal(number));
        }
        for (number, rule) in entity.reviews.iter().enumerate() {
            let proposals = propose(self.input, &self.scope.records, rule);
            queue.add_proposals(values, &proposals, ReviewCause::ReviewRule(number));
            if let Some(matcher) = &mut register_matcher {
                matcher.add_proposals(&proposals);
            }
        }
        for (number, rule) in entity.reviews.iter().enumerate() {
            let links = self
                .list_links(self.search_whole_scope(), rule)
                .map_err(|excess| TooCostly::of_rule("review", rule, excess))?;
            queue.add_links(&links, ReviewCause::ReviewRule(number));
            if let Some(matcher) = &mut register_matcher {
                matcher.add_links(&links);
            }
        }
        Ok(queue.finish(entity))
    }
}

/// Takes in one match rule's links as they stream by.
struct LinkRecorder<'a> {
    rule: u16,
    spans: &'a RuleSpans,
    components: Option<&'a UnionFind>,
}

impl LinkRecorder<'_> {
    fn record(&self, link: Link) {
        match link {
            Link::Group(records) => self.record_group(records),
            Link::Groups(groups) => {
                self.spans.add_all(groups.items(), self.rule);
                if let Some(components) = self.components {
                    components.join_groups(groups);
                }
            }
            Link::Across([left, right]) => {
                for side in [&left, &right] {
                    if side.is_new {
                        self.record_group(side.records);
                    }
                }
                self.join(left.records[0], right.records[0]);
            }
        }
    }

    fn record_group(&self, records: &[RecordIx]) {
        for &record in records {
            self.spans.add(record, self.rule);
            self.join(records[0], record);
        }
    }

    #[inline]
    fn join(&self, a: RecordIx, b: RecordIx) {
        if let Some(components) = self.components {
            components.join(a.index(), b.index());
        }
    }
}
