use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// One source `s`, whose records are one thing if they share `a` or `b`.
pub const TWO_KEYS: &str = r#"
[sources.s]
path = "s.csv"
id = "id"
[fields]
a = "code"
b = "code"
[entities.thing]
match = { by_a = "same(a)", by_b = "same(b)" }
"#;

pub type Row = BTreeMap<String, String>;

pub struct Job {
    folder: TempDir,
    pub env: Vec<(&'static str, String)>,
    on_postgres: bool,
}

impl Job {
    pub fn new(rules: &str) -> Self {
        let job = Self::without_rules();
        job.write("rules.toml", rules);
        job
    }

    /// With `IDEMLINK_TEST_STORE=postgres`, each store that a test names is a schema there, and not
    /// a file.
    pub fn without_rules() -> Self {
        let on_postgres =
            std::env::var("IDEMLINK_TEST_STORE").is_ok_and(|store| store == "postgres");
        Self {
            folder: TempDir::new().unwrap(),
            env: Vec::new(),
            on_postgres,
        }
    }

    pub fn on_sqlite(self) -> Self {
        Self {
            on_postgres: false,
            ..self
        }
    }

    pub fn on_postgres(self) -> Self {
        Self {
            on_postgres: true,
            ..self
        }
    }

    /// The path or URL of the store with this name.
    pub fn store(&self, name: &str) -> String {
        if !self.on_postgres {
            return self.path(name).display().to_string();
        }
        let server = std::env::var("IDEMLINK_TEST_POSTGRES")
            .expect("IDEMLINK_TEST_POSTGRES names a database");
        format!(
            "{server}?schema={}_{name}",
            self.folder.path().file_name().unwrap().display()
        )
    }

    pub fn library(&self) -> idemlink::Job {
        idemlink::Job::open(self.path("rules.toml"))
            .unwrap()
            .with_store(self.store("rules.db"))
            .with_output(self.path("out"))
    }

    /// The rows of a statement on the store, as "a,b / a,b".
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.try_sql(sql).unwrap()
    }

    pub fn try_sql(&self, sql: &str) -> idemlink::Result<String> {
        let grid =
            idemlink::internal::transaction(&self.library(), |database| database.query(sql))?;
        let rows = grid.rows().map(|row| {
            row.cells()
                .collect::<Vec<_>>()
                .join(",")
                .trim_end_matches(',')
                .to_owned()
        });
        Ok(rows.collect::<Vec<_>>().join(" / "))
    }

    pub fn is_on_postgres(&self) -> bool {
        self.on_postgres
    }

    /// With one source `s`, and these fields and entities.
    pub fn on_one_source(rest: &str) -> Self {
        Self::new(&format!(
            "sources.s = {{ path = 's.csv', id = 'id' }}\n{rest}"
        ))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idemlink"));
        let mut words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        match words.iter().position(|word| word == "--store") {
            Some(at) if self.on_postgres && words[at + 1].ends_with(".db") => {
                words[at + 1] = self.store(&words[at + 1])
            }
            None if self.on_postgres => {
                drop(words.splice(0..0, ["--store".into(), self.store("rules.db")]))
            }
            _ => {}
        }
        command
            .args(words)
            .current_dir(self.folder.path())
            .envs(self.env.clone());
        command
    }

    /// Runs a command that must exit with `code`, and returns all that it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "`{line}` said: {said}");
        said
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Runs a command that must fail with `code`, say these things, and leave the outputs alone.
    #[track_caller]
    pub fn fails(&self, code: i32, line: &str, words: &[&str]) {
        let before = self.outputs("out");
        says(&self.exits(code, line), words);
        assert_eq!(self.outputs("out"), before);
    }

    /// Writes `s.csv` from rows with " / " between them, and runs.
    #[track_caller]
    pub fn night(&self, rows: &str) -> &Self {
        self.source(rows).ok("run");
        self
    }

    pub fn source(&self, rows: &str) -> &Self {
        self.write("s.csv", rows.replace(" / ", "\n") + "\n")
    }

    /// The tables of a folder.
    pub fn outputs(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let files = fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .map(Result::unwrap);
        let tables = files.filter(|file| {
            file.path().is_file()
                && !["summary.json", "report.html", ".last-update"]
                    .iter()
                    .any(|name| file.file_name() == *name)
        });
        tables
            .map(|file| {
                (
                    file.file_name().into_string().unwrap(),
                    fs::read(file.path()).unwrap(),
                )
            })
            .collect()
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(&format!("out/{name}.csv")))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// Some columns of a table, as "a,b / a,b".
    pub fn columns(&self, table: &str, names: &str) -> String {
        let row = |row: &Row| {
            names
                .split(',')
                .map(|name| row[name].as_str())
                .collect::<Vec<_>>()
                .join(",")
        };
        self.table(table)
            .iter()
            .map(row)
            .collect::<Vec<_>>()
            .join(" / ")
    }

    /// Each ID with its records, as "T1: 1 2 | T2: 3", without the zeros of the counter.
    pub fn ids(&self, entity: &str) -> String {
        let mut members: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for row in self.table("contributing") {
            let name = if row["source"] == "s" {
                row["record_id"].clone()
            } else {
                format!("{}:{}", row["source"], row["record_id"])
            };
            members
                .entry(row[&format!("{entity}_id")].clone())
                .or_default()
                .push(name);
        }
        members
            .iter()
            .map(|(id, records)| format!("{}: {}", short(id), records.join(" ")))
            .collect::<Vec<_>>()
            .join(" | ")
    }

    /// As "merged T1 T2 / moved T1 T2 s 7".
    pub fn changes(&self) -> String {
        short(&self.columns("changes", "change,id,to_id,source,record_id"))
            .replace(',', " ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn summary(&self) -> serde_json::Value {
        serde_json::from_str(&self.read("out/summary.json")).unwrap()
    }
}

fn short(text: &str) -> String {
    text.replace("000000", "").replace("00000", "")
}

#[track_caller]
pub fn says(said: &str, words: &[&str]) {
    words
        .iter()
        .for_each(|word| assert!(said.contains(word), "{word:?} is not in: {said}"));
}
