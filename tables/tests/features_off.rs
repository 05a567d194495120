//! A format whose cargo feature is off is refused with that feature's name. Run these with
//! `cargo test -p idemlink-tables --no-default-features --features files --test features_off`.

#![cfg(not(any(feature = "excel", feature = "parquet", feature = "remote")))]

use std::path::Path;

use idemlink_tables::{
    Format, Place, ReadErrorKind, ReadOptions, Reader, Rows, post_json, write_table,
};

#[track_caller]
fn assert_names_feature(message: &str, feature: &str) {
    assert!(
        message.contains(&format!("cargo feature `{feature}`")),
        "{message}"
    );
}

#[test]
fn reading_a_file() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    for (name, feature) in [
        ("people.xls", "excel"),
        ("people.ods", "excel"),
        ("totals.xlsx", "excel"),
        ("period.parquet", "parquet"),
    ] {
        let place = Place::new(name, &data);
        let error = Reader::open(&place, &ReadOptions::default()).err().unwrap();
        assert_eq!(error.kind(), ReadErrorKind::Unsupported);
        assert_names_feature(&error.to_string(), feature);
    }
}

#[test]
fn writing_a_table() {
    let folder = tempfile::tempdir().unwrap();
    let rows = Rows::new(vec!["id".to_owned()], 1, |_, cell| cell("1"));
    for (format, feature) in [(Format::Xlsx, "excel"), (Format::Parquet, "parquet")] {
        let error = write_table(&rows, format, Vec::new()).unwrap_err();
        assert_names_feature(&error.to_string(), feature);
    }
}

#[test]
fn using_a_url() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/people.csv", listener.local_addr().unwrap());
    let place = Place::Url(url.clone());
    let error = Reader::open(&place, &ReadOptions::default()).err().unwrap();
    assert_names_feature(&error.to_string(), "remote");
    assert_names_feature(&post_json(&url, "{}".to_owned()).unwrap_err(), "remote");
    for (scheme, feature) in [("sftp", "sftp"), ("ftps", "ftp")] {
        let place = Place::Url(url.replace("http", scheme));
        let error = Reader::open(&place, &ReadOptions::default()).err().unwrap();
        assert_names_feature(&error.to_string(), feature);
    }
}
