//! The rows of `idemlink_index`. Each is a page of bytes that ends in a checksum.

use std::collections::HashMap;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::backend::{Backend, KEYS_PER_QUERY, TableShape, placeholders};
use crate::batch::Batch;
use crate::{Cell, Fault};

/// It is part of every checksum, so that pages of another version read as damaged. Raise it with any
/// change to what a page holds.
const VERSION: u64 = 1;
const PAGES: TableShape = TableShape {
    name: "idemlink_index",
    columns: &["page", "bytes"],
    key: 0,
};
const PAGES_PER_BATCH: usize = 64;
/// The cache is emptied once it holds more than this.
const MOST_CACHED_BYTES: usize = 128 << 20;

/// A segment's number, and that of a page within it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PageKey(i64);

impl PageKey {
    pub const fn new(segment: u32, page: usize) -> Self {
        Self((segment as i64) << 31 | page as i64)
    }

    fn checksum(self, body: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(body, self.0 as u64 ^ VERSION << 56).to_le_bytes()
    }
}

/// The pages that have been read, and found whole.
#[derive(Default)]
pub(super) struct PageCache {
    bodies: HashMap<PageKey, Box<[u8]>>,
    bytes: usize,
}

impl PageCache {
    /// Reads those of these pages that are not here yet. Returns whether all are whole.
    pub fn fetch(
        &mut self,
        database: &mut dyn Backend,
        keys: impl Iterator<Item = PageKey>,
    ) -> Result<bool, Fault> {
        if self.bytes > MOST_CACHED_BYTES {
            *self = Self::default();
        }
        let mut missing = Vec::from_iter(keys.filter(|key| !self.bodies.contains_key(key)));
        missing.sort_unstable();
        missing.dedup();
        for keys in missing.chunks(KEYS_PER_QUERY) {
            let binds = Vec::from_iter(keys.iter().map(|key| Cell::Number(key.0)));
            let sql = format!(
                "SELECT page, bytes FROM idemlink_index WHERE page IN ({})",
                placeholders(1..binds.len() + 1)
            );
            database.query(&sql, &binds, &mut |row| {
                let key = PageKey(row.number(0)?.unwrap_or_default());
                let bytes = row.bytes(1).unwrap_or_default();
                if let Some((body, sum)) = bytes.split_last_chunk()
                    && *sum == key.checksum(body)
                {
                    self.bytes += body.len();
                    self.bodies.insert(key, body.into());
                }
                Ok(())
            })?;
        }
        Ok(missing.iter().all(|key| self.bodies.contains_key(key)))
    }

    /// Returns a page that was just [fetched](Self::fetch).
    pub fn get(&self, key: PageKey) -> &[u8] {
        &self.bodies[&key]
    }
}

/// Adds pages that the table does not have.
pub(super) fn write(
    database: &mut dyn Backend,
    mut pages: impl Iterator<Item = (PageKey, Vec<u8>)>,
) -> Result<(), Fault> {
    let mut batches = std::iter::from_fn(|| {
        let mut batch = Batch::default();
        for (key, mut bytes) in pages.by_ref().take(PAGES_PER_BATCH) {
            bytes.extend(key.checksum(&bytes));
            batch.push_number(Some(key.0));
            batch.push_bytes(&bytes);
        }
        (!batch.cells.is_empty()).then_some(batch)
    });
    database.upsert(&PAGES, &mut batches)
}

pub(super) fn delete(database: &mut dyn Backend, keys: Range<PageKey>) -> Result<(), Fault> {
    let sql = "DELETE FROM idemlink_index WHERE page >= $1 AND page < $2";
    database.execute(sql, &[keys.start.0.into(), keys.end.0.into()])
}

/// Writes a value as one page, in place of any other.
pub(super) fn replace(
    database: &mut dyn Backend,
    key: PageKey,
    value: &impl Serialize,
) -> Result<(), Fault> {
    delete(database, key..PageKey(key.0 + 1))?;
    write(database, [(key, serde_json::to_vec(value)?)].into_iter())
}

/// Reads what [`replace`] wrote, if it is there and whole.
pub(super) fn read_one<T: DeserializeOwned>(
    database: &mut dyn Backend,
    key: PageKey,
) -> Result<Option<T>, Fault> {
    let mut cache = PageCache::default();
    if !cache.fetch(database, [key].into_iter())? {
        return Ok(None);
    }
    Ok(serde_json::from_slice(cache.get(key)).ok())
}
