//! The ways in which two records can be related, and what each may make alike.
//!
//! With only "same" and "strangers" to choose from, a model takes neighbours and relatives for one person, and
//! counts a street, a town and a postcode as three coincidences. Here each such cause has a relation of its own.
//! The bounds keep every relation to its meaning: without labels, nothing else would.

use idemlink_fields::FieldType;
use idemlink_rules::Level;
use serde::{Deserialize, Serialize};

use crate::saved::Chance;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Same,
    /// The same, at another address.
    Moved,
    Relatives,
    Namesakes,
    Neighbours,
    /// Alike in a date and in what goes with it.
    Contemporaries,
    /// Alike in area, kind or other traits that go together.
    Similar,
    Strangers,
}

/// A figure for each relation.
pub(crate) type PerRelation = [f64; Relation::ALL.len()];

impl Relation {
    pub(crate) const ALL: [Self; 8] = [
        Self::Same,
        Self::Moved,
        Self::Relatives,
        Self::Namesakes,
        Self::Neighbours,
        Self::Contemporaries,
        Self::Similar,
        Self::Strangers,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Moved => "moved",
            Self::Relatives => "relatives",
            Self::Namesakes => "namesakes",
            Self::Neighbours => "neighbours",
            Self::Contemporaries => "contemporaries",
            Self::Similar => "similar",
            Self::Strangers => "strangers",
        }
    }

    pub(crate) fn is_match(self, relatives_together: bool) -> bool {
        matches!(self, Self::Same | Self::Moved) || (self == Self::Relatives && relatives_together)
    }
}

/// What a field says about a thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Tells one relative from another.
    OwnName,
    Surname,
    /// The name of what is no person.
    Title,
    Date,
    Address,
    Postcode,
    Contact,
    Identifier,
    Trait,
}

/// Where a share starts, and the range that it is kept in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub start: f64,
    pub least: f64,
    pub most: f64,
}

/// What a relation does to a field.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Bond {
    /// Nothing: the values are as alike as those of strangers.
    Chance,
    /// What [`Relation::Same`] does.
    AsSame,
    /// It makes them one value, slips aside, or two values that resemble each other.
    Own { alike: Bounds, near: Bounds },
}

/// Whether a level means one value, written in two ways.
pub(crate) fn is_alike(kind: FieldType, level: Level) -> bool {
    match (kind, level) {
        (_, Level::Same | Level::Typo | Level::Nickname | Level::Part | Level::Swapped | Level::Initial) => true,
        (FieldType::Address, level) => level == Level::Similar,
        (_, level) => level == Level::Close,
    }
}

/// The relations that some fields can tell apart, and the bond of each with each field.
pub(crate) struct Structure {
    roles: Vec<Role>,
    relatives_together: bool,
}

impl Structure {
    /// Each field comes with the share of the records that have it.
    pub fn new(fields: &[(FieldType, &Chance, f64)], relatives_together: bool) -> Self {
        use FieldType as Type;
        let is_personal =
            fields.iter().any(|field| matches!(field.0, Type::GivenName | Type::Surname | Type::FullName));
        let role = |&(kind, chance, _): &(Type, &Chance, f64)| match kind {
            Type::GivenName | Type::FullName => Role::OwnName,
            Type::Surname => Role::Surname,
            Type::Organization if !is_personal => Role::Title,
            Type::Date => Role::Date,
            Type::Address => Role::Address,
            Type::Postcode => Role::Postcode,
            Type::Phone | Type::Email => Role::Contact,
            Type::Code | Type::Exact if chance.of_same() * (chance.things as f64) < 5.0 => Role::Identifier,
            _ => Role::Trait,
        };
        let mut roles: Vec<Role> = fields.iter().map(role).collect();
        if !is_personal && !roles.contains(&Role::Title) {
            let vagueness = |&at: &usize| {
                let (kind, chance, fill) = fields[at];
                let is_prose = kind == Type::Text && chance.of_same() < 0.01;
                (!is_prose, (chance.of_same() + 1.0 / chance.things as f64) / (fill * fill * fill))
            };
            let order = |a: &usize, b: &usize| vagueness(a).partial_cmp(&vagueness(b)).unwrap_or(a.cmp(b));
            let others = (0..roles.len()).filter(|&at| matches!(roles[at], Role::Identifier | Role::Trait));
            others.min_by(order).into_iter().for_each(|at| roles[at] = Role::Title);
        }
        Self { roles, relatives_together }
    }

