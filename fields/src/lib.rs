//! Standardizes field values, derives keys from them, and measures how alike two of them are.
//!
//! # Cleaning
//!
//! Every field has a [`FieldType`], such as surname, address or date. The type and the field's
//! options in the rule file make a [`CleaningOptions`], from which a [`Cleaner`] is built. The cleaner
//! turns *typed* text, as it stands in a source, into *cleaned* text, the standard form that
//! everything else compares. Its [`Reading`] says whether the text was a value, or why it counts as
//! missing. A wrong merge costs more than a missed one, so where a spelling could mean two things,
//! cleaning keeps them apart.
//!
//! Some values cannot be read alone: `3/7/22` and `1.200` depend on how their column writes dates
//! and numbers, which is its [`Notation`]. So a cleaner first gathers [`NotationEvidence`] from the
//! column's distinct values, and settles the notation by it. Where a value could still be misread,
//! the result is [`AmbiguousNotation`], and the user has to declare the notation.
//!
//! # Keys and comparisons
//!
//! A [`Key`] derives a value from a cleaned one, such as its Soundex code or its year, for blocking
//! or for a rule to compare. [`levenshtein_within`], [`damerau_within`] and [`jaro_winkler`]
//! compare cleaned text, [`words`] tokenizes it, and [`magnitude`] puts numbers and dates on a
//! scale. The word lists that cleaning and keys use are in `data/`.
//!
//! # Adding a type or a key
//!
//! Add a line to [`FieldType`] or [`Key`], and follow the compiler's errors. That line also gives
//! the name in a rule file and the entry in `ALL`, and every decision by type or by key is an
//! exhaustive `match`.

mod cleaner;
mod decimal;
mod distance;
mod field_type;
mod fold;
mod keys;
mod named_enum;
mod notation;
mod resemblance;
mod set_aside;
mod sphere;
mod types;
mod vocabulary;
mod word_edits;

pub use cleaner::{Cleaner, CleaningOptions, Reading};
pub use decimal::Decimal;
pub use distance::{UNIT, damerau_within, jaro_winkler, levenshtein_within, magnitude, words};
pub use field_type::{FieldType, NotationKind};
pub use keys::{Key, family_code};
pub use notation::{Ambiguity, AmbiguousNotation, DateOrder, Notation, NotationEvidence};
pub use resemblance::resemble;
pub use sphere::Point;
pub use types::date::{DAY, date_from_parts, first_day, is_partial, time_of_day};
pub use types::name::is_name_suffix;
pub use types::party::PartyKind;
pub use types::phone::Region;
pub use types::point::point_from_parts;
pub use word_edits::{WordEdits, phrase_key};

/// The version of this crate's behaviour. Raise it whenever cleaning or a key changes, vocabularies
/// included.
pub const CLEANING_VERSION: u32 = 3;
