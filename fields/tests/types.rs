//! Tests of every type but addresses and dates, which have separate files.

mod common;

use common::{assert_cleans, assert_missing, cleaner};
use idemlink_fields::FieldType::{self, *};
use idemlink_fields::Reading::{Blank, Placeholder, Unreadable};

#[test]
fn blanks_are_missing_in_every_type() {
    for field_type in FieldType::ALL {
        assert_missing(field_type, Blank, &["", "  ", "\u{A0}\t"]);
        assert_eq!(FieldType::from_name(field_type.name()), Some(field_type));
    }
}

#[test]
fn exact_ignores_only_outer_spaces_and_normal_form() {
    assert_cleans(
        Exact,
        &[
            ("A.10", &["A.10", " A.10 "]),
            ("caf\u{e9}", &["caf\u{e9}", "cafe\u{301}"]),
            ("A.1.1", &["A.1.1"]),
            ("a.11", &["a.11"]),
            ("N/A", &["N/A"]),
            ("--", &["--"]),
        ],
    );
}

#[test]
fn text_ignores_case_accents_and_punctuation() {
    assert_cleans(
        Text,
        &[
            ("CAFE DU NORD", &["Café  du Nord!", "cafe-du-nord"]),
            ("US STRASSE", &["U.S. Straße"]),
            ("1 5", &["1.5"]),
            ("ИВАН", &["Иван"]),
            ("UNKNOWN", &["unknown"]),
        ],
    );
    assert_missing(Text, Placeholder, &["--", "?"]);
}

#[test]
fn codes_keep_leading_zeros() {
    assert_cleans(
        Code,
        &[
            (
                "123456780",
                &["123-45-6780", "123 45 6780", "123456780", "123456780.0"],
            ),
            ("AB7", &["ab-7", "AB7"]),
            ("00420", &["00420"]),
            ("420", &["420"]),
            ("99", &["99"]),
            ("0", &["0"]),
        ],
    );
    assert_missing(
        Code,
        Placeholder,
        &["000-00-0000", "999", "NULL", "N/A", "none", "unknown"],
    );
    assert_missing(Code, Unreadable, &["1.23457E+11"]);
}

#[test]
fn names_lose_spaces_titles_and_suffixes() {
    assert_cleans(
        Surname,
        &[
            (
                "OBRIEN",
                &["O'Brien", "OBRIEN", "Mrs. O’Brien", " o brien "],
            ),
            ("MUNOZPENA", &["Muñoz-Peña", "MUNOZ PENA"]),
            ("QUORN", &["Quorn Jr.", "Quorn", "Dr Quorn III, MD"]),
            ("NULL", &["Null", "NULL"]),
            ("NA", &["Na", "na"]),
            ("NG", &["Ng", "Ms Ng"]),
            ("王", &["王"]),
            ("汪", &["汪"]),
            ("WANG", &["Wang"]),
            ("LI", &["Li"]),
            ("LIN", &["Lin"]),
            ("SENIOR", &["Senior"]),
            ("MALE", &["Male"]),
        ],
    );
    assert_cleans(
        GivenName,
        &[
            ("MARYANN", &["Mary Ann", "Miss Mary-Ann"]),
            ("JR", &["J.R."]),
            ("NAN", &["Nan"]),
        ],
    );
    assert_missing(
        Surname,
        Placeholder,
        &["--", "UNKNOWN", "N/A", "Mrs.", "Baby Boy", "LNU"],
    );
    assert_missing(
        GivenName,
        Placeholder,
        &["Baby Boy", "BABYGIRL", "Twin A", "unknown", "N/A"],
    );
}

#[test]
fn full_names_put_the_given_name_first() {
    assert_cleans(
        FullName,
        &[
            (
                "JOHN SMITH",
                &[
                    "SMITH, JOHN",
                    "John Smith",
                    "Dr. John Smith, Ph.D.",
                    "Smith, Mr. John",
                ],
            ),
            (
                "JOHN SMITH JR",
                &["John Smith Jr.", "Smith, John, Junior", "Smith Jr., John"],
            ),
            ("ANA SENIOR", &["Ana Senior"]),
        ],
    );
    assert_missing(
        FullName,
        Placeholder,
        &[
            "unknown",
            "N/A",
            "Baby Girl Smith",
            "Smith, Baby Boy",
            "Unknown Smith",
        ],
    );
}

#[test]
fn organizations_lose_the_and_legal_forms() {
    assert_cleans(
        Organization,
        &[
            (
                "ASH AND ELM DAY CARE",
                &["The Ash & Elm Day Care, Inc.", "ASH AND ELM DAY CARE"],
            ),
            (
                "ASH",
                &["Ash & Co., L.L.C.", "Ash Limited Liability Company"],
            ),
            ("COMPANY KIDS", &["Company Kids"]),
            ("LIMITED", &["The Limited"]),
        ],
    );
    assert_missing(Organization, Placeholder, &["unknown", "N/A"]);
}

