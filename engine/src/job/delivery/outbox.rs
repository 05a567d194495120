//! A hidden folder among the outputs, which keeps each export until it is delivered.
//!
//! `deliver` sends these copies and not the output files, which people open, edit and save again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use idemlink_rules::Export;
use idemlink_tables::{AtomicFile, DictionaryEntry, Rows};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::job::folder::{Folder, OUTBOX, create_private_folder};

const MANIFEST: &str = "manifest.json";

/// Says which run filled the outbox, and with what. It stays when all is delivered.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub run: u32,
    pub time: Option<String>,
    pub is_production: bool,
    pub exports: Vec<KeptExport>,
}

/// An export that was put in the outbox.
#[derive(Serialize, Deserialize)]
pub(super) struct KeptExport {
    pub name: String,
    pub columns: Vec<DictionaryEntry>,
    /// The export's `columns`, as the rule file had them.
    pub listed: Vec<(String, String)>,
    /// Of its file, in hexadecimal.
    digest: String,
    pub is_delivered: bool,
}

pub(super) struct Outbox {
    path: PathBuf,
}

impl Outbox {
    pub fn of(folder: &Folder) -> Self {
        Self {
            path: folder.path.join(OUTBOX),
        }
    }

    /// Writes an export's rows, each as a line of JSON.
    pub fn keep(
        &self,
        export: &Export,
        columns: &[DictionaryEntry],
        rows: &Rows,
    ) -> Result<KeptExport> {
        let mut lines = Vec::new();
        for cells in rows.iter() {
            serde_json::to_writer(&mut lines, &cells).expect("text can be written to memory");
            lines.push(b'\n');
        }
        self.write(&self.file_of(&export.name), &lines)?;
        Ok(KeptExport {
            name: export.name.clone(),
            columns: columns.to_vec(),
            listed: export.columns.clone(),
            digest: digest(&lines),
            is_delivered: false,
        })
    }

    /// Reads an export's rows, unless their file is gone or is not as it was written.
    pub fn rows(&self, export: &KeptExport) -> Option<Rows<'static>> {
        let lines = fs::read(self.file_of(&export.name)).ok()?;
        if digest(&lines) != export.digest {
            return None;
        }
        let parsed = serde_json::Deserializer::from_slice(&lines).into_iter();
        let table: Vec<Vec<String>> = parsed.collect::<Result<_, _>>().ok()?;
        let header = export.columns.iter().map(|column| column.name.clone());
        let mut rows = Rows::new(header.collect(), table.len(), move |row, cell| {
            table[row].iter().for_each(|text| cell(text));
        });
        for (position, column) in export.columns.iter().enumerate() {
            rows = rows.with_kind(column.kind, [position]);
        }
        Some(rows)
    }

    pub fn manifest(&self) -> Option<Manifest> {
        serde_json::from_slice(&fs::read(self.path.join(MANIFEST)).ok()?).ok()
    }

    /// Writes the manifest, and then removes the rows of the exports that it says are delivered.
    pub fn save(&self, manifest: &Manifest) -> Result<()> {
        let json = serde_json::to_vec(manifest).expect("it is plain data");
        self.write(&self.path.join(MANIFEST), &json)?;
        for export in manifest.exports.iter().filter(|export| export.is_delivered) {
            // The next run clears whatever is left.
            let _ = fs::remove_file(self.file_of(&export.name));
        }
        Ok(())
    }

    fn file_of(&self, export: &str) -> PathBuf {
        self.path.join(format!("{export}.jsonl"))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let write = || -> io::Result<()> {
            create_private_folder(&self.path)?;
            let mut file = AtomicFile::new(path, false)?;
            file.file().write_all(bytes)?;
            file.replace()
        };
        write().map_err(Error::writing(path))
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}
