use crate::support::{Job, TWO_KEYS, says};

#[test]
fn same_lasts_and_undoing_it_restores_the_id() {
    let job = Job::new(&format!("{TWO_KEYS}keep_prior_links = true"));
    job.night("id,a,b / 1,x, / 2,x, / 3,y,")
        .ok("decide same thing s:1 s:3");
    assert_eq!(
        job.night("id,a,b / 1,x, / 2,x, / 3,y,")
            .columns("contributing", "thing_rule"),
        "by_a / by_a / decision"
    );
    assert_eq!(
        job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,y,").ids("thing"),
        "T1: 1 2 3 4"
    );
    job.ok("decide undo thing s:3 s:1");
    assert_eq!(
        job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,y,").ids("thing"),
        "T1: 1 2 | T2: 3 4"
    );
}

#[test]
fn same_holds_through_a_record_that_has_left() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y, / 3,z,");
    job.ok("decide same thing 1 2");
    job.ok("decide same thing 2 3");
    assert_eq!(job.night("id,a,b / 1,x, / 3,z,").ids("thing"), "T1: 1 3");
}

#[test]
fn apart_holds_against_a_later_chain_and_is_not_queued() {
    let job = Job::new(TWO_KEYS);
    job.source("id,a,b / 1,x, / 2,,q")
        .ok("decide apart thing s:1 s:2");
    assert_eq!(
        job.night("id,a,b / 1,x, / 2,,q / 3,x,q").ids("thing"),
        "T1: 1 3 | T2: 2"
    );
    assert_eq!(job.columns("review", "a"), "");
}

#[test]
fn same_outranks_never_and_may_not_contradict_apart() {
    let job = Job::new(&format!("{TWO_KEYS}never.two_b = 'differ(b)'"));
    job.night("id,a,b / 1,x,p / 2,x,q / 3,y,");
    job.ok("decide same thing s:1 s:2");
    job.ok("decide apart thing s:2 s:3");
    job.fails(2, "decide same thing s:1 s:3", &["s:2 and s:3"]);
    job.fails(2, "decide apart thing s:2 s:1", &["decide undo thing"]);
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 | T3: 3");
}

#[test]
fn a_decision_must_name_what_exists() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,");
    job.fails(2, "decide same thnig s:1 s:2", &["thnig", "`thing`"]);
    job.fails(2, "decide same thing s:1 s:9", &["s:9"]);
    job.fails(2, "decide same thing s:1 t:2", &["unknown source `t`"]);
    job.fails(2, "decide same thing s:1 s:1", &["both records"]);
    job.fails(2, "decide undo thing s:1 s:2", &["none to undo"]);
    job.fails(2, "decide same thing s:1", &["<B>"]);
}

#[test]
fn same_across_parents_names_the_decision_it_needs_and_is_queued_if_they_part() {
    let job = Job::new(&format!(
        "{TWO_KEYS}[entities.part]\nwithin = 'thing'\nmatch.by_b = 'same(b)'"
    ));
    job.night("id,a,b / 1,x,p / 2,y,q").fails(
        2,
        "decide same part s:1 s:2",
        &["decide same thing s:1 s:2"],
    );
    job.ok("decide same thing s:1 s:2");
    job.ok("decide same part s:1 s:2");
    job.ok("run");
    assert_eq!(job.ids("part"), "P1: 1 2");
    job.ok("decide undo thing s:1 s:2");
    job.ok("run");
    assert_eq!(
        (job.ids("part"), job.columns("review", "entity,a,b")),
        ("P1: 1 | P2: 2".into(), "part,s:1,s:2".into())
    );
}

#[test]
fn a_file_of_decisions_is_stored_whole_or_not_at_all_with_author_time_and_note() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y, / 3,z,");
    let rows = "entity,a,b,decision,note\nthing,s:1,s:2,Same,called both\nthing,s:1,s:3,,\nthing,s:2,s:3,same,\n";
    job.write("d.csv", format!("{rows}thing,s:1,s:3,apart,\n"))
        .fails(2, "decide --from d.csv", &["d.csv:5"]);
    job.write("d.csv", rows)
        .ok("decide --from d.csv --author reviewer");
    job.ok("decide undo thing s:2 s:3 --note mistake");

    let log = job.library().decisions().unwrap();
    let entries: Vec<_> = log
        .iter()
        .map(|decision| (decision.verdict.name(), decision.note.as_deref()))
        .collect();
    assert_eq!(
        entries,
        [
            ("same", Some("called both")),
            ("same", None),
            ("undo", Some("mistake"))
        ]
    );
    assert_eq!(
        (
            log[0].author.as_str(),
            log[0].time.len(),
            log[2].author.is_empty()
        ),
        ("reviewer", 20, false)
    );
}

