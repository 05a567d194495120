use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{job_with, records};
use crate::support::Job;

const LAYOUT: &str = "layout = { id = [1, 2], name = [3, 8], town = [9, 12] }";
const PEOPLE: &str = "01José  Rome\n02Ida   Oslo\n03Omar  Lima\n04Zoë   Bern\n";
const READ: &str = "01,José,Rome / 02,Ida,Oslo / 03,Omar,Lima / 04,Zoë,Bern";

fn people(keys: &str, file: impl AsRef<[u8]>) -> Job {
    let job = job_with(
        &format!("path = 's.dat'\nid = 'id'\n{keys}"),
        &["name", "town"],
    );
    job.write("s.dat", file);
    job
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_records() {
    let mut gzipped = GzEncoder::new(Vec::new(), Compression::fast());
    gzipped.write_all(PEOPLE.as_bytes()).unwrap();
    let utf16 = format!("\u{FEFF}{PEOPLE}");
    let files: [Vec<u8>; 10] = [
        PEOPLE.into(),
        PEOPLE.trim_end().into(),
        PEOPLE.replace('\n', "\r").into(),
        (PEOPLE.replace('\n', "\r\n") + "\u{1A}").into(),
        format!("\u{FEFF}{PEOPLE}\n   \n\u{1A}\n").into(),
        PEOPLE.replace('\n', "\0\0filler\n").into(),
        // Padded to a number of bytes.
        PEOPLE.replace("é ", "é").replace("ë ", "ë").into(),
        PEOPLE.chars().map(|letter| letter as u8).collect(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzipped.finish().unwrap(),
    ];
    for file in files {
        let job = people(LAYOUT, &file);
        assert_eq!(records(&job, "record_id,name,town"), READ, "{file:?}");
    }
}

#[test]
fn lines_may_be_short_and_positions_may_be_stated() {
    let ragged = "01José Rome\n02Ida\n03Omar  Li\n";
    let job = people(&format!("{LAYOUT}\npositions = 'bytes'"), ragged);
    assert_eq!(records(&job, "name,town"), "José,Rome / Ida, / Omar,Li");
    job.write("s.dat", "01RenateéOslo\n".replace("te", "t"));
    job.fails(2, "run", &["s.dat:1", "`name`", "middle of a character"]);
}

#[test]
fn implied_decimals_take_signs_and_blanks() {
    let numbers = [
        ("00150", "1.50"),
        ("    5", "0.05"),
        ("-0150", "-1.50"),
        ("-  15", "-0.15"),
        ("0150-", "-1.50"),
        ("+1234", "12.34"),
        ("0015{", "1.50"),
        ("0015J", "-1.51"),
        ("-0000", "0.00"),
        ("  1.5", "1.5"),
        ("   NA", "NA"),
        ("     ", ""),
    ];
    let source = "path = 's.dat'\nid = 'id'\nlayout = { id = [1, 2], n = [3, 7, 2], raw = [3, 4] }";
    let job = job_with(source, &["n", "raw"]);
    let lines = numbers
        .iter()
        .zip(10..)
        .map(|((typed, _), id)| format!("{id}{typed}\n"));
    job.write("s.dat", String::from_iter(lines));
    assert_eq!(
        records(&job, "n"),
        numbers.map(|(_, read)| read).join(" / ")
    );
    assert_eq!(job.table("contributing")[0]["raw"], "00");
}

#[test]
fn a_layout_may_be_a_table() {
    let job = people("layout = 'layout.csv'", PEOPLE);
    job.write(
        "layout.csv",
        "Name;Start;End;Decimals;Label\nID;1;2;0.0;\nname;3;8;;\ntown;9;12;;x\n",
    );
    assert_eq!(records(&job, "record_id,name,town"), READ);
    job.write("layout.csv", "name,start,end\nid,1,2\nname,3,six\n");
    job.fails(2, "run", &["layout.csv:3", "`end`", "whole number"]);
    job.write("layout.csv", "name,start,width\nid,1,2\n");
    job.fails(2, "run", &["layout.csv:1", "no column `end`"]);
}

#[test]
fn a_wrong_layout_is_pointed_at() {
    for (keys, fault) in [
        ("layout = { id = [0, 2] }", "Count positions from 1"),
        ("layout = { id = [9, 4] }", "not its width"),
        ("layout = { id = [1, 2, 99] }", "limit of 38 decimals"),
        ("layout = { id = 1 }", "[first, last]"),
        ("positions = 'bytes'", "needs a `layout`"),
        (
            "header = false\nlayout = { id = [1, 2] }",
            "cannot stand beside",
        ),
    ] {
        people(keys, PEOPLE).fails(2, "check", &["rules.toml:4", fault]);
    }
}

#[test]
fn a_file_that_would_lose_records_is_refused() {
    for (file, fault) in [
        (&PEOPLE[..PEOPLE.len() - 3], "s.dat:4: the last line"),
        (&PEOPLE.replace('\n', ""), "has no line end"),
        (
            &PEOPLE.replace("Ida", "I\0a"),
            "s.dat:2: this line has a NUL",
        ),
        ("id,name,town\n01,Ida,Oslo\n", "remove `layout`"),
        ("", "the file is empty"),
    ] {
        people(LAYOUT, file).fails(2, "run", &[fault]);
    }
}

#[test]
fn skip_rows_passes_over_lines_in_any_text() {
    let notes = "id,name,town\r\n\r\nA \"note\n";
    let job = people(
        &format!("{LAYOUT}\nskip_rows = 3"),
        format!("{notes}{PEOPLE}"),
    );
    assert_eq!(records(&job, "record_id,name,town"), READ);

    let job = people(
        "skip_rows = 3",
        format!("{notes}id;name;town\n1;Ida;Oslo\n"),
    );
    assert_eq!(records(&job, "name,town"), "Ida,Oslo");
    job.write("s.dat", format!("{notes}id;name;town\n1;Ida;Oslo;x\n"));
    job.fails(2, "run", &["s.dat:5"]);
    job.write("s.dat", "id,name,town\n");
    job.fails(2, "run", &["`skip_rows` is 3"]);
}

#[test]
fn a_fixed_width_file_without_a_layout_is_told_so() {
    let padded =
        "Staff, 2019\n\n01 Ashby, Ida    Oslo\n02 Lee           Rome\n03 Stanby, O     Lima\n";
    let packed = "H00136\nP0010110150\nP0010220250\nH00236\nP0020120100\n";
    for file in [padded, packed] {
        let job = people("", file);
        for command in ["run", "profile s.dat", "init s.dat -r new.toml"] {
            job.fails(2, command, &["s.dat", "fixed-width", "`layout`"]);
        }
    }
}

#[test]
fn a_list_of_one_column_is_not_taken_for_fixed_width() {
    for file in [
        "name\nIda Ashby\nOmar  Stanby\nAl Lee\nRuth Quill\n",
        "name\nIda       \nOmar      \nAl        \n",
        "phone\n2125550120\n2125550121\n2125550122\n",
        "2125550120\n2125550121\n2125550122\n",
        "8\n9\n10\n11\n12\n",
        "2024-01-05\n2024-01-06\n2024-02-07\n",
    ] {
        people("", file).ok("profile s.dat");
    }
}

#[test]
fn an_update_is_read_by_the_layout() {
    let job = people(&format!("{LAYOUT}\nmode = 'upsert'"), PEOPLE);
    job.ok("run");
    job.write("late.dat", "02Ida   Pisa\n")
        .ok("upsert s late.dat");
    assert_eq!(records(&job, "town"), "Rome / Pisa / Lima / Bern");
}

const GIFTS: &str = "layout = { id = [1, 2], name = [3, 8], town = [9, 13, 2], note = [14, 20] }";

#[test]
fn the_digits_show_what_positions_count_in_lines_without_trailing_blanks() {
    let by_characters = "01Ida   00150new\n02José  12345a\n03Omar  00700\n04Zoë   99001late\n";
    let by_bytes = by_characters.replace("é ", "é").replace("ë ", "ë");
    for file in [by_characters, &by_bytes] {
        let read = "Ida,1.50 / José,123.45 / Omar,7.00 / Zoë,990.01";
        assert_eq!(records(&people(GIFTS, file), "name,town"), read);
    }
}

#[test]
fn a_file_without_trailing_blanks_is_refused_if_it_stops_inside_a_number() {
    let start = "01Ida   00150new\n02Pia   12345a\n03Omar  00700\n04Rui";
    people(GIFTS, format!("{start}   088")).fails(
        2,
        "run",
        &["s.dat:4", "inside the number in `town`"],
    );
    for end in ["", "   08839", "   08839la"] {
        assert!(records(&people(GIFTS, format!("{start}{end}")), "name").ends_with("Rui"));
    }
}

#[test]
fn a_file_of_two_kinds_of_line_is_known_for_fixed_width() {
    let file = "H00136\nP00101IDA ASHBY   0410150\nP00102TOM ASHBY   0090250\nH00242\nP00201OMAR STAN   0670075\n";
    people("", file).fails(2, "run", &["layout"]);
}
