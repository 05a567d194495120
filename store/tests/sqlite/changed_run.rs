//! Which changes to an ID's row count for its `changed_run`.

use idemlink_records::{ExportResult, IdIx, Status};

use crate::fixture::{Fixture, people};

const CHANGED_SINCE_FIRST_RUN: &str =
    "SELECT id || ':' || changed_run FROM idemlink_id WHERE changed_run > 1 ORDER BY id";

#[test]
fn values_members_and_status_count() {
    let mut people = people(80);
    let mut fixture = Fixture::with(&people);
    people[0].name = String::from("Edited");
    // The second member's name is not the golden one.
    people[3].name = String::from("Edited");
    people.remove(5);
    fixture.run(&people);
    assert_eq!(fixture.sql(CHANGED_SINCE_FIRST_RUN), ["P000:2", "P002:2"]);

    let without_p003 = [&people[..5], &people[7..]].concat();
    fixture.run(&without_p003);
    assert_eq!(fixture.sql(CHANGED_SINCE_FIRST_RUN)[2], "P003:3");

    let mut run = fixture.start(&without_p003, None);
    run.state.entities[0].ledger.statuses[3] = Status::Merged {
        into: IdIx(0),
        run: 4,
    };
    fixture.commit(&run);
    assert_eq!(fixture.sql(CHANGED_SINCE_FIRST_RUN)[2], "P003:4");

    fixture.sql("DELETE FROM idemlink_outline");
    fixture.run(&people);
    let expected = ["P000:2", "P002:2", "P003:5"];
    assert_eq!(fixture.sql(CHANGED_SINCE_FIRST_RUN), expected);
}

#[test]
fn headings_count_and_exports_do_not() {
    let people = people(4);
    let mut fixture = Fixture::with(&people);
    let mut run = fixture.start(&people, None);
    run.result.exports.push(ExportResult {
        name: String::from("calls"),
        columns: vec![(String::from("name"), String::from("name"))],
        filter: None,
        failed_parts: vec![0, 1],
    });
    fixture.commit(&run);
    assert_eq!(fixture.count("idemlink_export_calls"), 1);
    assert_eq!(fixture.sql(CHANGED_SINCE_FIRST_RUN), [""; 0]);

    let mut run = fixture.start(&people, None);
    run.result.golden.columns[0] = String::from("surname");
    fixture.commit(&run);
    assert_eq!(fixture.sql(CHANGED_SINCE_FIRST_RUN), ["P000:3", "P001:3"]);
}

#[test]
fn digests_do_not_depend_on_positions_in_the_ledger() {
    let digests_of_last_ids = |first: usize| {
        let people = &people(8)[first..];
        let mut fixture = Fixture::with(people);
        let mut run = fixture.start(&people[..people.len() - 2], None);
        let ledger = &mut run.state.entities[0].ledger;
        let last = ledger.len() - 1;
        ledger.statuses[last] = Status::Merged {
            into: IdIx::new(last - 1),
            run: 2,
        };
        fixture.commit(&run);
        fixture.sql(
            "SELECT digest || ' ' || content_digest FROM idemlink_id \
             WHERE id >= 'P002' ORDER BY id",
        )
    };
    assert_eq!(digests_of_last_ids(0), digests_of_last_ids(4));
}
