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
use idemlink_records::{FieldIx, RecordIx, RecordName};
use idemlink_rules::{Entity, Rule};

/// The blocking passes that serve one end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Passes {
    /// Those of the match rules and the models, which can join two partitions.
    Linking,
    /// Those of the review rules.
    Review,
}

/// One of some [`Passes`], on one table.
pub(crate) struct Pass<'v> {
    pub keys: IndexKeys<'v>,
    pub is_of_model: bool,
    /// Tells it from every other pass, and is the same for every table.
    label: (Passes, u32),
}

impl Passes {
    pub fn rules(self, entity: &Entity) -> &[Rule] {
        match self {
            Self::Linking => &entity.matches,
            Self::Review => &entity.reviews,
        }
    }

    /// Visits each pass, in an order that is the same for every table. `values` are the table's
    /// [`Prepared::values`].
    pub fn for_each(
        self,
        fitted: &Fitted,
        prepared: &Prepared,
        values: &Values,
        mut visit: impl FnMut(Pass),
    ) {
        let mut numbers = 0..;
        let mut label = || (self, numbers.next().expect("the range has no end"));
        for entity in fitted.outermost() {
            for keys in self
                .rules(entity)
                .iter()
                .flat_map(|rule| passes_of(entity, rule, values))
            {
                visit(Pass {
                    keys,
                    is_of_model: false,
                    label: label(),
                });
            }
            if self == Self::Linking
                && let Some(model) = fitted.model(entity)
                && let Some(input) = prepared.model_input(entity, None, u64::MAX)
            {
                let (columns, passes) = model.blocking_keys(&input);
                for pass in passes {
                    let keys = IndexKeys::of_keys(pass.iter().map(|&key| &columns[key]).collect());
                    visit(Pass {
                        keys,
                        is_of_model: true,
                        label: label(),
                    });
                }
            }
        }
    }
}

impl Pass<'_> {
    /// The signatures under which the store's index files a record.
    pub(super) fn to_file(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        self.keys
            .indexed_signatures(record)
            .map(|own| signature((self.label, own)))
    }

    /// Signatures such that a record shares one with each of its partners in this pass.
    pub(crate) fn to_meet(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        self.keys
            .shuffle_keys(record)
            .map(|own| signature((self.label, own)))
    }

    /// The signatures under which the store's index has a record's partners.
    pub(super) fn to_look_up(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        self.keys
            .query_signatures(record)
            .map(|own| signature((self.label, own)))
    }
}

fn passes_of<'v>(entity: &'v Entity, rule: &'v Rule, values: &'v Values) -> Vec<IndexKeys<'v>> {
    IndexKeys::of_plan(Plan::new(&rule.condition, entity.block.as_ref()), values)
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
