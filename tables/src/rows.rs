//! A table whose rows are made on demand, in any order.

/// What a column holds. Formats that have types use it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    /// Any text.
    Text,
    /// Whole numbers.
    Count,
    /// Numbers that may have a fraction.
    Real,
    /// Days, each as `2024-03-07`.
    Date,
}

/// A function that is given the index of a row, and passes each of the row's cells to a callback.
pub(crate) type CellMaker<'a> = dyn Fn(usize, &mut dyn FnMut(&str)) + Send + Sync + 'a;

/// A table of text, made row by row on demand.
pub struct Rows<'a> {
    header: Vec<String>,
    pub(crate) kinds: Vec<Kind>,
    len: usize,
    pub(crate) make: Box<CellMaker<'a>>,
}

impl<'a> Rows<'a> {
    /// A table of `len` rows in which every column is text. `make` is given the index of a row, and
    /// passes each of its cells to the callback in turn.
    pub fn new(
        header: Vec<String>,
        len: usize,
        make: impl Fn(usize, &mut dyn FnMut(&str)) + Send + Sync + 'a,
    ) -> Self {
        Self {
            kinds: vec![Kind::Text; header.len()],
            header,
            len,
            make: Box::new(make),
        }
    }

    /// Says that the columns at these positions are of this kind.
    pub fn with_kind(mut self, kind: Kind, columns: impl IntoIterator<Item = usize>) -> Self {
        for column in columns {
            self.kinds[column] = kind;
        }
        self
    }

    /// A table of the rows at these indexes. Each of `columns` is a new name, and the position of
    /// the column that gets it.
    pub fn pick(self, rows: Vec<usize>, columns: Vec<(String, usize)>) -> Self {
        let (header, positions): (Vec<String>, Vec<usize>) = columns.into_iter().unzip();
        let kinds = positions
            .iter()
            .map(|&position| self.kinds[position])
            .collect();
        let picked = Self::new(header, rows.len(), move |index, cell| {
            let cells = self.cells(rows[index]);
            for &position in &positions {
                cell(&cells[position]);
            }
        });
        Self { kinds, ..picked }
    }

    /// The names of the columns.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// What each column holds.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The number of rows, without the header.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the table has no rows besides its header.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Gives each cell of one row in turn, without copying it.
    pub fn visit(&self, row: usize, cell: &mut dyn FnMut(&str)) {
        (self.make)(row, cell);
    }

    /// Iterates over the rows, copying the cells of each.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Vec<String>> {
        (0..self.len).map(|row| self.cells(row))
    }

    fn cells(&self, row: usize) -> Vec<String> {
        let mut cells = Vec::with_capacity(self.header.len());
        self.visit(row, &mut |cell| cells.push(cell.to_owned()));
        cells
    }
}
