//! The state cache saves time, and must change no result.

use xxhash_rust::xxh3::xxh3_64;

use crate::fixture::{Fixture, Person, people, person};

const CACHE_BYTES: &str = "SELECT hex(bytes) FROM idemlink_outline ORDER BY chunk";

/// A store whose cache is one run old: since then a record changed, one moved, one left and one
/// came.
fn with_stale_cache() -> (Fixture, Vec<Person>) {
    let mut people = people(100);
    let mut fixture = Fixture::with(&people);
    let first_cache = fixture.sql(CACHE_BYTES);
    people[0].name = String::from("Edited");
    people[3].id = String::from("P000");
    people.remove(5);
    people.push(person(100));
    fixture.run(&people);
    assert_eq!(fixture.sql(CACHE_BYTES), first_cache);
    (fixture, people)
}

#[test]
fn a_deleted_or_damaged_cache_gives_what_a_stale_one_does_and_is_made_anew() {
    for damage in [
        "DELETE FROM idemlink_outline",
        "UPDATE idemlink_outline SET bytes = substr(bytes, 2)",
        "UPDATE idemlink_outline SET bytes = x'00'",
        // A cache of another version has a whole body, and another checksum.
        "UPDATE idemlink_outline \
         SET bytes = unhex(hex(substr(bytes, 1, length(bytes) - 8)) || hex(zeroblob(8)))",
    ] {
        let (mut fixture, people) = with_stale_cache();
        let expected = fixture.loaded();
        fixture.sql(damage);
        assert_eq!(fixture.loaded(), expected, "{damage}");

        fixture.run(&people);
        assert_eq!(fixture.count("idemlink_record_recent"), 0, "{damage}");
        // Only a run that has a cache leaves the base alone.
        fixture.run(&people[1..]);
        assert_ne!(fixture.count("idemlink_record_recent"), 0, "{damage}");
    }
}

#[test]
fn the_cache_holds_no_values() {
    let mut fixture = Fixture::with(&people(4));
    let holding = "idemlink_outline WHERE instr(bytes, CAST";
    assert_eq!(fixture.count(&format!("{holding}('r003' AS BLOB))")), 1);
    assert_eq!(fixture.count(&format!("{holding}('Name' AS BLOB))")), 0);
}

/// The cache has every row's digest too. If its types change, its version must be raised.
#[test]
fn the_bytes_of_the_cache_are_those_that_existing_stores_have() {
    let mut fixture = Fixture::with(&people(10));
    let bytes = fixture.sql(CACHE_BYTES).concat();
    assert_eq!(xxh3_64(bytes.as_bytes()), 15_595_572_535_788_856_062);
}