#[test]
fn phones_are_their_digits() {
    assert_cleans(
        Phone,
        &[
            (
                "2125550101",
                &[
                    "(212) 555-0101",
                    "2125550101",
                    "+1 212 555 0101",
                    "1-212-555-0101",
                    "212.555.0101 ext.266",
                ],
            ),
            (
                "+442079460000",
                &[
                    "+44 020 7946 0000",
                    "+44 20 7946 0000",
                    "011 44 20 7946 0000",
                ],
            ),
            ("5550101", &["555-0101", "5550101"]),
            ("7185550101", &["718-555-0101", "7185550101.0"]),
        ],
    );
    assert_missing(
        Phone,
        Placeholder,
        &[
            "000-000-0000",
            "(999) 999-9999",
            "123-456-7890",
            "+1 111 111 1111",
            "0",
            "none",
        ],
    );
    assert_missing(Phone, Unreadable, &["555-010", "2.12556E+09"]);
}

#[test]
fn emails_ignore_case_and_display_names() {
    assert_cleans(
        Email,
        &[
            (
                "IDA.VARGA@EXAMPLE.ORG",
                &["Ida.Varga@Example.org", " ida.varga@example.org"],
            ),
            (
                "I@EXAMPLE.ORG",
                &["Ida <i@example.org>", "mailto:i@example.org"],
            ),
        ],
    );
    assert_missing(
        Email,
        Placeholder,
        &["none@example.org", "noemail@example.org", "no email"],
    );
    assert_missing(Email, Unreadable, &["ida.example.org", "ida@"]);
}

#[test]
fn a_cell_may_list_phones_or_emails() {
    let parts = |field_type, cell| {
        let mut parts = Vec::new();
        cleaner(field_type).for_each_value(cell, |part| parts.push(part));
        parts
    };
    assert_eq!(
        parts(Phone, "212-555-0101 or 718-555-0101"),
        ["212-555-0101", "718-555-0101"]
    );
    assert_eq!(
        parts(Phone, "212/555-0101, ext. 4"),
        ["212/555-0101, ext. 4"]
    );
    assert_eq!(
        parts(Email, "a@example.org; b@example.org"),
        ["a@example.org", "b@example.org"]
    );
    assert_eq!(parts(Text, " a; b "), ["a; b"]);
}

#[test]
fn postcodes_regain_their_zeros() {
    assert_cleans(
        Postcode,
        &[
            ("07030", &["07030", "07030-1234", "7030", "7030.0"]),
            ("SW1A1AA", &["SW1A 1AA", "sw1a1aa"]),
        ],
    );
    assert_missing(Postcode, Placeholder, &["00000", "00000-0000", "N/A"]);
}

#[test]
fn numbers_are_plain_decimals() {
    assert_cleans(
        Number,
        &[
            (
                "1200.5",
                &[
                    "1,200.50",
                    "1200.5",
                    "$1,200.50",
                    "1.200,50",
                    "1.2005E3",
                    "USD 1,200.50",
                    "1200.5 eur",
                    "120050¢",
                ],
            ),
            ("-7", &["-7.0", "(7)"]),
            ("0", &["0", "-0.00"]),
            ("1200", &["1,200"]),
        ],
    );
    assert_missing(Number, Unreadable, &["twelve", "1-2", "1.2.3"]);
}

#[test]
fn only_plain_text_may_be_very_long() {
    let phones = "212-555-0101; ".repeat(200);
    let mut parts = 0;
    cleaner(Phone).for_each_value(&phones, |_| parts += 1);
    assert_eq!(parts, 1);
    assert_missing(Phone, Unreadable, &[&phones]);
    assert_missing(Surname, Unreadable, &[&"ab".repeat(1001)]);
    assert_cleans(Text, &[(&"AB".repeat(1001), &[&"ab".repeat(1001)])]);
}

#[test]
fn a_databases_null_is_no_value_of_any_type() {
    for field_type in idemlink_fields::FieldType::ALL {
        assert_missing(
            field_type,
            Placeholder,
            &[
                r"\N", r" \N ", r"\\N", r"\N \N", "(null)", "[NULL]", "<null>", "<NA>",
            ],
        );
    }
    assert_missing(Text, Placeholder, &["NULL", "null"]);
    assert_cleans(FullName, &[("IDA VARGA", &[r"Ida \N Varga"])]);
    assert_cleans(
        Exact,
        &[
            ("NULL", &["NULL"]),
            (r"C:\New", &[r"C:\New"]),
            ("N", &["N"]),
        ],
    );
}
