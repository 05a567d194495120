//! How alike two addresses are, part by part.

use idemlink_fields::{FieldType, Key};
use idemlink_records::{Texts, ValueIx};
use idemlink_rules::Level;

use super::spelling::{Pieces, Spelling};

pub(super) struct Addresses {
    buildings: Pieces,
    houses: Pieces,
    streets: Pieces,
    units: Pieces,
}

impl Addresses {
    pub fn new(values: &Texts) -> Self {
        let [buildings, houses, streets, units] = [Key::Building, Key::HouseNumber, Key::StreetName, Key::Unit]
            .map(|key| Pieces::new(values, |text, emit| key.apply(FieldType::Address, text, emit)));
        Self { buildings, houses, streets, units }
    }

    pub fn grade(&self, x: ValueIx, y: ValueIx) -> Level {
        let passes = |pieces: &Pieces, test: fn(Spelling, Spelling) -> bool| {
            pieces.both(x, y).is_some_and(|[x, y]| x == y || test(pieces.spellings.get(x), pieces.spellings.get(y)))
        };
        let is_building = passes(&self.buildings, |x, y| x.is_typo_of(y) && x.has_digits_of(y));
        let is_street =
            passes(&self.streets, |x, y| x.is_typo_of(y) && x.has_digits_of(y) || x.is_part_of_either(y, 5));
        let is_house = self.houses.of(x) == self.houses.of(y);
        if is_building || (is_house && is_street) {
            return match self.units.both(x, y) {
                Some([first, second]) if first != second => Level::OtherUnit,
                _ if !is_building => Level::Similar,
                _ if self.units.of(x) == self.units.of(y) => Level::Typo,
                _ => Level::Part,
            };
        }
        let is_near_house = self.houses.both(x, y).is_none() || passes(&self.houses, |x, y| x.edits(y, 1).is_some());
        match (is_street, is_near_house) {
            (true, true) => Level::Close,
            (true, false) => Level::SameStreet,
            _ if passes(&self.buildings, |x, y| x.len().min(y.len()) >= 10 && x.edits(y, 2).is_some()) => Level::Close,
            _ if is_house && !self.houses.of(x).is_empty() => Level::Loose,
            _ => Level::Different,
        }
    }
}
