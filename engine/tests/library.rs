//! Forcing, the kinds of errors, and what a lookup or a preview does with few records.

use idemlink::{
    Error, InputKind, Job, LinkOptions, Linker, Prior, Proposal, Query, Records, RunOptions,
    Verdict,
};
use tempfile::TempDir;

/// Jaro-Winkler has no index, so this compares every two names of a town.
const OVER_BUDGET: &str = "
    job.guards.max_pairs = 10
    fields = { name = 'text', town = 'text' }
    entities.person.match.close = 'same(town) and jaro_winkler(name) >= 0.99'";

const BY_PHONE: &str = "
    fields.phone = 'phone'
    entities.home.match.by_phone = 'same(phone)'";

fn townspeople() -> Records {
    let mut records = Records::default();
    for number in 0..200_u32 {
        let letters = [number % 26, number / 26, number % 7, number % 11];
        let name: String = letters
            .map(|letter| char::from(b'a' + letter as u8))
            .iter()
            .collect();
        records.add(
            "roll",
            &number.to_string(),
            [("name", name.as_str()), ("town", "Ely")],
        );
    }
    records
}

fn phones(rows: &[(&str, &str)]) -> Records {
    let mut records = Records::default();
    for (id, phone) in rows {
        records.add("s", id, [("phone", phone)]);
    }
    records
}

fn job_in(folder: &TempDir, rules: &str) -> Job {
    let path = folder.path().join("rules.toml");
    std::fs::write(&path, rules).unwrap();
    Job::open(path).unwrap()
}

fn on(records: Records) -> RunOptions<'static> {
    RunOptions {
        records,
        ..RunOptions::default()
    }
}

fn decide(job: &Job, verdict: Verdict, entity: &str, records: [&str; 2]) {
    let proposal = Proposal {
        verdict,
        entity: entity.to_owned(),
        records: records.map(String::from),
        note: None,
        place: None,
    };
    job.decide(&[proposal], "tester").unwrap();
}

fn kind_of<T>(result: idemlink::Result<T>) -> InputKind {
    match result {
        Err(Error::Input(error)) => error.kind(),
        Err(other) => panic!("{other:?}"),
        Ok(_) => panic!("there was no error"),
    }
}

#[test]
fn a_forced_link_lifts_the_budgets_and_a_refusal_names_no_flag() {
    let linker = Linker::new(OVER_BUDGET).unwrap();
    let refusal = linker.link(townspeople(), &Prior::default()).unwrap_err();
    assert!(matches!(refusal, Error::Refused(_)));
    assert!(
        refusal
            .to_string()
            .ends_with("run once with the option `force`.")
    );

    let forced = LinkOptions {
        force: true,
        ..LinkOptions::default()
    };
    let outcome = linker
        .link_with(townspeople(), &Prior::default(), forced)
        .unwrap();
    assert_eq!(outcome.summary().entities[0].clusters, 200);
}

#[test]
fn lookups_load_after_a_forced_run_but_not_by_new_rules_over_their_budget() {
    let folder = tempfile::tempdir().unwrap();
    let job = job_in(&folder, OVER_BUDGET);
    let forced = RunOptions {
        force: true,
        ..on(townspeople())
    };
    let outcome = job.run(forced).unwrap();
    let query = Query::new([("name", "baBB"), ("town", "Ely")]);
    let answer = job.resolver().unwrap().lookup(&query).unwrap();
    assert_eq!(
        answer.id("person").unwrap(),
        outcome.id("person", "roll", "1").unwrap()
    );

    let edited = job_in(&folder, &OVER_BUDGET.replace("0.99", "0.9"));
    assert!(matches!(edited.resolver(), Err(Error::Refused(_))));
}

