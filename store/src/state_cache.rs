//! The state cache: what a run needs of the base tables, in bulk, since reading their rows would
//! take most of its time. It is stored in the table `idemlink_outline`.
//!
//! It is only a cache, and holds no record's values. If it is absent, damaged or of another
//! version, the rows are read.

mod replay;

use std::borrow::Cow;

use idemlink_records::{IdIx, Ledger, Reason, State, Texts};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Fault;
use crate::backend::{Backend, TableShape};
use crate::batch::Batch;
use crate::id_rows::{IDS, IdChanges, IdStamp};
use crate::layout::Layout;
use crate::record_rows::RECORDS;

/// The seed of the checksum, so that a cache of another version reads as damaged. Raise it with any
/// change to the types below, or to those inside them.
const VERSION: u64 = 2;
const CHUNKS: TableShape = TableShape {
    name: "idemlink_outline",
    columns: &["chunk", "bytes"],
    key: 0,
};
const BYTES_PER_CHUNK: usize = 1 << 20;

/// The names, IDs and digests of all records. It borrows from a state when it is saved, and owns
/// its data when it is loaded.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StateCache<'a> {
    /// Each source's name, with its records' ids in order.
    pub sources: Vec<(String, Cow<'a, Texts>)>,
    /// The digest of each record's values.
    pub value_digests: Cow<'a, [u64]>,
    /// The entities, in the order of the layout.
    pub entities: Vec<EntityCache<'a>>,
}

/// One entity's share of the state cache.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct EntityCache<'a> {
    pub ledger: Cow<'a, Ledger>,
    /// The stamp of each ID in the ledger.
    pub stamps: Cow<'a, [IdStamp]>,
    /// The ID that each record holds.
    pub assigned_ids: Cow<'a, [Option<IdIx>]>,
    /// Why each record is in its cluster.
    pub reasons: Cow<'a, [Reason]>,
}

impl<'a> StateCache<'a> {
    /// Borrows the cache of a state that is being committed. `ids` has one item for each entity.
    pub fn of(state: &'a State, value_digests: &'a [u64], ids: &'a [IdChanges]) -> Self {
        let mut sources = Vec::new();
        for source in state.table.sources() {
            sources.push((source.name.clone(), Cow::Borrowed(&source.ids)));
        }
        let mut entities = Vec::new();
        for (entity, id_changes) in state.entities.iter().zip(ids) {
            entities.push(EntityCache {
                ledger: Cow::Borrowed(&entity.ledger),
                stamps: Cow::Borrowed(&id_changes.stamps),
                assigned_ids: Cow::Borrowed(&entity.assigned_ids),
                reasons: Cow::Borrowed(&entity.reasons),
            });
        }
        Self {
            sources,
            value_digests: Cow::Borrowed(value_digests),
            entities,
        }
    }

    /// Loads the cache, brings it up to date with the recent rows, and returns it with their
    /// number. If no usable cache is stored, this makes one from all rows, and returns no number.
    pub fn load_current(
        database: &mut dyn Backend,
        layout: &Layout,
    ) -> Result<(Self, Option<usize>), Fault> {
        if let Some(mut cache) = Self::load(database)? {
            let recent_rows = cache.replay(database, layout, IDS.recent, RECORDS.recent)?;
            return Ok((cache, Some(recent_rows)));
        }
        let mut cache = Self::default();
        cache.replay(database, layout, IDS.view, RECORDS.view)?;
        Ok((cache, None))
    }

    /// Loads the cache as it was saved, if it is there and its checksum holds.
    fn load(database: &mut dyn Backend) -> Result<Option<Self>, Fault> {
        let sql = "SELECT bytes FROM idemlink_outline ORDER BY chunk";
        let mut bytes = Vec::new();
        database.query(sql, &[], &mut |row| {
            bytes.extend_from_slice(row.bytes(0)?);
            Ok(())
        })?;
        match bytes.split_last_chunk() {
            Some((body, sum)) if *sum == checksum(body) => Ok(postcard::from_bytes(body).ok()),
            _ => Ok(None),
        }
    }

    /// Replaces the stored cache. The base tables must hold this same state.
    pub fn save(&self, database: &mut dyn Backend) -> Result<(), Fault> {
        let bytes = self.encode();
        let chunks = bytes.chunks(BYTES_PER_CHUNK).zip(0_u32..);
        let mut rows = chunks.map(|(chunk, number)| {
            let mut row = Batch::default();
            row.push_number(Some(number));
            row.push_bytes(chunk);
            row
        });
        database.script("DELETE FROM idemlink_outline")?;
        database.upsert(&CHUNKS, &mut rows)
    }

    /// Returns the cache in postcard's format, followed by its checksum.
    fn encode(&self) -> Vec<u8> {
        const CANNOT_FAIL: &str = "a state cache is plain data";
        let counter = postcard::ser_flavors::Size::default();
        let size = postcard::serialize_with_flavor(self, counter).expect(CANNOT_FAIL);
        let mut bytes = vec![0; size + size_of::<u64>()];
        let (body, sum) = bytes.split_at_mut(size);
        postcard::to_slice(self, body).expect(CANNOT_FAIL);
        sum.copy_from_slice(&checksum(body));
        bytes
    }
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, VERSION).to_le_bytes()
}
