//! The order of the work: decisions, match rules as listed, kept prior links, assumptions, and then the review queue.

use idemlink_blocking::{Link, Plan, Search};
use idemlink_records::{Cells, ClusterIx, Clusters, Lists, Reason, RecordIx, UnionFind};
use idemlink_rules::{PriorLinks, Rule};
use rayon::prelude::*;

use crate::constraints::Constraints;
use crate::likely::{self, Proposal};
use crate::links::Links;
use crate::rebuild::Component;
use crate::review::{Ground, Queue};
use crate::rule_spans::RuleSpans;
use crate::scope::Scope;
use crate::{Excess, Linked, Matching, TooCostly, assume, review};

const COMPONENTS_PER_TASK: usize = 32;

/// For each record in a cluster, that cluster's first record.
type Labels = Vec<Option<RecordIx>>;

fn blame<E: Into<Excess>>(table: &str, rule: &Rule) -> impl Fn(E) -> TooCostly {
    move |excess| TooCostly { rule: format!("{table}.{}", rule.name), excess: excess.into() }
}

fn as_scope(labels: &Labels) -> Cells {
    labels.iter().map(|label| label.map(|first| first.0)).collect()
}

impl Matching<'_> {
    pub fn link(&self) -> Result<Linked, TooCostly> {
        let decided = self.decisions.on(self.table);
        let scope = Scope::new(self, &decided);
        let linker = Linker {
            matching: self,
            constraints: Constraints::new(self, &decided),
            same: scope.confine(decided.sets.iter().map(Vec::as_slice)),
            kept: scope.confine(self.prior_links.iter()),
            proposals: self.entity.matches.iter().map(|rule| self.propose(&scope, rule)).collect(),
            scope,
        };
        let mut linked = linker.run()?;
        linked.review.extend(linker.scope.parted(&decided));
        linked.review.sort_by(|x, y| y.score.total_cmp(&x.score).then((x.a, x.b).cmp(&(y.a, y.b))));
        Ok(linked)
    }

    fn propose(&self, scope: &Scope, rule: &Rule) -> Vec<Proposal> {
        likely::propose(self.values, &scope.records, &rule.condition, self.entity.block.as_ref())
    }
}

struct Linker<'a> {
    matching: &'a Matching<'a>,
    scope: Scope,
    constraints: Constraints<'a>,
    same: Lists<RecordIx>,
    kept: Lists<RecordIx>,
    /// Per match rule.
    proposals: Vec<Vec<Proposal>>,
}

/// The clusters so far.
struct Draft {
    labels: Labels,
    before_prior_links: Labels,
    spans: RuleSpans,
}