#[test]
fn the_preview_of_an_undone_merge_gives_the_ids_that_the_next_run_does() {
    let folder = tempfile::tempdir().unwrap();
    let job = job_in(&folder, BY_PHONE);
    let small = [
        ("1", "2125550101"),
        ("2", "2125550101"),
        ("3", "2125550102"),
    ];
    let grown = [
        small.as_slice(),
        &[("4", "2125550102"), ("5", "2125550102")],
    ]
    .concat();
    job.run(on(phones(&small))).unwrap();
    decide(&job, Verdict::Same, "home", ["s:1", "s:3"]);
    job.run(on(phones(&small))).unwrap();
    job.run(on(phones(&grown))).unwrap();
    decide(&job, Verdict::Undo, "home", ["s:1", "s:3"]);

    let effects = job.inspect(|inspector| inspector.pending(0, 10)).unwrap();
    let next = job.run(on(phones(&grown))).unwrap();
    let after = effects[0].after.iter();
    let after: Vec<_> = after
        .map(|cluster| (cluster.id.as_deref(), cluster.records.join(" ")))
        .collect();
    assert_eq!(
        after,
        [
            (Some("H0000001"), String::from("s:1 s:2")),
            (Some("H0000002"), String::from("s:3 s:4 s:5"))
        ]
    );
    assert_eq!(next.id("home", "s", "1"), Some("H0000001"));
    assert_eq!(next.id("home", "s", "5"), Some("H0000002"));
}

#[test]
fn input_errors_tell_their_kind() {
    let linker = Linker::new(BY_PHONE).unwrap();
    let link = |records| linker.link(records, &Prior::default());
    let twice = phones(&[("1", "2125550101"), ("1", "2125550102")]);
    assert_eq!(kind_of(link(twice)), InputKind::Record);
    let mut misnamed = Records::default();
    misnamed.add("s", "1", [("fone", "2125550101")]);
    assert_eq!(kind_of(link(misnamed)), InputKind::UnknownName);

    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        kind_of(Job::open(folder.path().join("absent.toml"))),
        InputKind::NotFound
    );
    let job = job_in(
        &folder,
        &format!("sources.s = {{ path = 's.csv', id = 'id' }}\n{BY_PHONE}"),
    );
    assert_eq!(kind_of(job.resolver()), InputKind::NeedsRun);
    assert_eq!(
        kind_of(job.forget(&[], RunOptions::default())),
        InputKind::Usage
    );
    std::fs::write(folder.path().join("s.csv"), "id,phone\n1,\"212\n2,555\n").unwrap();
    assert_eq!(
        kind_of(job.run(RunOptions::default())),
        InputKind::Malformed
    );
}

#[test]
fn a_saved_outcome_is_a_later_prior_and_replaces_no_other_file() {
    let (linker, folder) = (Linker::new(BY_PHONE).unwrap(), TempDir::new().unwrap());
    let both = phones(&[("1", "212-555-0101"), ("2", "212-555-0102")]);
    let first = linker.link(both, &Prior::default()).unwrap();
    let path = folder.path().join("homes.db");
    linker.save(&first, &path).unwrap();

    let changed = phones(&[("0", "212-555-0103"), ("2", "212-555-0102")]);
    let second = linker.link(changed, &Prior::open(&path).unwrap()).unwrap();
    assert_eq!(second.id("home", "s", "2"), Some("H0000002"));
    assert_eq!(second.id("home", "s", "0"), Some("H0000003"));
    linker.save(&second, &path).unwrap();

    let notes = folder.path().join("notes.txt");
    std::fs::write(&notes, "keep me").unwrap();
    assert!(linker.save(&second, &notes).is_err());
    assert_eq!(std::fs::read_to_string(&notes).unwrap(), "keep me");
}

#[test]
fn a_same_in_memory_joins_whole_clusters_as_in_a_job() {
    let rules = "fields = { phone = 'phone', zip = 'exact' }
        entities.home = { match.by_phone = 'same(phone)', never.two_zips = 'differ(zip)' }";
    let records = || {
        let mut records = Records::default();
        for (id, phone, zip) in [
            ("1", "01", "a"),
            ("2", "01", "a"),
            ("3", "02", "b"),
            ("4", "02", "b"),
        ] {
            records.add(
                "s",
                id,
                [
                    ("phone", format!("212-555-01{phone}").as_str()),
                    ("zip", zip),
                ],
            );
        }
        records
    };
    let same = Proposal {
        verdict: Verdict::Same,
        entity: "home".into(),
        records: ["s:1".into(), "s:3".into()],
        note: None,
        place: None,
    };
    let linker = Linker::new(rules).unwrap();
    let mut prior = linker
        .link(records(), &Prior::default())
        .unwrap()
        .into_prior();
    // A program may well pass its decisions again each time.
    for _ in 0..2 {
        prior.decide(linker.decision(&same, "test").unwrap());
        let outcome = linker.link(records(), &prior).unwrap();
        assert_eq!(outcome.summary().entities[0].clusters, 1);
        prior = outcome.into_prior();
    }
}