    fn has(&self, wanted: &[Role]) -> bool {
        self.roles.iter().any(|role| wanted.contains(role))
    }

    pub fn tells(&self, relation: Relation) -> bool {
        use Role::*;
        let is_named = self.has(&[OwnName, Surname, Title]);
        match relation {
            Relation::Same | Relation::Strangers => true,
            Relation::Moved => {
                self.has(&[Address]) && self.has(&[OwnName, Surname]) && self.has(&[Date, Contact, Identifier])
            }
            Relation::Relatives => {
                (self.has(&[OwnName]) || self.has(&[Surname]) && self.has(&[Date]))
                    && self.has(&[Address, Postcode, Contact])
            }
            Relation::Namesakes => is_named && self.has(&[Date, Address, Postcode, Contact, Identifier, Trait]),
            Relation::Neighbours => is_named && self.has(&[Address]),
            Relation::Contemporaries => is_named && self.has(&[Date]),
            Relation::Similar => is_named && self.has(&[Address, Postcode, Trait]),
        }
    }

    pub fn bond(&self, relation: Relation, field: usize) -> Bond {
        use Relation as R;
        use Role::*;
        let bounds = |start, least, most| Bounds { start, least, most };
        let alike = |start, least, most| Bond::Own { alike: bounds(start, least, most), near: bounds(0.05, 0.0, 0.5) };
        let free = alike(0.8, 0.0, 1.0);
        let near = Bond::Own { alike: bounds(0.0, 0.0, 0.0), near: bounds(0.1, 0.0, 0.5) };
        let rarely = |most| Bond::Own { alike: bounds(most / 5.0, 0.0, most), near: bounds(0.02, 0.0, most) };
        match (relation, self.roles[field]) {
            (R::Same, OwnName | Surname | Date) => alike(0.88, 0.6, 1.0),
            (R::Same, Title) => Bond::Own { alike: bounds(0.8, 0.3, 1.0), near: bounds(0.15, 0.0, 0.7) },
            (R::Same, _) => free,

            (R::Moved, Address) => Bond::Chance,
            (R::Moved, OwnName | Date) if self.relatives_together => free,
            (R::Moved, OwnName | Surname | Date | Identifier) => Bond::AsSame,
            (R::Moved, Contact) if !self.has(&[Date, Identifier]) || self.relatives_together => alike(0.8, 0.6, 1.0),
            (R::Moved, _) => alike(0.4, 0.0, 1.0),

            (R::Relatives, OwnName) => Bond::Own { alike: bounds(0.02, 0.0, 0.1), near: bounds(0.1, 0.0, 1.0) },
            (R::Relatives, Date) => rarely(0.06),
            (R::Relatives, Surname) => alike(0.8, 0.5, 1.0),
            (R::Relatives, Address) => alike(0.85, 0.6, 1.0),
            (R::Relatives, Identifier) => alike(0.1, 0.0, 0.5),
            (R::Relatives, _) => free,

            (R::Namesakes, OwnName | Surname | Title) => alike(0.6, 0.0, 1.0),
            (R::Namesakes, Trait) => alike(0.2, 0.0, 0.5),
            (R::Namesakes, Contact) if self.has(&[Title]) && self.has(&[Address]) => alike(0.2, 0.0, 0.5),
            (R::Namesakes, Date) => near,

            (R::Neighbours, Address) => Bond::Own { alike: bounds(0.3, 0.0, 1.0), near: bounds(0.6, 0.0, 1.0) },
            (R::Neighbours | R::Similar, Postcode | Trait) => free,
            (R::Neighbours | R::Similar, Identifier) => alike(0.05, 0.0, 0.5),
            (R::Neighbours | R::Similar, Surname) => rarely(0.05),
            (R::Neighbours | R::Similar, Title | OwnName | Contact) | (R::Similar, Address) => near,

            (R::Contemporaries, Date) => alike(0.5, 0.0, 1.0),
            (R::Contemporaries, Trait) => alike(0.3, 0.0, 1.0),
            _ => Bond::Chance,
        }
    }
}
