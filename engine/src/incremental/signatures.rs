//! What the store's index holds.
//!
//! | under the signature of | it has |
//! |---|---|
//! | a record's keys in a blocking pass | that record, as a candidate |
//! | the keys of a departed record that is remembered | its name |
//! | a value of a field that can be crowded | each record that has it, as a candidate |
//! | a name, an ID or the digest of a departed record | all that the history ties it to |
//!
//! Keys are made of the cleaned values, the crowded ones too. So no entry changes when a value becomes
//! crowded. A search leaves the crowded values out.

use idemlink_blocking::{IndexKeys, Plan, Values, signature};
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::partition::ties::Node;
use idemlink_pipeline::prepare::Prepared;
use idemlink_records::{FieldIx, RecordName};
use idemlink_rules::{Entity, Rule};

/// What a blocking pass finds pairs for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PassKind {
    MatchRule,
    Model,
    ReviewRule,
}

/// Visits the passes that can join two partitions, in an order that is the same for every table.
/// `values` are the table's [`Prepared::values`].
pub(crate) fn for_each_pass(
    fitted: &Fitted,
    prepared: &Prepared,
    values: &Values,
    is_wanted: impl Fn(PassKind) -> bool,
    mut visit: impl FnMut(PassKind, IndexKeys),
) {
    for entity in fitted.outermost() {
        for (kind, rules) in [
            (PassKind::MatchRule, &entity.matches),
            (PassKind::ReviewRule, &entity.reviews),
        ] {
            for rule in rules.iter().filter(|_| is_wanted(kind)) {
                for keys in passes_of(entity, rule, values) {
                    visit(kind, keys);
                }
            }
        }
        if is_wanted(PassKind::Model)
            && let Some(model) = fitted.model(entity)
            && let Some(input) = prepared.model_input(entity, None, u64::MAX)
        {
            let (keys, passes) = model.blocking_keys(&input);
            for pass in passes {
                let columns = pass.iter().map(|&key| &keys[key]);
                visit(PassKind::Model, IndexKeys::of_keys(columns.collect()));
            }
        }
    }
}

fn passes_of<'v>(entity: &'v Entity, rule: &'v Rule, values: &'v Values) -> Vec<IndexKeys<'v>> {
    IndexKeys::of_plan(Plan::new(&rule.condition, entity.block.as_ref()), values)
}

/// The signature in the index of one that the pass of this number gave.
pub(super) fn of_keys(pass: u32, of_pass: u32) -> u32 {
    signature(("keys", pass, of_pass))
}

pub(super) fn of_value(field: FieldIx, cleaned: &str) -> u32 {
    signature(("value", field.index() as u32, cleaned))
}

pub(super) fn of_node(node: &Node) -> u32 {
    signature(Found::text_of_node(node))
}

/// What a text of the index stands for.
pub(super) enum Found {
    /// A record that had the keys or the value once, and is checked before it counts.
    Candidate(RecordName),
    /// Something that counts in any case.
    Tied(Node),
}

impl Found {
    pub fn text_of_candidate((source, id): (&str, &str)) -> String {
        ["?", source, ":", id].concat()
    }

    pub fn text_of_node(node: &Node) -> String {
        match node {
            Node::Record(name) => format!("={name}"),
            Node::Id { entity, id } => format!("#{entity}:{id}"),
            Node::Digest(digest) => format!("~:{digest}"),
        }
    }

    /// Reads either kind of text. No name of a source or an entity has a colon.
    pub fn parse(text: &str) -> Option<Self> {
        let (scope, id) = text.get(1..)?.split_once(':')?;
        Some(match text.as_bytes()[0] {
            b'?' => Self::Candidate(RecordName::new(scope, id)),
            b'=' => Self::Tied(Node::Record(RecordName::new(scope, id))),
            b'#' => Self::Tied(Node::id(scope, id)),
            _ => Self::Tied(Node::Digest(id.parse().ok()?)),
        })
    }
}
