use crate::support::{Job, TWO_KEYS};

#[test]
fn another_systems_ids_are_adopted_and_new_ones_avoid_them() {
    let job = Job::new(TWO_KEYS);
    job.write("old.csv", "Source,Record ID,thing_id\ns,1,00731\ns,3,T0000001\ns,9,T0000002\n");
    job.source("id,a,b / 1,x, / 2,x, / 3,y, / 4,z,").ok("run --prior old.csv");
    assert_eq!(job.ids("thing"), "00731: 1 2 | T1: 3 | T3: 4");
    job.ok("run");
    assert_eq!(job.changes(), "");
}

#[test]
fn imported_ids_age_by_length_and_then_text() {
    let job = Job::new(TWO_KEYS);
    job.write("old.csv", "record_id,thing_id\n1,100\n2,99\n").source("id,a,b / 1,x, / 2,x,").ok("run --prior old.csv");
    assert_eq!(job.ids("thing"), "99: 1 2");
}

#[test]
fn the_output_folder_alone_carries_ids_and_forwards_to_a_new_store() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / =5,x, / 6,,q / 7,z,").night("id,a,b / =5,x,q / 6,,q");
    let before = job.outputs("out");
    job.ok("run --prior out/contributing.csv --store other.db");
    assert_eq!(job.changes(), "");
    ["contributing.csv", "thing.csv", "old_ids.csv"]
        .iter()
        .for_each(|&name| assert_eq!(job.outputs("out")[name], before[name]));
    job.source("id,a,b / =5,x,q / 6,,q / 8,w,").ok("run --store other.db");
    assert_eq!(job.changes(), "created T4");
}

#[test]
fn records_are_edited_where_the_prior_files_fields_differ() {
    let job = Job::new(TWO_KEYS);
    job.write("old.csv", "source,record_id,thing_id,a\ns,1,K,x\ns,2,K,x\ns,3,K,X\n");
    job.source("id,a,b / 1,y, / 2,y, / 3,x,").ok("run --prior old.csv");
    assert_eq!(job.ids("thing"), "K: 3 | T1: 1 2");
}

#[test]
fn a_prior_file_that_fits_nothing_is_an_error() {
    let job = Job::new(TWO_KEYS);
    job.source("id,a,b / 1,x,");
    job.write("old.csv", "source,record_id,thing_id\nt,1,K\n").fails(2, "run --prior old.csv", &["old.csv", "t:1"]);
    job.write("old.csv", "source,record_id,cluster\ns,1,K\n").fails(2, "run --prior old.csv", &["thing_id"]);
    job.write("old.csv", "source,record_id,thing_id\ns,1,K\ns,1,L\n").fails(
        2,
        "run --prior old.csv",
        &["old.csv:2", "old.csv:3"],
    );
}

#[test]
fn a_prior_file_that_contradicts_the_store_needs_force() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,").ok("run --prior out/contributing.csv");
    job.write("old.csv", "source,record_id,thing_id\ns,1,K\n").fails(
        3,
        "run --prior old.csv",
        &["s:1", "T0000001", "--force"],
    );
    job.ok("run --prior old.csv --force");
    assert_eq!(job.ids("thing"), "K: 1 | T2: 2");
}
