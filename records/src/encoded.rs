//! Dictionary encoding for nested values.
//!
//! A few maps of short texts take kilobytes as they are, and a tenth of that as JSON. Each distinct
//! value is kept once in that form, so equal values also have equal numbers.

use std::marker::PhantomData;
use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Interner, Texts};

/// So many distinct values are in their large form at a time, while all are being changed.
const VALUES_AT_ONCE: usize = 4_096;

fn encode<T: Serialize>(value: &T) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

fn decode<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("a dictionary takes only what it can read")
}

/// Gives each distinct value a number, counting from 0.
#[derive(Debug, Default)]
pub struct Dictionary<T> {
    json: Interner,
    values: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Dictionary<T> {
    /// Returns the number of a value, adding the value if it is new.
    pub fn add(&mut self, value: &T) -> u32 {
        self.json.intern(&encode(value))
    }

    /// Adds the value that a row has in a column.
    pub fn add_from(&mut self, column: &Encoded<T>, row: usize) -> u32 {
        self.json.intern(column.json(row))
    }

    /// Adds a value that is given as JSON, unless that cannot be read.
    pub fn add_json(&mut self, json: &str) -> serde_json::Result<u32> {
        if let Some(number) = self.json.find(json) {
            return Ok(number);
        }
        serde_json::from_str::<T>(json)?;
        Ok(self.json.intern(json))
    }

    /// Returns the value of this number.
    pub fn value(&self, number: u32) -> T {
        decode(self.json.texts().get(number as usize))
    }

    /// Returns a column whose rows have the values of these numbers.
    pub fn into_column(self, numbers: impl Iterator<Item = u32>) -> Encoded<T> {
        Encoded::of_used(&self.json.into_texts(), numbers)
    }
}

/// A value for each row. The distinct values are numbered in the order of their first rows.
#[derive(Debug, Clone, Default)]
pub struct Encoded<T> {
    distinct: Texts,
    numbers: Vec<u32>,
    values: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Encoded<T> {
    fn of_used(all: &Texts, numbers: impl Iterator<Item = u32>) -> Self {
        let mut distinct = Texts::default();
        let mut renumbered = vec![None; all.len()];
        let numbers = numbers.map(|number| {
            *renumbered[number as usize].get_or_insert_with(|| {
                distinct.push(all.get(number as usize));
                distinct.len() as u32 - 1
            })
        });
        let numbers = numbers.collect();
        distinct.shrink_to_fit();
        Self {
            distinct,
            numbers,
            values: PhantomData,
        }
    }

    /// Returns how many distinct values there are.
    pub fn distinct_count(&self) -> usize {
        self.distinct.len()
    }

    /// Returns the number of a row's value among the distinct ones.
    pub fn number(&self, row: usize) -> usize {
        self.numbers[row] as usize
    }

    /// Returns the first row that has the value of this number. It searches all rows.
    pub fn first_row(&self, number: usize) -> usize {
        let mut numbers = self.numbers.iter();
        let row = numbers.position(|&other| other as usize == number);
        row.expect("each distinct value has a row")
    }

    /// Returns a row's value as JSON. Equal values have equal texts.
    pub fn json(&self, row: usize) -> &str {
        self.distinct.get(self.number(row))
    }

    /// Returns a row's value.
    pub fn of_row(&self, row: usize) -> T {
        decode(self.json(row))
    }

    /// Returns the distinct value of this number.
    pub fn value(&self, number: usize) -> T {
        decode(self.distinct.get(number))
    }

    /// Returns a column of just these rows.
    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        Self::of_used(&self.distinct, rows.map(|row| self.numbers[row]))
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync> Encoded<T> {
    /// Iterates over what `work` makes of each distinct value, in the order of their numbers. It
    /// works some way ahead, on all threads.
    pub fn map_distinct<U: Send>(&self, work: impl Fn(T) -> U + Sync) -> impl Iterator<Item = U> {
        let count = self.distinct_count();
        let work_on = move |numbers: Range<usize>| -> Vec<U> {
            let numbers = numbers.into_par_iter();
            numbers.map(|number| work(self.value(number))).collect()
        };
        let starts = (0..count).step_by(VALUES_AT_ONCE);
        starts.flat_map(move |start| work_on(start..count.min(start + VALUES_AT_ONCE)))
    }

    /// Iterates over the distinct values, in the order of their numbers.
    pub fn distinct(&self) -> impl Iterator<Item = T> {
        self.map_distinct(|value| value)
    }

    /// Returns the column with each distinct value edited. `take` gets what each edit returned, in
    /// the order of the old numbers.
    pub fn edited_with<U: Send>(
        &self,
        edit: impl Fn(&mut T) -> U + Sync,
        mut take: impl FnMut(U),
    ) -> Self {
        let edited = self.map_distinct(|mut value| {
            let result = edit(&mut value);
            (encode(&value), result)
        });
        let mut distinct = Interner::default();
        let mut renumbered = Vec::new();
        for (json, result) in edited {
            renumbered.push(distinct.intern(&json));
            take(result);
        }
        let numbers = self.numbers.iter();
        Self {
            distinct: distinct.into_texts(),
            numbers: numbers.map(|&number| renumbered[number as usize]).collect(),
            values: PhantomData,
        }
    }

    /// Returns the column with each distinct value edited.
    pub fn edited(&self, edit: impl Fn(&mut T) + Sync) -> Self {
        self.edited_with(edit, |()| {})
    }
}
