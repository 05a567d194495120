//! Writes the JSON arrays that rows hold, without building them as values first.

use serde::{Serialize, Serializer};

/// Serializes as the list of an iterator's items.
pub(crate) struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Serializes no item as null, one as itself, and several as a list.
pub(crate) struct Few<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Few<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items = self.0.clone();
        match (items.next(), items.next()) {
            (only, None) => only.serialize(serializer),
            _ => serializer.collect_seq(self.0.clone()),
        }
    }
}
