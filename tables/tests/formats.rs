//! One table gives the same cells in every format.

mod support;

use std::io::{Cursor, Write};
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, DictionaryArray, Float32Array,
    Float64Array, Int64Array, RecordBatch, TimestampSecondArray,
};
use idemlink_tables::{Format, ReadOptions, Rows, write_table};
use rust_xlsxwriter::{ExcelDateTime, Workbook};
use support::{read, wanting};

fn people() -> ReadOptions {
    wanting(&["id", "zip"])
}

fn error(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    read(bytes, options).unwrap_err().to_string()
}

#[test]
fn an_xls_workbook() {
    let table = read(include_bytes!("data/people.xls"), &people()).unwrap();
    assert_eq!(
        table,
        [
            ["", "id", "zip", "born", "size"],
            ["", "007", "10001", "2022-03-07", "0.3"]
        ]
    );
}

#[test]
fn xlsx_numbers_and_dates_read_as_they_were_typed() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let shown = |format: &str| rust_xlsxwriter::Format::new().set_num_format(format);
    let numbers = [
        (10001.0, "General"),
        (7030.0, "00000"),
        (1234567.0, "000\\-00\\-0000"),
        (123456.0, "000"),
        (2125550101.0, "0.00E+00"),
        (2.5, "0"),
        (1200.5, "#,##0.00"),
    ];
    sheet.write(0, 0, "id").unwrap();
    for (row, (number, format)) in (1..).zip(numbers) {
        sheet
            .write_number_with_format(row, 0, number, &shown(format))
            .unwrap();
    }
    for (row, time) in (20..).zip(["2022-03-07", "1955-12-31 09:30:00"]) {
        sheet
            .write_datetime_with_format(
                row,
                0,
                ExcelDateTime::parse_from_str(time).unwrap(),
                &shown("d/m/yy"),
            )
            .unwrap();
    }
    let cells = read(workbook.save_to_buffer().unwrap(), &people())
        .unwrap()
        .concat();
    assert_eq!(
        cells,
        [
            "id",
            "10001",
            "07030",
            "001-23-4567",
            "123456",
            "2125550101",
            "2.5",
            "1200.5",
            "2022-03-07",
            "1955-12-31 09:30:00"
        ]
    );
}

