//! Zip files. One is a workbook, or else an archive with a table among its files.

use std::io::{self, Cursor, Read};

use bytes::Bytes;
use memchr::memmem::Finder;
use zip::ZipArchive;

use crate::error::Cause;
use crate::files::content::Content;
use crate::files::parse;
use crate::limits::{FileSize, UNPACKED};

const FORMAT: &str = "Excel workbook or zip file";
/// A file with one of these names, or one of the extensions below, explains a table and is none
/// itself.
const DOCUMENT_NAMES: [&str; 3] = ["readme", "license", "licence"];
const DOCUMENT_EXTENSIONS: [&str; 10] = [
    "pdf", "doc", "docx", "rtf", "md", "htm", "html", "xml", "png", "jpg",
];

/// The formats of workbook that are zip files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ZippedWorkbook {
    Xlsx,
    Xlsb,
    Ods,
}

/// A zip file in memory.
pub(crate) struct Archive {
    pub bytes: Bytes,
    pub file: FileSize,
    parts: ZipArchive<Cursor<Bytes>>,
    /// The name of each part, by its index.
    names: Vec<String>,
}

impl Archive {
    pub fn open(content: Content) -> Result<Self, Cause> {
        let file = content.file.clone();
        let bytes = content.into_bytes()?;
        let parts = parse(FORMAT, || ZipArchive::new(Cursor::new(bytes.clone())))?;
        let names = parse(FORMAT, || {
            parts
                .file_names()
                .map(|name| name.map(String::from))
                .collect()
        })?;
        Ok(Self {
            bytes,
            file,
            parts,
            names,
        })
    }

    /// The format of workbook that this is, or `None` for an archive of files.
    pub fn workbook(&self) -> Option<ZippedWorkbook> {
        if self.find("xl/workbook.bin").is_some() {
            Some(ZippedWorkbook::Xlsb)
        } else if self
            .find("[Content_Types].xml")
            .or(self.find("xl/workbook.xml"))
            .is_some()
        {
            Some(ZippedWorkbook::Xlsx)
        } else {
            self.find("mimetype")
                .and(self.find("content.xml"))
                .map(|_| ZippedWorkbook::Ods)
        }
    }

    /// The index of the part of this name, in any case and with either kind of slash.
    fn find(&self, name: &str) -> Option<usize> {
        self.names
            .iter()
            .position(|part| part.replace('\\', "/").eq_ignore_ascii_case(name))
    }

    /// The part of this name, unpacked as it is read.
    pub fn part(&mut self, name: &str) -> Result<Option<impl Read>, Cause> {
        let Some(index) = self.find(name) else {
            return Ok(None);
        };
        let parts = &mut self.parts;
        parse(FORMAT, move || parts.by_index(index).map(Some))
    }

    /// Unpacks every part, to refuse one that fails its checksum or is past the limit. Returns
    /// whether any of them has this text.
    pub fn check_parts(&mut self, sought: &str) -> Result<bool, Cause> {
        let mut size = 0;
        let mut search = TextSearch {
            finder: Finder::new(sought),
            window: Vec::new(),
            is_found: false,
        };
        for index in 0..self.parts.len() {
            self.unpack(index, &mut search, &mut size)?;
        }
        Ok(search.is_found)
    }

    /// Unpacks one part into `out`. Its bytes are added to `size`, the running total that the limit
    /// applies to.
    fn unpack(
        &mut self,
        index: usize,
        out: &mut impl io::Write,
        size: &mut u64,
    ) -> Result<(), Cause> {
        let mut part = parse(FORMAT, || self.parts.by_index(index))?;
        loop {
            let read = parse(FORMAT, || io::copy(&mut part.by_ref().take(1 << 20), out))?;
            if read == 0 {
                return Ok(());
            }
            *size += read;
            self.file.allows(UNPACKED, *size)?;
        }
    }

    /// The archive's only table, or else the file that `chosen` names. Also says whether `chosen`
    /// was used for that.
    pub fn into_table(mut self, chosen: Option<&str>) -> Result<(Content, bool), Cause> {
        let tables: Vec<usize> = (0..self.names.len())
            .filter(|&index| may_be_table(&self.names[index]))
            .collect();
        let named = chosen.and_then(|name| self.find(name));
        let index = match (named, &tables[..]) {
            (Some(index), _) | (None, &[index]) => index,
            (None, []) => return Err(Cause::NoTableInArchive),
            (None, _) => {
                let names: Vec<&str> = tables
                    .iter()
                    .take(20)
                    .map(|&index| self.names[index].as_str())
                    .collect();
                return Err(Cause::SeveralParts {
                    what: "files",
                    names: names.join(", "),
                });
            }
        };
        let mut bytes = Vec::new();
        self.unpack(index, &mut bytes, &mut 0)?;
        Ok((Content::of_member(bytes, self.file)?, named.is_some()))
    }
}

/// Looks for a text in all that is written to it.
struct TextSearch<'a> {
    finder: Finder<'a>,
    /// The last bytes so far, in which the text may have begun.
    window: Vec<u8>,
    is_found: bool,
}

impl io::Write for TextSearch<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.window.extend_from_slice(bytes);
        self.is_found |= self.finder.find(&self.window).is_some();
        let done = self.window.len().saturating_sub(self.finder.needle().len());
        self.window.drain(..done);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn may_be_table(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_hidden = name.is_empty()
        || name.starts_with('.')
        || path.starts_with("__macosx/")
        || name == "thumbs.db";
    let is_document = DOCUMENT_NAMES.contains(&name.split('.').next().unwrap_or_default())
        || DOCUMENT_EXTENSIONS.contains(&extension);
    !is_hidden && !is_document
}