impl Linker<'_> {
    fn run(&self) -> Result<Linked, TooCostly> {
        let entity = self.matching.entity;
        let mut draft = self.join_all()?;
        let is_final = self.constraints.is_empty() && self.proposals.iter().all(Vec::is_empty);
        let weighed = if is_final { Vec::new() } else { self.repair(&mut draft)? };
        let mut reasons = self.reasons(&draft);
        if let Some(parents) = self.matching.parents.filter(|_| entity.assume_one) {
            assume::place_blanks(parents, self.matching.eligible, &self.constraints, &mut draft.labels, &mut reasons);
        }
        let clusters = Clusters::from_labels(draft.labels.into_iter());

        let mut queue = Queue::new(&clusters, &self.constraints);
        weighed.iter().enumerate().for_each(|(at, links)| queue.add(links, Ground::Match(at)));
        let mut add_likely = |proposals: &[Proposal], ground| {
            if !proposals.is_empty() {
                queue.add_likely(self.matching.values.model(), proposals, ground);
            }
        };
        self.proposals.iter().enumerate().for_each(|(at, proposals)| add_likely(proposals, Ground::Likely(at)));
        for (at, rule) in entity.reviews.iter().enumerate() {
            add_likely(&self.matching.propose(&self.scope, rule), Ground::Review(at));
        }
        let everywhere = self.search(&self.scope.records, self.scope.parents.as_ref());
        for (at, rule) in entity.reviews.iter().enumerate() {
            queue.add(&self.weigh(everywhere, rule).map_err(blame("review", rule))?, Ground::Review(at));
        }
        let mut review = queue.finish(entity);
        if !self.kept.is_empty() {
            review.extend(review::held_by_prior_links(&clusters, &draft.before_prior_links));
        }
        Ok(Linked { clusters, reasons, review, alone: draft.spans.alone(entity.matches.len()) })
    }

    fn search<'s>(&'s self, records: &'s [RecordIx], scope: Option<&'s Cells>) -> Search<'s> {
        Search { values: self.matching.values, records, scope, max_pairs: self.matching.guards.max_pairs }
    }

    fn weigh(&self, search: Search, rule: &Rule) -> Result<Links, Excess> {
        let Matching { entity, guards, .. } = self.matching;
        Links::find(search, &rule.condition, entity.block.as_ref(), guards.max_weighed_links)
    }

    /// Runs the match rules, notes those that link each record, and joins them in `sets`.
    /// What a model proposes is left out.
    fn span_links(&self, search: Search, spans: &RuleSpans, sets: Option<&UnionFind>) -> Result<(), TooCostly> {
        let join = |a: RecordIx, b: RecordIx| sets.iter().for_each(|sets| sets.join(a.index(), b.index()));
        let entity = self.matching.entity;
        for (rule, number) in entity.matches.iter().zip(0..) {
            let gather = |records: &[RecordIx]| {
                for &record in records {
                    spans.add(record, number);
                    join(records[0], record);
                }
            };
            let found = |link: Link| match link {
                Link::Group(records) => gather(records),
                Link::Groups(groups) => {
                    groups.items().iter().for_each(|&record| spans.add(record, number));
                    sets.iter().for_each(|sets| sets.join_groups(groups));
                }
                Link::Across(sides) => {
                    sides.iter().filter(|side| side.is_new).for_each(|side| gather(side.records));
                    join(sides[0].records[0], sides[1].records[0]);
                }
            };
            let plan = Plan::new(&rule.condition, entity.block.as_ref()).without_model();
            search.run(&plan, found).map_err(blame("match", rule))?;
        }
        Ok(())
    }

    /// The components that all links make, as if there were no constraints.
    fn join_all(&self) -> Result<Draft, TooCostly> {
        let count = self.matching.table.len();
        let sets = UnionFind::new(count);
        let join = |a: RecordIx, b: RecordIx| sets.join(a.index(), b.index());
        let labels = || {
            let mut labels = vec![None; count];
            self.scope
                .records
                .iter()
                .for_each(|&record| labels[record] = Some(RecordIx::new(sets.root(record.index()))));
            labels
        };
        let spans = RuleSpans::new(count);
        sets.join_groups(&self.same);
        self.span_links(self.search(&self.scope.records, self.scope.parents.as_ref()), &spans, Some(&sets))?;
        self.proposals.par_iter().flatten().for_each(|&Proposal { records: [a, b], .. }| join(a, b));
        let before_prior_links = labels();
        sets.join_groups(&self.kept);
        let labels = if self.kept.is_empty() { before_prior_links.clone() } else { labels() };
        Ok(Draft { labels, before_prior_links, spans })
    }

    /// Whether each component breaks a constraint, or has links that are only proposed.
    fn find_broken(&self, components: &Clusters, scope: &Cells) -> Result<Vec<bool>, TooCostly> {
        let members = |at: usize| components.members(ClusterIx::new(at));
        let mut has_proposals = vec![false; components.len()];
        let proposed = self.proposals.iter().flatten().filter_map(|proposal| components.of(proposal.records[0]));
        proposed.for_each(|at| has_proposals[at] = true);
        let is_broken =
            |at: usize| has_proposals[at] || members(at).len() > 1 && self.constraints.is_plainly_broken(members(at));
        let broken = std::sync::Mutex::new((0..components.len()).into_par_iter().map(is_broken).collect::<Vec<_>>());
        let lock = || broken.lock().expect("no holder of the lock panics");
        for rule in &self.matching.entity.nevers {
            let known = lock().clone();
            let is_open = |record: &RecordIx| {
                components.of(*record).is_some_and(|at| !known[at] && components.members(at).len() > 2)
            };
            let records: Vec<RecordIx> = self.scope.records.iter().copied().filter(is_open).collect();
            let found = |link: Link| {
                link.each(|records, _| components.of(records[0]).into_iter().for_each(|at| lock()[at] = true));
            };
            self.search(&records, Some(scope))
                .run(&Plan::new(&rule.condition, None), found)
                .map_err(blame("never", rule))?;
        }
        Ok(lock().clone())
    }

    /// Rebuilds those components, and returns each match rule's links in them.
    fn repair(&self, draft: &mut Draft) -> Result<Vec<Links>, TooCostly> {
        let Matching { entity, guards, .. } = self.matching;
        let (components, scope) = (Clusters::from_labels(draft.labels.iter().copied()), as_scope(&draft.labels));
        let broken = self.find_broken(&components, &scope)?;
        let broken_one = |record: RecordIx| components.of(record).filter(|&at| broken[at]).map(ClusterIx::index);
        let records: Vec<RecordIx> =
            self.scope.records.iter().copied().filter(|&record| broken_one(record).is_some()).collect();

        let weigh = |rule| self.weigh(self.search(&records, Some(&scope)), rule).map_err(blame("match", rule));
        let weighed = entity.matches.iter().map(weigh).collect::<Result<Vec<Links>, _>>()?;
        let [same, kept] = [&self.same, &self.kept]
            .map(|groups| Links::within(groups.iter().filter(|group| broken_one(group[0]).is_some())));
        let by_component = |links: &Links| {
            let edges =
                links.edges.iter().filter_map(|&edge| Some((broken_one(links.class(edge.classes[0])[0])?, edge)));
            Lists::grouped(components.len(), edges)
        };
        let (same_edges, kept_edges) = (by_component(&same), by_component(&kept));
        let rule_edges: Vec<_> = weighed.iter().map(by_component).collect();
        let proposals_by_component = |proposals: &Vec<Proposal>| {
            let placed = proposals.iter().zip(0_u32..).filter_map(|(own, at)| Some((broken_one(own.records[0])?, at)));
            Lists::grouped(components.len(), placed)
        };
        let proposals: Vec<_> = self.proposals.iter().map(proposals_by_component).collect();
        records.iter().for_each(|&record| draft.spans.clear(record));
        let spans = &draft.spans;

        let rebuild = |at: usize| {
            let mut component = Component::new(components.members(ClusterIx::new(at)), &self.constraints);
            same_edges.get(at).iter().for_each(|edge| component.force(same.class(edge.classes[0])));
            let blame_prior = |excess| TooCostly { rule: String::from("keep_prior_links"), excess };
            if entity.keep_prior_links == Some(PriorLinks::BeforeRules) {
                component.link(&kept, kept_edges.get(at), guards).map_err(blame_prior)?;
            }
            for (number, rule) in entity.matches.iter().enumerate() {
                component.link(&weighed[number], rule_edges[number].get(at), guards).map_err(blame("match", rule))?;
                if let own @ [_, ..] = proposals[number].get(at) {
                    let own: Vec<Proposal> = own.iter().map(|&at| self.proposals[number][at as usize]).collect();
                    for record in component.weigh(self.matching.values.model(), &own) {
                        spans.add(record, number as u16);
                    }
                }
            }
            let before: Vec<_> = component.labels().collect();
            component.link(&kept, kept_edges.get(at), guards).map_err(blame_prior)?;
            Ok::<_, TooCostly>(before.into_iter().zip(component.labels()).collect::<Vec<_>>())
        };
        let has_model = self.proposals.iter().any(|proposals| !proposals.is_empty());
        let rebuild_some = |first: usize| {
            let mut placed = Vec::new();
            let own = (first..components.len().min(first + COMPONENTS_PER_TASK)).filter(|&at| broken[at]);
            if has_model {
                let members = own.clone().map(|at| components.members(ClusterIx::new(at))).filter(|own| own.len() > 2);
                self.matching.values.model().warm(&members.flatten().copied().collect::<Vec<_>>());
            }
            own.into_iter().try_for_each(|at| rebuild(at).map(|own| placed.extend(own))).map(|()| placed)
        };
        let rebuilt: Vec<_> =
            (0..components.len()).into_par_iter().step_by(COMPONENTS_PER_TASK).map(rebuild_some).collect();
        for placed in rebuilt {
            for ((record, before), (_, after)) in placed? {
                (draft.before_prior_links[record], draft.labels[record]) = (Some(before), Some(after));
            }
        }
        for (proposals, number) in self.proposals.iter().zip(0..) {
            let is_kept = |&&Proposal { records: [a, b], meets_rule, .. }: &&Proposal| {
                meets_rule && draft.labels[a] == draft.labels[b]
            };
            for record in proposals.iter().filter(is_kept).flat_map(|proposal| proposal.records) {
                draft.spans.add(record, number);
            }
        }
        self.span_links(self.search(&records, Some(&as_scope(&draft.labels))), &draft.spans, None)?;
        Ok(weighed)
    }

    fn reasons(&self, draft: &Draft) -> Vec<Reason> {
        let mut sizes = vec![0_u32; draft.labels.len()];
        draft.labels.iter().flatten().for_each(|&first| sizes[first] += 1);
        let reason = |record: RecordIx| match draft.spans.first(record) {
            None if draft.labels[record].is_some_and(|first| sizes[first] > 1) => Reason::Prior,
            None => Reason::Alone,
            Some(rule) => Reason::Rule(rule),
        };
        let mut reasons: Vec<Reason> = RecordIx::all(sizes.len()).map(reason).collect();
        for &record in self.same.iter().flatten() {
            if reasons[record] == Reason::Prior {
                reasons[record] = Reason::Decision;
            }
        }
        reasons
    }
}