#[test]
fn answers_are_read_as_people_type_them() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y, / 3,z,");
    let mut file = String::from("\u{feff}Decision;Entity;A;B;a_a;a_b\r\n");
    for (answers, pair) in [
        ("Same,YES,y,1,TRUE, match ", "s:1;s:2"),
        ("Apart,No.,n,0,FALSE,Different,non-match", "s:2;s:3"),
        (",unsure,?,same?,Don’t know,-", "s:1;s:3"),
    ] {
        for answer in answers.split(',') {
            file += &format!("{answer};thing;{pair};x;\r\n");
        }
    }
    job.write("d.csv", file + ";;;;;\r\n")
        .ok("decide --from d.csv");
    let log = job.library().decisions().unwrap();
    let verdicts = Vec::from_iter(log.iter().map(|decision| decision.verdict.name()));
    assert_eq!(verdicts, [["same"; 6].as_slice(), &["apart"; 7]].concat());
    job.write("d.csv", "decision,entity,a,b\nsmae,thing,s:1,s:2\n")
        .fails(2, "decide --from d.csv", &["d.csv:2", "`same`"]);
}

#[test]
fn a_contradiction_names_every_line_that_may_be_the_slip() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,v, / 2,w, / 3,x, / 4,y, / 5,z,");
    job.ok("decide same thing s:2 s:3");
    let header = "decision,entity,a,b\n";
    let rows = "y,thing,s:1,s:2\nn,thing,s:1,s:4\ny,thing,s:4,s:5\ny,thing,s:4,s:3\n";
    let said = job
        .write("d.csv", format!("{header}{rows}"))
        .exits(2, "decide --from d.csv");
    let circle = [
        "d.csv:2: same s:1 s:2",
        "stored earlier: same s:2 s:3",
        "d.csv:5: same s:3 s:4",
        "d.csv:3: apart s:1 s:4",
    ];
    says(&said, &circle);
    assert!(!said.contains("d.csv:4"));
    job.write(
        "d.csv",
        format!("{header}y,thing,s:1,s:2\nn,thing,s:2,s:1\n"),
    )
    .fails(
        2,
        "decide --from d.csv",
        &["d.csv:3", "d.csv:2 says the opposite"],
    );
}

#[test]
fn same_brings_along_the_members_that_never_would_tear_off_while_their_links_hold() {
    let job = Job::on_one_source(
        "fields = { a = 'code', b = 'code' }
         entities.thing = { match.by_a = 'same(a)', never.two_b = 'differ(b)' }",
    );
    job.night("id,a,b / 1,x,p / 2,x,p / 3,y,q / 4,y,q");
    job.ok("decide same thing T0000001 T0000002");
    job.night("id,a,b / 1,x,p / 2,x,p / 3,y,q / 4,y,q");
    assert_eq!(job.ids("thing"), "T1: 1 2 3 4");
    job.ok("decide apart thing s:2 s:3");
    job.night("id,a,b / 1,x,p / 2,x,p / 3,y,q / 4,z,q");
    assert_eq!(job.ids("thing").split(" | ").count(), 3);
}

#[test]
fn apart_on_two_clusters_binds_once_a_link_would_join_them() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,x, / 3,y,")
        .ok("decide apart thing T0000001 T0000002");
    assert_eq!(
        job.night("id,a,b / 1,x,q / 2,x, / 3,y,q").ids("thing"),
        "T1: 1 2 | T2: 3"
    );
}

#[test]
fn ids_are_followed_through_merges_and_undone_by_the_ones_that_were_typed() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,z,");
    job.ok("decide same thing T0000001 T0000002");
    job.ok("run");
    job.fails(
        2,
        "decide apart thing T0000001 T0000002",
        &["one thing already"],
    );
    job.fails(2, "decide undo thing T0000001 T0000003", &["none to undo"]);
    job.ok("decide undo thing T0000002 T0000001");
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 | T2: 3 | T3: 4");
}

#[test]
fn rows_of_a_file_concern_only_their_records() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,y,");
    job.ok("decide apart thing T0000001 T0000002");
    job.fails(
        2,
        "decide same thing s:2 s:4",
        &[
            "T0000001 and T0000002 are apart",
            "decide undo thing s:1 s:3",
        ],
    );
    job.write("d.csv", "decision,entity,a,b\nsame,thing,s:2,s:4\n");
    job.ok("decide --from d.csv");
}

