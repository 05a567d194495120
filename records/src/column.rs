//! A column is a dictionary of distinct values and, nearly always, one integer per record.

use crate::{Interner, Lists, RecordIx, Texts, ValueIx};

const EMPTY: u32 = u32::MAX;
/// Set on a slot that points to a list of values.
const SEVERAL: u32 = 1 << 31;

/// The values of each record: none, one or several.
#[derive(Debug, Clone, Default)]
pub struct Cells {
    slots: Vec<ValueIx>,
    several: Lists<ValueIx>,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub fn push(&mut self, values: &[ValueIx]) {
        let slot = match values {
            [] => ValueIx(EMPTY),
            [value] => *value,
            _ => {
                self.several.push(values.iter().copied());
                ValueIx(SEVERAL | (self.several.len() - 1) as u32)
            }
        };
        self.slots.push(slot);
    }

    /// Adds a cell that holds these values in order, once each, and empties `values`.
    #[inline]
    pub fn push_set(&mut self, values: &mut Vec<ValueIx>) {
        if values.len() > 1 {
            values.sort_unstable();
            values.dedup();
        }
        self.push(values);
        values.clear();
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[ValueIx] {
        let slot = &self.slots[row];
        match slot.0 {
            ..SEVERAL => std::slice::from_ref(slot),
            EMPTY => &[],
            list => self.several.get((list - SEVERAL) as usize),
        }
    }

    #[inline]
    pub fn of(&self, record: RecordIx) -> &[ValueIx] {
        self.get(record.index())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[ValueIx]> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Brings these rows into the cache, as [`Texts::warm`] does.
    pub fn warm(&self, rows: impl Iterator<Item = usize>) {
        std::hint::black_box(rows.fold(0, |sum, row| sum ^ self.slots[row].0));
    }

    /// Adds the cells of `other`, with each value replaced by those that `becomes` lists for it.
    pub fn extend_mapped(&mut self, other: &Cells, becomes: &Cells) {
        let mut values = Vec::new();
        for cell in other.iter() {
            cell.iter().for_each(|value| values.extend_from_slice(becomes.get(value.index())));
            self.push_set(&mut values);
        }
    }
}

/// One label per record, or none.
impl FromIterator<Option<u32>> for Cells {
    fn from_iter<I: IntoIterator<Item = Option<u32>>>(labels: I) -> Self {
        let slots = labels.into_iter().map(|label| ValueIx(label.unwrap_or(EMPTY))).collect();
        Self { slots, several: Lists::default() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Column {
    pub values: Texts,
    pub cells: Cells,
}

impl Column {
    #[inline]
    pub fn text(&self, value: ValueIx) -> &str {
        self.values.get(value.index())
    }

    #[inline]
    pub fn texts(&self, row: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.cells.get(row).iter().map(|&value| self.text(value))
    }

    /// Brings these rows and their texts into the cache, as [`Texts::warm`] does.
    pub fn warm(&self, rows: impl Iterator<Item = usize> + Clone) {
        self.cells.warm(rows.clone());
        self.values.warm(rows.map(|row| self.cells.slots[row].index()));
    }

    /// These rows alone, with the dictionary renumbered in their order, so that a file's row order leaves no trace.
    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Column {
        let mut selected = Column::default();
        let mut renumbered: Vec<Option<ValueIx>> = vec![None; self.values.len()];
        let mut cell = Vec::new();
        for row in rows {
            cell.clear();
            cell.extend(self.cells.get(row).iter().map(|&value| {
                *renumbered[value].get_or_insert_with(|| {
                    selected.values.push(self.text(value));
                    ValueIx::new(selected.values.len() - 1)
                })
            }));
            selected.cells.push(&cell);
        }
        selected
    }
}

/// Builds a column of values as typed, row by row.
#[derive(Debug, Default)]
pub struct ColumnBuilder {
    values: Interner,
    cells: Cells,
    open_cell: Vec<ValueIx>,
}

impl ColumnBuilder {
    /// Adds a value to the current row, without its outer spaces. A blank or a repeat adds nothing.
    #[inline]
    pub fn add(&mut self, text: &str) {
        let text = text.trim();
        if !text.is_empty() {
            let value = ValueIx(self.values.intern(text));
            if !self.open_cell.contains(&value) {
                self.open_cell.push(value);
            }
        }
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.cells.push(&self.open_cell);
        self.open_cell.clear();
    }

    pub fn push_row<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        texts.into_iter().for_each(|text| self.add(text));
        self.end_row();
    }

    pub fn finish(self) -> Column {
        Column { values: self.values.into_texts(), cells: self.cells }
    }
}
