//! Opens a file as a table, by handing its content to the module for its format.

use super::archive::Archive;
use super::content::{Container, Content};
use super::csv::CsvSource;
use super::fixed_width::FixedWidthSource;
use super::text::{BadBytes, TextStream};
use super::{excel, json, parquet};
use crate::error::{Cause, Fault};
use crate::reader::Sheet;
use crate::{Place, ReadError, ReadOptions, Reader};

impl Reader {
    /// Opens a CSV or fixed-width file, a workbook, or a Parquet or JSON file, which may be gzipped or zipped, and
    /// finds its header.
    pub fn open(place: &Place, options: &ReadOptions) -> Result<Reader, ReadError> {
        let content = place.open().map_err(|cause| cause.at_place(place))?;
        let mut reader = read_content(&place.to_string(), content, options, true)?;
        // Totals and labels are told by their cells, which mean little where kinds of record mix.
        if options.records_only && options.layout.is_empty() {
            reader.keep_only_records();
        }
        Ok(reader)
    }
}

/// Reads content in any format. `may_be_archive` is false for a file that came out of an archive.
fn read_content(
    label: &str,
    content: Content,
    options: &ReadOptions,
    may_be_archive: bool,
) -> Result<Reader, ReadError> {
    let has_layout = !options.layout.is_empty();
    let not_text = || Cause::NotFixedWidth("another format").in_file(label);
    match content.container {
        Container::Text => read_text(label, content, options).map_err(|fault| fault.in_file(label)),
        Container::Parquet | Container::Xls if has_layout => Err(not_text()),
        Container::Parquet => parquet::read(label, content).map_err(|cause| cause.in_file(label)),
        Container::Xls => excel::read_xls(label, content, options),
        Container::Zip => {
            let archive = Archive::open(content).map_err(|cause| cause.in_file(label))?;
            if archive.workbook().is_some() {
                if has_layout {
                    return Err(not_text());
                }
                excel::read_zipped(label, archive, options)
            } else if may_be_archive {
                read_archive(label, archive, options)
            } else {
                Err(Cause::NestedArchive.in_file(label))
            }
        }
    }
}

/// Reads the table among an archive's files. If `sheet` does not name one of those, it is passed on
/// to the table's own format.
fn read_archive(label: &str, archive: Archive, options: &ReadOptions) -> Result<Reader, ReadError> {
    let (table, sheet_names_file) = archive
        .into_table(options.sheet.as_deref())
        .map_err(|cause| cause.in_file(label))?;
    let mut options = options.clone();
    if sheet_names_file {
        options.sheet = None;
    }
    let mut reader = read_content(label, table, &options, false)?;
    reader.uses_sheet |= sheet_names_file;
    Ok(reader)
}

/// Reads fixed-width text if there is a layout, and else CSV or JSON.
fn read_text(label: &str, content: Content, options: &ReadOptions) -> Result<Reader, Fault> {
    let has_layout = !options.layout.is_empty();
    let bad_bytes = if has_layout || options.sets_aside {
        BadBytes::Mark
    } else {
        BadBytes::Refuse
    };
    let mut stream = TextStream::open(content.bytes, options.encoding.as_deref(), bad_bytes)?;
    stream.cut_end_mark();
    stream.blank_lines(options.skip_rows)?;
    let is_json = json::is_json(&stream.text);
    if has_layout {
        if is_json {
            return Err(Cause::NotFixedWidth("JSON").into());
        }
        let (header, source) = FixedWidthSource::open(stream, options)?;
        return Ok(Reader::new(label, header, source));
    }
    if !is_json {
        let (header, source) = CsvSource::open(stream, options)?;
        return Ok(Reader::of_csv(label, header, source));
    }
    let table = json::read(stream, &content.file, options)?;
    let mut reader = match table.names {
        Some(names) => Reader::of_rows(label, &names, table.grid),
        None => {
            let sheet = Sheet {
                grid: table.grid,
                ..Sheet::default()
            };
            Reader::of_sheet(label, None, sheet, options)?
        }
    };
    reader.uses_sheet = table.uses_sheet;
    reader.unread = table.unread;
    Ok(reader)
}