#[test]
fn a_record_that_is_taken_out_ends_only_the_links_that_went_through_it() {
    let job = Job::new(&format!("{TWO_KEYS}keep_prior_links = true"));
    job.night("id,a,b / 1,x,q / 2,x,p / 3,,q / 4,y, / 5,y,p");
    let rows = "id,a,b / 1,x,q / 2,x,p / 3,,q / 4,y,";
    assert_eq!(job.night(rows).ids("thing"), "T1: 1 2 3 4");
    says(
        &job.ok("decide out thing s:1"),
        &["s:1 is taken out of its thing"],
    );
    assert_eq!(job.night(rows).ids("thing"), "T1: 2 4 | T2: 1 | T3: 3");
    says(&job.changes(), &["split T1 T2"]);
    job.fails(2, "decide out thing s:1", &["no other record"]);
    job.fails(2, "decide out thing T0000001", &["is an ID"]);
    job.fails(2, "decide out thing s:2 s:4", &["one record"]);
}

#[test]
fn a_record_that_is_taken_out_gets_back_an_id_that_was_merged_but_not_the_one_that_survived() {
    for (record, ids) in [("s:1", "T1: 2 | T3: 1"), ("s:2", "T1: 1 | T2: 2")] {
        let job = Job::new(TWO_KEYS);
        job.night("id,a,b / 1,x, / 2,y,")
            .night("id,a,b / 1,x,q / 2,y,q");
        job.ok(&format!("decide out thing {record}"));
        job.ok("run");
        assert_eq!(job.ids("thing"), ids);
    }
}

#[test]
fn same_on_a_pair_that_a_tie_left_unlinked_keeps_both_clusters_whole() {
    let job = Job::on_one_source(
        "fields = { a = 'code', b = 'code' }
         entities.thing = { match.by_a = 'same(a)', never.two_b = 'differ(b)' }",
    );
    let rows = "id,a,b / 1,x, / 2,x, / 3,x,p / 4,x,q";
    assert_eq!(job.night(rows).ids("thing"), "T1: 1 2 | T2: 3 | T3: 4");
    job.ok("decide same thing T0000001 T0000002");
    assert_eq!(job.night(rows).ids("thing"), "T1: 1 2 3 | T3: 4");
    job.ok("decide same thing s:1 s:3");
    assert_eq!(job.night(rows).ids("thing"), "T1: 1 2 3 | T3: 4");
}

#[test]
fn a_verdict_that_is_given_again_changes_nothing() {
    let rows = "id,a,b / 1,x, / 2,x, / 3,x, / 4,y,";
    for is_applied in [false, true] {
        let job = Job::new(&format!("{TWO_KEYS}keep_prior_links = true"));
        job.night(rows).ok("decide out thing s:1");
        if is_applied {
            job.ok("run");
        }
        job.ok("decide apart thing s:2 s:1");
        job.ok("decide apart thing s:3 s:1");
        assert_eq!(job.night(rows).ids("thing"), "T1: 2 3 | T2: 4 | T3: 1");
    }
}

#[test]
fn undoing_one_pair_of_a_take_out_puts_the_record_back() {
    let job = Job::new(TWO_KEYS);
    let rows = "id,a,b / 1,x, / 2,x, / 3,x,";
    job.night(rows).ok("decide out thing s:1");
    job.night(rows).ok("decide undo thing s:3 s:1");
    assert_eq!(job.night(rows).ids("thing"), "T1: 1 2 3");
}

#[test]
fn same_on_clusters_is_refused_while_any_of_their_records_are_apart() {
    let job = Job::new(TWO_KEYS);
    let rows = "id,a,b / 1,x, / 2,x, / 3,y, / 4,y,";
    job.night(rows).ok("decide apart thing s:2 s:4");
    job.ok("decide apart thing s:2 s:3");
    let (same, undo) = (
        "decide same thing T0000001 T0000002",
        "decide undo thing T0000001 T0000002",
    );
    job.night(rows).fails(2, same, &[undo]);
    job.ok(undo);
    job.ok(same);
    assert_eq!(job.night(rows).ids("thing"), "T1: 1 2 3 4");
}

#[test]
fn a_record_that_is_taken_out_of_a_parent_leaves_the_id_of_a_child_that_it_shared() {
    let job = Job::new(&format!(
        "{TWO_KEYS}[entities.part]\nwithin = 'thing'\nmatch.by_b = 'same(b)'"
    ));
    let rows = "id,a,b / 1,x,p / 2,x,p / 3,x,q";
    job.night(rows).ok("decide out thing s:1");
    job.ok("decide out thing s:3");
    assert_eq!(job.night(rows).ids("part"), "P1: 2 | P2: 3 | P3: 1");
}
