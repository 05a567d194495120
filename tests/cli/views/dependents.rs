//! On PostgreSQL, users' own views and grants outlast edits of the rule file.

use crate::support::Job;

const ROWS: &str = "id,a,b,c,d / 1,x,p,q,r";

fn rules(fields: &str, entity: &str) -> String {
    format!("sources.s = {{ path = 's.csv', id = 'id' }}\nfields = {{ {fields} }}\n{entity}")
}

const THING: &str = "entities.thing.match.a = 'same(a)'";

fn first_run() -> Job {
    let job = Job::new(&rules("a = 'exact', c = 'exact'", THING)).on_postgres();
    job.night(ROWS);
    job.sql("GRANT SELECT ON idemlink_current_thing TO PUBLIC");
    job.sql("GRANT SELECT (a, c) ON idemlink_contributing TO pg_monitor WITH GRANT OPTION");
    job
}

#[track_caller]
fn has_grants(job: &Job, entity: &str) {
    let privileges = format!(
        "SELECT has_table_privilege('public', 'idemlink_current_{entity}', 'SELECT'), \
         has_column_privilege('pg_monitor', 'idemlink_contributing', 'a', 'SELECT WITH GRANT OPTION'), \
         has_table_privilege('pg_monitor', 'idemlink_contributing', 'SELECT')"
    );
    assert_eq!(job.sql(&privileges), "true,true,false");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_field_or_entity_goes_at_the_end_and_keeps_views_and_grants() {
    let job = first_run();
    for view in [
        "golden_thing",
        "current_thing",
        "members_thing",
        "contributing",
    ] {
        job.sql(&format!(
            "CREATE VIEW my_{view} AS SELECT * FROM idemlink_{view}"
        ));
    }
    let entities = format!("entities.first.match.c = 'same(c)'\n{THING}");
    let fields = "d = 'exact', a = 'exact', b = 'exact', c = 'exact'";
    job.write("rules.toml", rules(fields, &entities)).ok("run");

    assert_eq!(
        job.sql("SELECT * FROM my_golden_thing"),
        "T0000001,1,1,1,x,q"
    );
    assert_eq!(job.sql("SELECT * FROM my_members_thing"), "T0000001,s,1");
    assert_eq!(
        job.sql("SELECT * FROM my_contributing"),
        "s,1,T0000001,,x,q"
    );
    let current = job.sql("SELECT * FROM idemlink_current_thing");
    assert_eq!(current, "T0000001,2,1,1,x,q,r,p");
    has_grants(&job, "thing");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_view_goes_on_reading_a_renamed_field_and_entity() {
    let job = first_run();
    job.sql("CREATE VIEW mine AS SELECT thing_id, c FROM idemlink_current_thing");
    let fields = "a = 'exact', d = { type = 'exact', renamed_from = 'c' }";
    let entity = "entities.item = { renamed_from = 'thing', match.a = 'same(a)' }";
    job.write("rules.toml", rules(fields, entity));
    job.night("id,a,d / 1,x,edited");

    assert_eq!(job.sql("SELECT thing_id, c FROM mine"), "T0000001,edited");
    let current = job.sql("SELECT item_id, d FROM idemlink_current_item");
    assert_eq!(current, "T0000001,edited");
    has_grants(&job, "item");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_field_can_go_unless_a_view_reads_it() {
    let job = first_run();
    job.sql("CREATE MATERIALIZED VIEW reads_a AS SELECT a FROM idemlink_current_thing");
    job.sql("CREATE VIEW reads_c AS SELECT a, c FROM idemlink_current_thing");
    job.write("rules.toml", rules("a = 'exact'", THING));
    let words = ["remove the column \"c\"", "your view reads_c.", "drop"];
    job.fails(1, "run --force", &words);
    assert_eq!(job.sql("SELECT max(run) FROM idemlink_runs"), "1");

    job.sql("DROP VIEW reads_c");
    job.ok("run --force");
    job.sql("REFRESH MATERIALIZED VIEW reads_a");
    assert_eq!(
        job.sql("SELECT a FROM idemlink_current_thing WHERE c IS NULL"),
        "x"
    );
    assert!(job.try_sql("SELECT c FROM idemlink_contributing").is_err());
    has_grants(&job, "thing");

    // The column that stayed is in the way of no later edit, even of a renaming to its name.
    job.sql("CREATE VIEW reads_all AS SELECT * FROM idemlink_current_thing");
    job.write("rules.toml", rules("b = 'exact', a = 'exact'", THING))
        .ok("run");
    let fields = "c = { type = 'exact', renamed_from = 'b' }, a = 'exact'";
    job.write("rules.toml", rules(fields, THING))
        .ok("run --force");
    assert_eq!(job.sql("SELECT c FROM idemlink_current_thing"), "q");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_view_that_is_in_use_neither_goes_nor_changes_a_type() {
    let with_export = |column: &str| {
        let export = format!("exports.list = {{ entity = 'thing', columns.n = '{column}' }}");
        rules("a = 'exact'", &format!("{THING}\n{export}"))
    };
    let job = Job::new(&with_export("a")).on_postgres();
    job.night(ROWS);
    job.sql("CREATE VIEW mine AS SELECT count(*) FROM idemlink_export_list");
    job.write("rules.toml", with_export("records"));
    job.fails(1, "run", &["type of the column \"n\"", "view mine"]);
    job.write("rules.toml", rules("a = 'exact'", THING));
    job.fails(1, "run", &["remove \"idemlink_export_list\"", "view mine"]);
    job.sql("DROP VIEW mine");
    job.write("rules.toml", with_export("records")).ok("run");
    assert_eq!(job.sql("SELECT n + 1 FROM idemlink_export_list"), "2");
}
