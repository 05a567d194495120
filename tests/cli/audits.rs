//! `sample`, and `evaluate` without a truth.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::forget::all_bytes;
use crate::model::people::{BY_MODEL, Town};
use crate::support::{Job, Row, TWO_KEYS, says};

/// Records 1 to 3 are one cluster, as are 4 and 5. Record 6 is like 5 in `c` only.
const RECORDS: &str = "id,a,b,c / 1,x,,k / 2,x,p,l / 3,,p,m / 4,y,q,n / 5,y,q,o / 6,z,r,o";
const TRUTH: &str = "record_id,thing\n1,A\n2,A\n3,B\n4,C\n5,C\n6,C\n";
const BY_NAME: &str = "[entities.person]\nmatch.by_name = 'same(last, home)'";

fn small_job() -> Job {
    let rules = TWO_KEYS.replace("[fields]", "[fields]\nc = 'code'");
    let job = Job::new(&format!("{rules}review.by_c = 'same(c)'"));
    job.write("truth.csv", TRUTH).night(RECORDS);
    job
}

impl Job {
    fn rows(&self, file: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(self.path(file)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    pub fn pairs(&self, file: &str) -> BTreeSet<String> {
        let rows = self.rows(file).into_iter();
        rows.map(|row| format!("{} {}", row["a"], row["b"]))
            .collect()
    }

    /// Answers the first rows of a sample by `truth.csv`.
    pub fn label(&self, file: &str, count: usize) -> &Self {
        let truth = self.read("truth.csv");
        let thing_of = |name: &str| {
            let prefix = format!("{},", name.split_once(':').unwrap().1);
            truth
                .lines()
                .find_map(|line| line.strip_prefix(&prefix))
                .unwrap()
        };
        let mut text = String::from("decision,entity,a,b\n");
        for row in self.rows(file).iter().take(count) {
            let is_same = thing_of(&row["a"]) == thing_of(&row["b"]);
            text += &format!("{is_same},{},{},{}\n", row["entity"], row["a"], row["b"]);
        }
        self.write(file, text)
    }

    /// Runs the commands of a page of the manual, and labels each sample. Returns what they said.
    pub fn follow_recipe(&self, page: &str) -> String {
        let blocks = page.split("```sh\n").skip(1);
        let lines = blocks.flat_map(|block| block.split("```").next().unwrap().lines());
        let mut said = String::new();
        for line in lines {
            let command = line.split('#').next().unwrap().trim();
            let command = command.strip_prefix("idemlink ").unwrap();
            said += &self.ok(command);
            if let Some((_, file)) = command.split_once("--to ") {
                self.label(file, usize::MAX);
            }
        }
        said
    }

    fn audit(&self, size: usize) -> Value {
        self.ok(&format!("sample --for audit --size {size} --to audit.csv"));
        self.label("audit.csv", size).ok("decide --from audit.csv");
        self.estimate()
    }

    fn estimate(&self) -> Value {
        self.json("evaluate")["entities"][0].take()
    }
}

fn interval(estimate: &Value, measure: &str) -> std::ops::RangeInclusive<f64> {
    let [low, high] =
        ["low", "high"].map(|end| estimate[format!("{measure}_{end}")].as_f64().unwrap());
    low..=high
}

fn width(estimate: &Value, measure: &str) -> f64 {
    let interval = interval(estimate, measure);
    interval.end() - interval.start()
}

#[test]
fn an_audit_of_every_pair_gives_the_figures_of_the_truth() {
    let job = small_job();
    let truth = job.json("evaluate --truth truth.csv")["entities"][0].take();
    let estimate = job.audit(100);
    assert_eq!(interval(&estimate, "precision"), 0.5..=0.5);
    assert_eq!(interval(&estimate, "recall"), 0.5..=0.5);

    let figures = |of: &Value| -> Vec<Value> {
        let others = of["alternatives"].as_array().unwrap().iter();
        others
            .map(|other| json!(["change", "pairs", "precision", "recall"].map(|key| &other[key])))
            .collect()
    };
    let expected = [
        json!(["without match.by_a", 2, 0.5, 0.25]),
        json!(["without match.by_b", 2, 1.0, 0.5]),
        json!(["accepting review.by_c", 6, 0.6667, 1.0]),
    ];
    assert_eq!(figures(&truth), expected);
    assert_eq!(figures(&estimate), expected);
    says(
        &job.ok("evaluate"),
        &["in run 1", "blocking never found", "wrong labels"],
    );
}

#[test]
fn the_estimate_stays_that_of_the_sampled_run_through_later_runs_and_new_names() {
    let job = small_job();
    let estimate = job.audit(100);
    job.ok("run");
    job.night("id,a,b,c / 2,x,,k / 3,x,p,l / 4,,p,m / 5,y,q,n / 6,y,q,o / Zabriskie,z,r,o");
    assert_eq!(job.estimate(), estimate);
    assert_eq!(job.summary()["entities"][0]["estimate"], estimate);
    says(
        &job.read("out/report.html"),
        &["of run 1", "50.0% to 50.0%"],
    );

    let designs = || job.sql("SELECT design FROM idemlink_audits").to_uppercase();
    assert!(designs().contains("ZABRISKIE"));
    job.ok("forget s:Zabriskie");
    assert!(!(designs() + &all_bytes(&job)).contains("ZABRISKIE"));
    assert_eq!(job.estimate(), estimate);

    let rules = job.read("rules.toml");
    let renamed = rules.replace(
        "[entities.thing]",
        "[entities.item]\nrenamed_from = 'thing'",
    );
    job.write("rules.toml", renamed).ok("run");
    assert_eq!(job.estimate()["precision"], 0.5);
}

#[test]
fn an_estimate_is_marked_once_the_rules_change_and_hidden_while_it_is_vague() {
    let job = small_job();
    job.ok("sample --for audit --size 100 --to audit.csv");
    says(&job.ok("decide --from audit.csv"), &["Stored nothing"]);
    job.label("audit.csv", 1).ok("decide --from audit.csv");
    says(&job.ok("evaluate"), &["? ("]);
    job.ok("run");
    says(&job.read("out/report.html"), &["too few labels"]);
    assert_eq!(job.estimate()["is_outdated"], false);
    assert!(!job.read("out/report.html").contains("Outdated"));

    job.write(
        "rules.toml",
        job.read("rules.toml").replace("same(a)", "same(a, b)"),
    );
    says(&job.ok("evaluate"), &["Outdated"]);
    job.ok("run --force");
    says(&job.read("out/report.html"), &["Outdated"]);
}

#[test]
fn decided_pairs_count_and_need_no_new_label() {
    let job = small_job();
    job.ok("decide same thing s:4 s:5");
    job.ok("decide same thing s:5 s:6");
    job.ok("run");
    job.ok("decide apart thing s:2 s:3");
    job.ok("sample --for audit --to audit.csv");
    let pairs = job.pairs("audit.csv");
    assert!(pairs.contains("s:1 s:2") && pairs.contains("s:1 s:3"));
    assert!(!pairs.contains("s:4 s:6") && !pairs.contains("s:2 s:3"));
    assert_eq!(interval(&job.audit(100), "precision"), 0.6667..=0.6667);
}

#[test]
fn more_labels_narrow_the_intervals_of_a_job_by_rules() {
    let job = Town::new().with_families(300, 0.5).job(BY_NAME);
    job.ok("run");
    let truth = job.score();
    job.ok("sample --for audit --size 100 --to audit.csv");
    let first_file = job.read("audit.csv");
    assert!(first_file.starts_with("decision,entity,a,b,first_a,first_b,last_a,"));
    job.ok("sample --for audit --size 100 --to audit.csv");
    assert_eq!(job.read("audit.csv"), first_file);
    job.fails(2, "evaluate", &["no label yet"]);

    job.label("audit.csv", 10).ok("decide --from audit.csv");
    says(&job.ok("evaluate"), &["90 of the 100 pairs"]);
    let estimates = [job.estimate(), job.audit(90), job.audit(300)];
    for measure in ["precision", "recall"] {
        let widths = estimates
            .each_ref()
            .map(|estimate| width(estimate, measure));
        assert!(widths[0] > widths[1] && widths[1] > widths[2], "{widths:?}");
        let true_share = truth[measure].as_f64().unwrap();
        assert!(interval(&estimates[2], measure).contains(&true_share));
    }
    assert!(estimates[2]["labelled"].as_u64().unwrap() > 380);
    // No rule finds the misses, so only the stand-in model can have.
    assert!(*interval(&estimates[2], "recall").end() < 0.9);
}

#[test]
fn a_huge_cluster_is_sampled_without_listing_its_pairs() {
    let job = Job::new(TWO_KEYS);
    let rows: String = (0..20_000).map(|id| format!("{id},x,\n")).collect();
    job.write("s.csv", format!("id,a,b\n{rows}"))
        .ok("run --force");
    let labels: String = (0..20_000).map(|id| format!("{id},{}\n", id % 2)).collect();
    job.write("truth.csv", labels);
    let estimate = job.audit(100);
    assert_eq!(estimate["pairs"], 199_990_000);
    assert!(interval(&estimate, "precision").contains(&0.5));
}

#[test]
fn a_sample_replaces_nothing_but_a_sample_whose_labels_are_stored() {
    let job = small_job();
    job.ok("sample --for audit --to audit.csv");
    let labelled = job.label("audit.csv", 2).read("audit.csv");
    job.fails(
        2,
        "sample --for audit --to audit.csv",
        &["decide --from audit.csv"],
    );
    job.fails(
        2,
        "sample --for audit --to s.csv",
        &["s.csv", "is there already"],
    );
    assert_eq!(job.read("audit.csv"), labelled);
    job.ok("decide --from audit.csv");
    says(
        &job.ok("sample --for audit --to audit.csv"),
        &["replaces a file with 2 labels"],
    );

    for file in ["a.xlsx", "a.parquet", "a.jsonl"] {
        job.ok(&format!("sample --for audit --to {file}"));
        says(
            &job.ok(&format!("decide --from {file}")),
            &["Stored nothing"],
        );
    }
}

#[test]
fn what_cannot_be_sampled_or_estimated_is_explained() {
    let job = Job::new(TWO_KEYS);
    job.source("id,a,b / 1,x, / 2,x,");
    job.fails(
        2,
        "sample --for audit --to a.csv",
        &["First run: idemlink run"],
    );
    job.fails(2, "evaluate", &["sample --for audit", "--truth"]);
    job.ok("run");
    job.fails(
        2,
        "sample --for training --to a.csv",
        &["no model to teach"],
    );
    job.fails(
        2,
        "sample --for audit --to a.doc",
        &["End its name in .csv"],
    );
    job.fails(2, "sample --for audit --to a.csv --size 0", &["1 or more"]);
    job.fails(
        2,
        "sample --for audit --to a.csv --entity thnig",
        &["`thing`"],
    );
    assert!(!job.path("a.csv").exists());
}

#[test]
fn the_recipe_in_the_manual_leads_from_no_labels_to_an_estimate() {
    let job = Town::new().with_families(150, 0.6).job(BY_MODEL);
    let said = job.follow_recipe(include_str!("../../docs/accuracy.md"));
    says(
        &said,
        &[
            "Wrote pairs.csv: 20 pairs.",
            "200 labelled pairs",
            "match.likely at 0.9",
        ],
    );
    assert!(job.pairs("pairs.csv").is_disjoint(&job.pairs("audit.csv")));
    assert!(job.estimate()["precision_low"].as_f64().unwrap() > 0.9);
    says(
        &job.read("out/report.html"),
        &[
            "Candidate pairs by their score",
            "Match weights of born",
            "95% interval",
        ],
    );
}

#[test]
fn a_child_entity_is_scored_and_audited_inside_its_parents() {
    let job = small_job();
    let child = "[entities.part]\nwithin = 'thing'\nmatch = { by_b = 'same(b)', by_c = 'same(c)' }";
    job.write("rules.toml", format!("{}\n{child}", job.read("rules.toml")));
    job.fails(2, "sample --for audit --to a.csv", &["did not link `part`"]);
    job.write("truth.csv", TRUTH.replace("thing", "part"))
        .ok("run");
    says(
        &job.ok("evaluate --truth truth.csv"),
        &["without match.by_c"],
    );

    job.ok("sample --for audit --to a.csv --entity part");
    assert!(!job.pairs("a.csv").contains("s:5 s:6"));
    job.label("a.csv", 100).ok("decide --from a.csv");
    says(
        &job.ok("evaluate"),
        &["part, in run 2", "the parent's own misses"],
    );
}

#[test]
fn a_registers_own_pairs_are_never_drawn() {
    let register = "sources.r = { path = 'r.csv', id = 'id', reference = true }";
    let job = Job::on_one_source(&format!(
        "{register}\nfields = {{ a = 'code', b = 'code' }}\n\
         entities.thing = {{ match.by_a = 'same(a)', review.by_b = 'same(b)' }}"
    ));
    job.write("r.csv", "id,a,b\n1,x,p\n2,y,p\n")
        .night("id,a,b / 3,x,p / 4,y,");
    job.ok("sample --for audit --to a.csv");
    let expected = ["r:1 s:3", "r:1 s:4", "r:2 s:3", "r:2 s:4", "s:3 s:4"];
    let pairs = job.pairs("a.csv");
    assert!(pairs.contains(expected[0]) && !pairs.contains("r:1 r:2"));
    assert!(pairs.iter().all(|pair| expected.contains(&pair.as_str())));
}
