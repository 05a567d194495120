//! `idemlink_index`: a map from signatures to texts, by which an update finds the few rows that it
//! concerns. What the signatures and the texts mean is up to the engine.
//!
//! It is a log-structured merge tree. Each commit adds a [`Segment`] that never changes, and small
//! segments are merged now and then. Nothing is taken out until the index is built anew, so a text
//! may be out of date, but none is ever missing.
//!
//! It is only a cache. Every page has a checksum, and an index with a bad or missing page, or one of
//! another run, counts as absent.

mod pages;
mod segment;

use serde::{Deserialize, Serialize};

use crate::backend::{Access, Backend};
use crate::id_rows::IDS;
use crate::layers::Layer;
use crate::record_rows::RECORDS;
use crate::{Fault, Store, StoreError, StoreReader};
use pages::{PageCache, PageKey};
pub use segment::IndexEntries;
use segment::Segment;

/// A segment is merged into the one before it, unless that has this many times its entries.
const GROWTH: usize = 4;
/// So many recent rows never call for a fold, however small the base is.
const FEW_RECENT_ROWS: usize = 10_000;
const MANIFEST: PageKey = PageKey::new(0, 0);

/// What the index consists of.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Manifest {
    /// The run whose state it covers.
    run: u32,
    /// The run that built the first segment. Segments are numbered anew from there.
    built_in: u32,
    /// The segments, from the oldest and largest on.
    segments: Vec<Segment>,
    /// At most so many rows are in the recent tables.
    recent_rows: usize,
    /// What the engine keeps beside the entries.
    notes: String,
}

/// A store's index as of one run, with the pages that have been read so far.
pub struct Index {
    manifest: Manifest,
    cache: PageCache,
}

impl Index {
    /// Returns what the engine saved beside the entries.
    pub fn notes(&self) -> &str {
        &self.manifest.notes
    }

    /// Returns the run that last built it anew.
    pub fn built_in(&self) -> u32 {
        self.manifest.built_in
    }

    /// Returns whether so many entries were added that it should be built anew, without those that
    /// are out of date.
    pub fn is_worn(&self) -> bool {
        let mut sizes = self.manifest.segments.iter().map(Segment::len);
        sizes.next().unwrap_or(0) < sizes.sum()
    }

    /// Returns whether the recent tables are due to be folded, which only a whole state can do.
    /// `all_rows` counts the records and the IDs.
    pub fn needs_fold(&self, all_rows: usize) -> bool {
        let recent_rows = self.manifest.recent_rows;
        recent_rows > FEW_RECENT_ROWS && Layer::for_rows(recent_rows, all_rows) == Layer::Base
    }

    /// Adds a segment for the entries of a later run, and saves the manifest. Returns `false` if a
    /// page that had to be merged is damaged, in which case the index is dropped.
    pub(crate) fn extend(
        &mut self,
        database: &mut dyn Backend,
        addition: Addition,
        recent_rows: usize,
    ) -> Result<bool, Fault> {
        let segments = &mut self.manifest.segments;
        let number = segments.last().map_or(1, |last| last.number + 1);
        let mut entries = addition.entries;
        while let [_, .., last] = &segments[..]
            && last.len() < GROWTH * entries.len()
        {
            let Some(earlier) = last.read_all(database, &mut self.cache)? else {
                return clear(database).map(|()| false);
            };
            last.delete(database)?;
            entries.append(earlier);
            segments.pop();
        }
        if segments.is_empty() || !entries.is_empty() {
            segments.push(Segment::write(database, number, entries)?);
        }
        self.manifest.run = addition.run;
        self.manifest.notes = addition.notes;
        self.manifest.recent_rows = recent_rows;
        pages::replace(database, MANIFEST, &self.manifest)?;
        Ok(true)
    }

    pub(crate) fn recent_rows(&self) -> usize {
        self.manifest.recent_rows
    }
}

/// What one run adds to the index.
pub struct Addition {
    /// The number of that run.
    pub run: u32,
    /// The entries of all that it added or changed.
    pub entries: IndexEntries,
    /// These replace the [notes](Index::notes).
    pub notes: String,
}

pub(crate) fn clear(database: &mut dyn Backend) -> Result<(), Fault> {
    database.script("DELETE FROM idemlink_index")
}

fn count_recent_rows(database: &mut dyn Backend) -> Result<usize, Fault> {
    let sql = format!(
        "SELECT (SELECT count(*) FROM {}) + (SELECT count(*) FROM {})",
        RECORDS.recent, IDS.recent
    );
    let counts = database.collect(&sql, &[], |row| row.number(0))?;
    Ok(counts[0].unwrap_or(0) as usize)
}

impl StoreReader<'_> {
    /// Returns the index, if there is one that covers this run. It takes over the pages that an
    /// `earlier` one has read, where those still hold.
    pub fn index(&mut self, run: u32, earlier: Option<Index>) -> Result<Option<Index>, Fault> {
        let manifest: Option<Manifest> = pages::read_one(self.database, MANIFEST)?;
        let Some(manifest) = manifest.filter(|manifest| manifest.run == run) else {
            return Ok(None);
        };
        let earlier = earlier.filter(|index| index.manifest.built_in == manifest.built_in);
        let cache = earlier.map(|index| index.cache).unwrap_or_default();
        Ok(Some(Index { manifest, cache }))
    }

    /// Returns the texts under each signature, perhaps with repeats, or `None` if the index is
    /// damaged. It may stop once it has `most` texts of a signature.
    pub fn look_up(
        &mut self,
        index: &mut Index,
        signatures: &[u32],
        most: usize,
    ) -> Result<Option<Vec<Vec<String>>>, Fault> {
        let segments = &index.manifest.segments;
        segment::look_up(self.database, &mut index.cache, segments, signatures, most)
    }
}

impl Store {
    /// Adds a whole run's entries to the index that the run before it left. Without that index, they
    /// are the entries of the whole state, and replace any others. The run's lock must be held.
    pub fn save_index(
        &mut self,
        index: Option<Index>,
        addition: Addition,
    ) -> Result<(), StoreError> {
        self.transaction(Access::Write, |database| {
            let mut index = match index {
                Some(index) => index,
                None => {
                    clear(database)?;
                    Index::empty(addition.run)
                }
            };
            let recent_rows = count_recent_rows(database)?;
            index.extend(database, addition, recent_rows).map(drop)
        })
    }
}

impl Index {
    fn empty(run: u32) -> Self {
        let manifest = Manifest {
            run,
            built_in: run,
            segments: Vec::new(),
            recent_rows: 0,
            notes: String::new(),
        };
        Self {
            manifest,
            cache: PageCache::default(),
        }
    }
}
