//! Writes JSON Lines. An empty cell is `null`, and a number has no quotes.

use std::io::Write;
use std::ops::Range;

use crate::files::writer::{Batch, ROWS_PER_TASK, Sink};
use crate::{Kind, WriteError};

pub(crate) struct JsonlSink<W> {
    out: W,
    columns: Vec<JsonColumn>,
}

struct JsonColumn {
    /// What stands before each value: a brace or a comma, the name as JSON, and a colon.
    prefix: String,
    kind: Kind,
}

impl<W> JsonlSink<W> {
    pub fn new(out: W, names: &[String], kinds: &[Kind]) -> Self {
        let mut columns = Vec::new();
        for (name, &kind) in names.iter().zip(kinds) {
            let opening = if columns.is_empty() { '{' } else { ',' };
            let key = serde_json::Value::from(name.as_str());
            columns.push(JsonColumn {
                prefix: format!("{opening}{key}:"),
                kind,
            });
        }
        Self { out, columns }
    }
}

impl<W: Write + Send> Sink for JsonlSink<W> {
    fn write(&mut self, batch: &Batch) -> Result<(), WriteError> {
        batch.encode(
            ROWS_PER_TASK,
            |units| encode_lines(&self.columns, batch, units),
            |bytes| Ok(self.out.write_all(&bytes)?),
        )
    }
}

fn encode_lines(columns: &[JsonColumn], batch: &Batch, units: Range<usize>) -> Vec<u8> {
    let mut lines = Vec::new();
    for unit in units {
        batch.visit(unit, |column, text| {
            columns[column].write_cell(text, &mut lines);
            if column + 1 == batch.width {
                lines.extend_from_slice(b"}\n");
            }
        });
    }
    lines
}

impl JsonColumn {
    fn write_cell(&self, text: &str, line: &mut Vec<u8>) {
        line.extend_from_slice(self.prefix.as_bytes());
        match self.kind {
            _ if text.is_empty() => line.extend_from_slice(b"null"),
            Kind::Text | Kind::Date => {
                serde_json::to_writer(line, text).expect("text can be written to memory")
            }
            Kind::Count | Kind::Real => line.extend_from_slice(text.as_bytes()),
        }
    }
}