#[test]
fn the_sheet_is_the_one_that_fits_or_is_named() {
    let workbook = |sheets: &[(&str, [&str; 2])]| {
        let mut workbook = Workbook::new();
        for (name, header) in sheets {
            workbook
                .add_worksheet()
                .set_name(*name)
                .unwrap()
                .write_row(1, 0, *header)
                .unwrap()
                .write(2, 0, *name)
                .unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    let one_fits = workbook(&[("Notes", ["id", "text"]), ("2022", ["ID", "Zip"])]);
    assert_eq!(read(&one_fits, &people()).unwrap()[1][0], "2022");
    let sheet = |name: &str| ReadOptions {
        sheet: Some(name.into()),
        ..people()
    };
    assert_eq!(read(&one_fits, &sheet("notes")).unwrap()[1][0], "Notes");
    assert!(
        error(&one_fits, &sheet("2021"))
            .contains("no sheet `2021`. Set `sheet` to one of: Notes, 2022")
    );
    assert!(
        error(
            workbook(&[("2021", ["id", "zip"]), ("2022", ["id", "zip"])]),
            &people()
        )
        .contains("`sheet` to one of: 2021, 2022")
    );
}

#[test]
fn parquet_types_read_as_they_would_be_typed() {
    let mut phones = ListBuilder::new(StringBuilder::new());
    phones.append_value([Some("555-0101"), None, Some("555-0102")]);
    phones.append_null();
    let columns: [ArrayRef; 9] = [
        Arc::new(Int64Array::from(vec![Some(9_007_199_254_740_993), Some(2)])),
        Arc::new(Float64Array::from(vec![10001.0, f64::NAN])),
        Arc::new(Float32Array::from(vec![Some(1.1), None])),
        Arc::new(
            Decimal128Array::from(vec![Some(1_000_100), None])
                .with_precision_and_scale(9, 2)
                .unwrap(),
        ),
        Arc::new(Date32Array::from(vec![Some(19_058), None])),
        Arc::new(
            TimestampSecondArray::from(vec![1_646_629_200, 1_646_663_400])
                .with_timezone("America/New_York"),
        ),
        Arc::new(BooleanArray::from(vec![Some(true), None])),
        Arc::new(
            [Some("07030"), None]
                .into_iter()
                .collect::<DictionaryArray<Int32Type>>(),
        ),
        Arc::new(phones.finish()),
    ];
    let batch = RecordBatch::try_from_iter(('a'..).map(String::from).zip(columns)).unwrap();
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let table = read(writer.into_inner().unwrap(), &people()).unwrap();
    assert_eq!(
        table[1],
        [
            "9007199254740993",
            "10001",
            "1.1",
            "10001",
            "2022-03-07",
            "2022-03-07",
            "true",
            "07030",
            "555-0101; 555-0102"
        ]
    );
    assert_eq!(
        table[2],
        ["2", "", "", "", "", "2022-03-07 09:30:00", "", "", ""]
    );
}

#[test]
fn lists_and_objects_without_a_value_are_empty() {
    let text = r#"{"id": 1, "zip": [{"code": null}, {}], "phone": [[null], "2"]}"#;
    assert_eq!(
        read(text, &people()).unwrap(),
        [["id", "zip", "phone"], ["1", "", "2"]]
    );
}

#[test]
fn json_lines_keep_their_digits_and_may_differ_in_their_keys() {
    let text = "\u{FEFF}{\"id\": 12345678901234567890123, \"zip\": 10001.0}\r\n\r\n\
                {\"home\": {\"zip\": \"07030\"}, \"id\": 1e3, \"phone\": [\"1\", null, 2], \
                \"zip\": null}";
    let expected = [
        ["id", "zip", "home.zip", "phone"],
        ["12345678901234567890123", "10001", "", ""],
        ["1000", "", "07030", "1; 2"],
    ];
    assert_eq!(read(text, &people()).unwrap(), expected);
    assert!(
        error("{\"id\": 1}\n{\"id\": 2", &people())
            .contains("people.csv:2: this line is not one JSON object")
    );
    assert!(
        error("{\"id\": \"\\u0000\"}", &people())
            .contains("people.csv:1: a cell of this row holds a NUL")
    );
}

fn written(format: Format, rows: usize) -> Result<Vec<u8>, String> {
    let table = Rows::new(vec!["id".into(), "zip".into()], rows, |row, cell| {
        [&row.to_string(), "07030"].into_iter().for_each(cell)
    });
    let mut bytes = Vec::new();
    write_table(&table, format, &mut bytes)
        .map(|()| bytes)
        .map_err(|error| error.to_string())
}

#[test]
fn a_file_that_is_cut_off_is_refused_in_every_format() {
    for format in Format::ALL {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&written(format, 500).unwrap()).unwrap();
        let packed = packed.finish().unwrap();
        assert_eq!(read(&packed, &people()).unwrap()[500], ["499", "07030"]);
        assert!(error(&packed[..packed.len() - 20], &people()).contains("whole"));
    }
    for bytes in [
        written(Format::Xlsx, 500).unwrap(),
        written(Format::Parquet, 500).unwrap(),
        include_bytes!("data/people.xls").to_vec(),
    ] {
        assert!(error(&bytes[..bytes.len() / 3], &people()).contains("cut off"));
    }
}

#[test]
fn a_workbook_keeps_text_that_xml_or_excel_would_take_for_something_else() {
    let texts = [
        "<b>&amp;</b>",
        "]]>",
        "=1+1",
        "_x0041_",
        "bell\u{7}here",
        "two\nlines",
        "007",
        "\u{1F600}",
    ];
    let table = Rows::new(vec!["id".into(), "zip".into()], texts.len(), |row, cell| {
        [&row.to_string(), texts[row]].into_iter().for_each(cell)
    });
    let mut bytes = Vec::new();
    write_table(&table, Format::Xlsx, &mut bytes).unwrap();
    let rows = read(&bytes, &people()).unwrap();
    assert_eq!(Vec::from_iter(rows[1..].iter().map(|row| &row[1])), texts);
}

#[test]
fn more_rows_than_excel_holds_are_refused() {
    assert!(
        written(Format::Xlsx, 1_048_576)
            .unwrap_err()
            .contains("1,048,575 rows")
    );
}

#[test]
fn text_longer_than_one_piece_is_read_whole_with_its_lines() {
    // The odd length moves the pieces' ends through the quotes, the accent and the line ends.
    let row = format!("1,\"é\r\n{}\"\r\n", "x".repeat(4093));
    let rows = 18_000;
    let text = format!("id,zip\r\n{}", row.repeat(rows));
    let table = read(&text, &people()).unwrap();
    assert!(table.len() == rows + 1 && table[1..].iter().all(|read| *read == table[1]));
    assert!(
        error(format!("{text}2,\"open\r\n"), &people())
            .contains(&format!("people.csv:{}: a quote", 2 * rows + 2))
    );
}

#[test]
fn a_remark_below_the_table_is_no_row() {
    assert!(error("id,zip\n1,07030\n(1 row)\n", &people()).contains("people.csv:3: the last line"));
    assert_eq!(
        read("id,zip\n1,07030\n2\n", &people()).unwrap()[2],
        ["2", ""]
    );
}

#[test]
fn a_cell_that_is_merged_downwards_is_in_each_of_its_rows() {
    let mut workbook = Workbook::new();
    let plain = rust_xlsxwriter::Format::new();
    let sheet = workbook.add_worksheet();
    sheet
        .merge_range(0, 0, 1, 1, "Families", &plain)
        .unwrap()
        .write_row(2, 0, ["id", "zip"])
        .unwrap();
    sheet
        .merge_range(3, 1, 6, 1, "07030", &plain)
        .unwrap()
        .write_column(3, 0, ["1", "2", "3", "", "4"])
        .unwrap();
    let table = read(workbook.save_to_buffer().unwrap(), &people()).unwrap();
    assert_eq!(
        table[1..],
        [["1", "07030"], ["2", "07030"], ["3", "07030"], ["4", ""]]
    );
}

/// A workbook with a change in the XML of its sheet, which is stored unpacked.
fn workbook_with(from: &str, to: &str) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook
        .add_worksheet()
        .write_row(0, 0, ["id", "zip"])
        .unwrap();
    sheet
        .write(1, 0, 4711)
        .unwrap()
        .write_formula(1, 1, "A2+1")
        .unwrap();
    let mut parts = zip::ZipArchive::new(Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
    let mut changed = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..parts.len() {
        let part = parts.by_index(index).unwrap();
        let unpacked = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        changed.start_file(part.name().unwrap(), unpacked).unwrap();
        changed
            .write_all(
                std::io::read_to_string(part)
                    .unwrap()
                    .replace(from, to)
                    .as_bytes(),
            )
            .unwrap();
    }
    changed.finish().unwrap().into_inner()
}

#[test]
fn a_formula_without_a_result_is_not_an_empty_cell() {
    assert_eq!(
        read(workbook_with("</f><v>0</v>", "</f><v></v>"), &people()).unwrap()[1],
        ["4711", "#NOT_CALCULATED!"]
    );
}

#[test]
fn a_digit_that_changed_on_the_way_is_caught_by_the_checksum() {
    let mut bytes = workbook_with("</f><v>0</v>", "</f><v>4712</v>");
    assert_eq!(read(&bytes, &people()).unwrap()[1], ["4711", "4712"]);
    let offset = bytes
        .windows(7)
        .position(|text| text == b"<v>4711")
        .unwrap();
    bytes[offset + 3] = b'5';
    assert!(error(bytes, &people()).contains("damaged"));
}

#[test]
fn parquet_as_spark_and_duckdb_write_it() {
    use parquet::data_type::{ByteArrayType, FixedLenByteArrayType, Int96, Int96Type};
    const LAST_JULIAN_DAY: u32 = 5_373_484;

    let schema = "message rows { required fixed_len_byte_array(16) id (UUID); \
                  required binary hash; required int96 end; }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut bytes = Vec::new();
    let mut file =
        parquet::file::writer::SerializedFileWriter::new(&mut bytes, schema.into(), Arc::default())
            .unwrap();
    let mut group = file.next_row_group().unwrap();
    for index in 0..3 {
        let mut column = group.next_column().unwrap().unwrap();
        match index {
            0 => column.typed::<FixedLenByteArrayType>().write_batch(
                &[Vec::from_iter(0..16).into()],
                None,
                None,
            ),
            1 => column
                .typed::<ByteArrayType>()
                .write_batch(&[vec![0xE9, 7].into()], None, None),
            _ => column.typed::<Int96Type>().write_batch(
                &[Int96::from(vec![0, 0, LAST_JULIAN_DAY])],
                None,
                None,
            ),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().and_then(|_| file.close()).unwrap();
    assert_eq!(
        read(bytes, &people()).unwrap()[1],
        [
            "00010203-0405-0607-0809-0a0b0c0d0e0f",
            "\\xe907",
            "9999-12-31"
        ]
    );
}

#[test]
fn a_header_of_two_rows_gives_no_row_of_data() {
    let mut workbook = Workbook::new();
    let plain = rust_xlsxwriter::Format::new();
    let sheet = workbook
        .add_worksheet()
        .merge_range(0, 0, 1, 0, "id", &plain)
        .unwrap();
    sheet
        .merge_range(0, 1, 0, 2, "Visit", &plain)
        .unwrap()
        .write_row(1, 1, ["first", "last"])
        .unwrap();
    sheet.write_row(2, 0, ["7", "May", "June"]).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    assert_eq!(
        read(&bytes, &people()).unwrap(),
        [["id", "Visit"], ["7", "May"]]
    );
    assert_eq!(
        read(&bytes, &wanting(&["id", "last"])).unwrap(),
        [["id", "first", "last"], ["7", "May", "June"]]
    );
}

#[test]
fn a_parquet_struct_reads_as_a_json_object_does() {
    let zips: ArrayRef = Arc::new(Int64Array::from(vec![10001]));
    let home: ArrayRef = Arc::new(arrow_array::StructArray::try_from(vec![("zip", zips)]).unwrap());
    let batch = RecordBatch::try_from_iter([("home", home)]).unwrap();
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let expected = read(r#"{"home": {"zip": 10001}}"#, &people()).unwrap();
    assert_eq!(
        read(writer.into_inner().unwrap(), &people()).unwrap(),
        expected
    );
}

#[test]
fn json_that_no_value_can_hold_stays_as_it_is_written() {
    assert_eq!(
        read(r#"{"a": "cut \ud83d", "b": 1e999}"#, &people()).unwrap()[1],
        ["cut \\ud83d", "1e999"]
    );
}
