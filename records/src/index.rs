//! Indexes with their own types, so that a record is never taken for a value or a cluster.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("fewer than 2^32 items"))
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The first `count` indexes, in order.
            pub fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
                (0..Self::new(count).0).map(Self)
            }
        }

        impl<T> Index<$name> for [T] {
            type Output = T;

            #[inline]
            fn index(&self, at: $name) -> &T {
                &self[at.index()]
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, at: $name) -> &T {
                &self[at.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self[at.index()]
            }
        }
    };
}

index_type!(
    /// A record's place in the order of source name, then record id.
    RecordIx
);
index_type!(
    /// A value's place in the dictionary of its column.
    ValueIx
);
index_type!(
    /// A cluster's place in the order of first records.
    ClusterIx
);
index_type!(
    /// An ID's place in its entity's ledger: the lower, the older.
    IdIx
);
index_type!(
    /// A field's place in the rule file.
    FieldIx
);
