use crate::support::Job;

fn run(job: &Job, fixture: &str) {
    let rules = format!("{}/fixtures/{fixture}/rules.toml", env!("CARGO_MANIFEST_DIR"));
    let output = job.command("run --store job.db --out out -r").arg(rules).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn households_over_two_nights() {
    let mut job = Job::new("");
    job.env = vec![("NIGHT", "1".into())];
    run(&job, "households");
    assert_eq!((job.table("household").len(), job.table("child").len()), (11, 12));
    job.env = vec![("NIGHT", "2".into())];
    run(&job, "households");
    let changes = "created H12 / merged H10 H9 / moved H10 H9 clinic 5003 / created C13 / merged C11 C10 / moved C11 C10 clinic 5003";
    assert_eq!(job.changes(), changes);
    assert!(job.columns("household", "household_id,address,zip,children").contains("H0000002,19 SUMAC CT,11420,2"));
    assert!(job.ids("household").contains("H11: clinic:5004 signups:3"));
}

#[test]
fn survey_questions_over_three_years() {
    let job = Job::new("");
    run(&job, "survey");
    let questions = job.columns("question", "year,number,name");
    assert!(questions.contains("2021; 2022; 2023,A.3,Cumulative enrollment"));
    assert!(questions.contains("2021; 2022,B.1,Teaching staff") && questions.contains(" / 2023,B.1,Teaching staff"));
    assert!(job.columns("review", "a,b").contains("questions:2021|C.1,questions:2023|C.4"));
}
