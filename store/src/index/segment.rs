//! One part of the index: a hash table from signatures to the numbers of texts, and those texts.
//!
//! Its first pages are the buckets, each with its entries in order. The others hold the texts, each
//! followed by a NUL, which no stored text has.

use idemlink_records::Texts;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pages::{self, PageCache, PageKey};
use crate::Fault;
use crate::backend::Backend;

const ENTRIES_PER_BUCKET: usize = 256;
const TEXTS_PER_PAGE: usize = 64;

/// Entries for the index, in any order.
#[derive(Debug, Default)]
pub struct IndexEntries {
    texts: Texts,
    /// Each has a signature in its high half, and the position of a text in its low half.
    entries: Vec<u64>,
}

impl IndexEntries {
    /// Adds a text, and returns the number by which entries name it.
    pub fn add_text(&mut self, text: &str) -> u32 {
        self.texts.push(text);
        self.texts.len() as u32 - 1
    }

    /// Files the text of this number under a signature.
    pub fn add(&mut self, signature: u32, text: u32) {
        self.entries
            .push(u64::from(signature) << 32 | u64::from(text));
    }

    /// Adds all of another list.
    pub fn append(&mut self, other: Self) {
        let first_text = self.texts.len() as u64;
        self.texts.append(&other.texts);
        let renumbered = other.entries.iter().map(|entry| entry + first_text);
        self.entries.extend(renumbered);
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

/// Where a segment's pages are.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Segment {
    pub number: u32,
    entries: usize,
    texts: usize,
}

fn signature_of(entry: u64) -> u32 {
    (entry >> 32) as u32
}

fn entries_in(page: &[u8]) -> &[[u8; 8]] {
    page.as_chunks().0
}

fn texts_in(page: &[u8]) -> impl Iterator<Item = &str> {
    str::from_utf8(page)
        .unwrap_or_default()
        .split_terminator('\0')
}

impl Segment {
    pub fn len(&self) -> usize {
        self.entries
    }

    fn buckets(&self) -> usize {
        self.entries / ENTRIES_PER_BUCKET + 1
    }

    fn pages(&self) -> usize {
        self.buckets() + self.texts.div_ceil(TEXTS_PER_PAGE)
    }

    /// Buckets are in the order of their signatures.
    fn bucket_of(&self, signature: u32) -> usize {
        ((u64::from(signature) * self.buckets() as u64) >> 32) as usize
    }

    fn key(&self, page: usize) -> PageKey {
        PageKey::new(self.number, page)
    }

    fn page_of_text(&self, text: usize) -> PageKey {
        self.key(self.buckets() + text / TEXTS_PER_PAGE)
    }

    pub fn write(
        database: &mut dyn Backend,
        number: u32,
        all: IndexEntries,
    ) -> Result<Self, Fault> {
        let IndexEntries { texts, mut entries } = all;
        entries.par_sort_unstable();
        entries.dedup();
        let segment = Self {
            number,
            entries: entries.len(),
            texts: texts.len(),
        };

        let mut later = &entries[..];
        let buckets = (0..segment.buckets()).map(|bucket| {
            let size =
                later.partition_point(|&entry| segment.bucket_of(signature_of(entry)) == bucket);
            let of_bucket = later.split_off(..size).expect("it is within the list");
            Vec::from_iter(of_bucket.iter().flat_map(|entry| entry.to_le_bytes()))
        });
        let text_pages = (0..texts.len()).step_by(TEXTS_PER_PAGE).map(|first| {
            let mut page = Vec::new();
            for position in first..texts.len().min(first + TEXTS_PER_PAGE) {
                page.extend(texts.get(position).as_bytes());
                page.push(0);
            }
            page
        });
        let keys = (0..).map(|page| segment.key(page));
        pages::write(database, keys.zip(buckets.chain(text_pages)))?;
        Ok(segment)
    }

    /// Returns all its entries, or `None` if a page is damaged.
    pub fn read_all(
        &self,
        database: &mut dyn Backend,
        cache: &mut PageCache,
    ) -> Result<Option<IndexEntries>, Fault> {
        if !cache.fetch(database, (0..self.pages()).map(|page| self.key(page)))? {
            return Ok(None);
        }
        let mut all = IndexEntries::default();
        for page in 0..self.pages() {
            let bytes = cache.get(self.key(page));
            if page < self.buckets() {
                let entries = entries_in(bytes).iter().copied();
                all.entries.extend(entries.map(u64::from_le_bytes));
            } else {
                all.texts.extend(texts_in(bytes));
            }
        }
        Ok(Some(all))
    }

    pub fn delete(&self, database: &mut dyn Backend) -> Result<(), Fault> {
        pages::delete(database, self.key(0)..self.key(self.pages()))
    }

    /// The numbers of the texts under a signature, whose bucket must have been fetched.
    fn texts_under<'c>(
        &self,
        cache: &'c PageCache,
        signature: u32,
    ) -> impl Iterator<Item = usize> + use<'c> {
        let entries = entries_in(cache.get(self.key(self.bucket_of(signature))));
        let start =
            entries.partition_point(|&entry| signature_of(u64::from_le_bytes(entry)) < signature);
        let from_start = entries[start..].iter().copied().map(u64::from_le_bytes);
        from_start
            .take_while(move |&entry| signature_of(entry) == signature)
            .map(|entry| entry as u32 as usize)
    }
}

/// Returns the texts that these segments have under each signature, up to `most` from each, or `None` if a page is
/// damaged. It takes two rounds of queries, however many signatures there are.
pub(super) fn look_up(
    database: &mut dyn Backend,
    cache: &mut PageCache,
    segments: &[Segment],
    signatures: &[u32],
    most: usize,
) -> Result<Option<Vec<Vec<String>>>, Fault> {
    let buckets = segments.iter().flat_map(|segment| {
        let buckets = signatures
            .iter()
            .map(|&signature| segment.bucket_of(signature));
        buckets.map(|bucket| segment.key(bucket))
    });
    if !cache.fetch(database, buckets)? {
        return Ok(None);
    }
    let mut hits = Vec::new();
    for segment in segments {
        for (position, &signature) in signatures.iter().enumerate() {
            for text in segment.texts_under(cache, signature).take(most) {
                hits.push((segment.page_of_text(text), text % TEXTS_PER_PAGE, position));
            }
        }
    }
    if !cache.fetch(database, hits.iter().map(|&(page, _, _)| page))? {
        return Ok(None);
    }

    hits.sort_unstable();
    let mut found = vec![Vec::new(); signatures.len()];
    for of_page in hits.chunk_by(|a, b| a.0 == b.0) {
        let page = cache.get(of_page[0].0);
        let ends = Vec::from_iter(memchr::memchr_iter(0, page));
        for &(_, text, position) in of_page {
            let start = text.checked_sub(1).map_or(0, |earlier| ends[earlier] + 1);
            found[position].push(String::from_utf8_lossy(&page[start..ends[text]]).into_owned());
        }
    }
    Ok(Some(found))
}
