//! The command line. The doc comments of these types are the text of `--help`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use idemlink::Job;

/// Finds the records that describe one thing, gives each group an ID that lasts, and writes its
/// golden record.
#[derive(Parser)]
#[command(
    name = "idemlink",
    version,
    after_help = "Exit codes: 0 done; 2 bad arguments, rules or input; 3 refused, or the store \
                  is in use; 1 anything else."
)]
pub struct Arguments {
    /// The rule file
    #[arg(
        short,
        long,
        global = true,
        value_name = "FILE",
        default_value = "rules.toml"
    )]
    pub rules: PathBuf,
    /// Use this store, and not the rule file's
    #[arg(long, global = true, value_name = "URL")]
    pub store: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// How to write errors, warnings and, as JSON, each stage to standard error
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log: LogFormat,
    #[command(subcommand)]
    pub command: Command,
}

impl Arguments {
    /// Opens the job of the rule file, with the store that `--store` names, if any.
    pub fn job(&self) -> idemlink::Result<Job> {
        let job = Job::open(&self.rules)?;
        Ok(match &self.store {
            Some(store) => job.with_store(store),
            None => job,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a first rule file for some tables
    Init(Init),
    /// Show what each column of a table holds
    Profile(Profile),
    /// Link the sources, keep the IDs, and write the output folder
    Run(Run),
    /// Finish the deliveries of the last run
    Deliver(Deliver),
    /// Check the rules and their examples, and show how each rule finds its pairs
    Check,
    /// Print the JSON Schema of a rule file, for an editor to complete and check it
    Schema,
    /// Fit the model behind `probability` again, and store it for later runs
    Train(Train),
    /// Write pairs to label, to teach the model or to measure the last run
    Sample(Sample),
    /// Estimate precision and recall from a labelled audit, or score a run against known answers
    Evaluate {
        /// A table with the columns source, record_id and a label for each entity, named after it
        #[arg(long, value_name = "FILE")]
        truth: Option<PathBuf>,
    },
    /// Say why two records are in one cluster, or why not
    Explain {
        /// A record, as source:record_id
        a: String,
        /// The other record
        b: String,
        /// Only this entity
        #[arg(long, value_name = "NAME")]
        entity: Option<String>,
    },
    /// Show a cluster: its members, its golden values with their origin, and its history
    Show {
        /// An ID, old or current, or a record as source:record_id
        #[arg(value_name = "ID|RECORD")]
        what: String,
        /// Show its members as they were after this run
        #[arg(long, value_name = "N")]
        run: Option<u32>,
    },
    /// For each JSON record on standard input, print the clusters that it would join
    Lookup {
        /// The source of the records that name none
        #[arg(long, value_name = "NAME")]
        source: Option<String>,
    },
    /// Add or replace records of an upsert source now, and print their IDs
    Upsert(Upsert),
    /// Remove records of an upsert source now
    Delete(Delete),
    /// Apply the pending decisions now, without reading any source
    Apply {
        /// Go ahead, whatever the guards say
        #[arg(long)]
        force: bool,
    },
    /// Erase records' values from the store, its history and the outputs, and skip them from now on
    Forget {
        /// Each as source:record_id
        #[arg(required = true, value_name = "RECORD")]
        records: Vec<String>,
        /// The output folder, if it is not the rule file's
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Go ahead, whatever the guards say
        #[arg(long)]
        force: bool,
    },
    /// Say that two records or clusters are the same or apart, or take a record out, for every later run
    Decide(Decide),
    /// Set a value of a golden record, for every later run
    Override(Override),
    /// Copy a SQLite store, as it is at one moment
    Backup {
        /// The copy. It may replace an earlier one
        file: PathBuf,
    },
    /// Start the review app, to search clusters and correct links in a browser. With
    /// IDEMLINK_API_TOKEN set, also serve the JSON API under /api
    Serve(Serve),
    /// Turn a wide table into a long one: a row per kept key, column name and value
    Reshape(Reshape),
    /// Load Head Start's Program Information Reports, and link their questions across years
    #[command(subcommand)]
    Pir(Pir),
}

#[derive(Args)]
pub struct Profile {
    /// A table in any format that a source may have
    pub file: PathBuf,
    /// The sheet, in a workbook with several
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Also write a data dictionary to fill in: a new .csv, .xlsx, .parquet or .jsonl file
    #[arg(long, value_name = "FILE")]
    pub to: Option<PathBuf>,
}

#[derive(Args)]
pub struct Init {
    /// Tables in any format that a source may have, the most trusted first
    #[arg(required_unless_present = "reference", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A register to match the files to: a table that lists each thing once. It may be repeated
    #[arg(long, value_name = "REGISTER")]
    pub reference: Vec<PathBuf>,
    /// The column that identifies a row. Repeat it where the files differ [default: a plain row
    /// key, if any]
    #[arg(long, value_name = "COLUMN")]
    pub id: Vec<String>,
    /// What a cluster of records is, such as person or household
    #[arg(long, value_name = "NAME", default_value = "entity")]
    pub entity: String,
    /// The sheet, in workbooks with several
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

#[derive(Args)]
pub struct Serve {
    /// An address with its port, or a port alone. Any address but loopback needs --users or
    /// --user-header
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8484", value_parser = address)]
    pub listen: SocketAddr,
    /// Where browsers reach the app, if that is a host name or a proxy: https://review.example.org
    #[arg(long, value_name = "URL")]
    pub url: Option<String>,
    /// Who decides, where nobody signs in [default: your user name]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["users", "user_header"])]
    pub author: Option<String>,
    /// Let the users in this file sign in with their passwords
    #[arg(long, value_name = "FILE", conflicts_with = "user_header")]
    pub users: Option<PathBuf>,
    /// Add this user to the --users file, or change their password, and stop
    #[arg(long, value_name = "NAME", requires = "users")]
    pub add_user: Option<String>,
    /// Take the user's name from this header, which a proxy sets after its own sign-in
    #[arg(long, value_name = "HEADER", requires = "trusted_proxy")]
    pub user_header: Option<String>,
    /// The proxy's addresses or networks, with commas between. Requests from elsewhere are refused
    #[arg(
        long,
        value_name = "ADDRESSES",
        value_delimiter = ',',
        requires = "user_header"
    )]
    pub trusted_proxy: Vec<String>,
}

/// The author of a decision: the one that `--author` names, or else the user.
pub fn author_or_user(author: Option<&str>) -> String {
    match author {
        Some(author) => author.to_owned(),
        None => whoami::username().unwrap_or_else(|_| String::from("unknown")),
    }
}

/// Parses an address with its port, or a port alone, which is then on loopback.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text
        .parse::<u16>()
        .ok()
        .map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback
        .or_else(|| text.to_socket_addrs().ok()?.next())
        .ok_or("write it as 127.0.0.1:8484, or as a port alone")
}

/// What to reshape, and where the long table goes.
#[derive(Args)]
pub struct Reshape {
    /// A table in any format that a source may have
    pub file: PathBuf,
    /// The columns that every row repeats, with commas between
    #[arg(long, required = true, value_name = "COLUMNS", value_delimiter = ',')]
    pub keep: Vec<String>,
    /// The long table: .csv, .parquet, .xlsx or .jsonl, or a postgres:// URL with --table
    #[arg(long, value_name = "FILE|URL")]
    pub to: PathBuf,
    /// The database's table, whose rows are replaced. It is made if it is not there
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    /// Give no row for an empty cell
    #[arg(long)]
    pub drop_empty: bool,
    /// What to call the column of names
    #[arg(long, value_name = "NAME", default_value = "column")]
    pub name_column: String,
    /// What to call the column of values
    #[arg(long, value_name = "NAME", default_value = "value")]
    pub value_column: String,
    /// The sheet, in a workbook with several that fit
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The encoding, where it cannot be worked out
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
}

#[derive(Subcommand)]
pub enum Pir {
    /// Load each workbook in FOLDER/input, and move it to FOLDER/processed
    Ingest {
        /// A folder, or an s3:// prefix
        folder: PathBuf,
        /// Keep running, and load workbooks as they arrive
        #[arg(long)]
        watch: bool,
    },
    /// Give each question its uqid
    Link {
        /// Accept this one run, whatever the guards say
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Run {
    /// Show what would merge, split and move, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Adopt the IDs of this contributing table
    #[arg(long, value_name = "FILE")]
    pub prior: Option<PathBuf>,
    /// Take the IDs as they were after this run, to undo the runs since
    #[arg(long, value_name = "N")]
    pub prior_run: Option<u32>,
    /// Write to this folder, and not the rule file's
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Accept this one run, whatever the guards say
    #[arg(long)]
    pub force: bool,
    /// Deliver each export to its `to`, and not to its `test_to`
    #[arg(long)]
    pub production: bool,
    /// Tell the `notify` webhook nothing, if this run fails
    #[arg(long)]
    pub mute: bool,
}

#[derive(Args)]
pub struct Deliver {
    /// The run was for production, so deliver each export to its `to`
    #[arg(long)]
    pub production: bool,
    /// The run's output folder, if it is not the rule file's
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Tell the `notify` webhook nothing, if this fails
    #[arg(long)]
    pub mute: bool,
}

#[derive(Args)]
pub struct Upsert {
    /// A source with mode = "upsert"
    pub source: String,
    /// A table with that source's columns, or - for JSON Lines on standard input
    pub file: PathBuf,
    /// Go ahead, whatever the guards say
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Delete {
    /// A source with mode = "upsert"
    pub source: String,
    /// The ids of the records in that source
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    /// Go ahead, whatever the guards say
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Sample {
    /// What the labels are for
    #[arg(long = "for", value_name = "PURPOSE", ignore_case = true)]
    pub purpose: Purpose,
    /// How many pairs [default: 20 for training, 200 for an audit]
    #[arg(long, value_name = "N")]
    pub size: Option<usize>,
    /// The file to label: .csv, .xlsx, .parquet or .jsonl. `decide --from` takes it back
    #[arg(long, value_name = "FILE")]
    pub to: PathBuf,
    /// Only this entity [default: all share the pairs evenly]
    #[arg(long, value_name = "NAME")]
    pub entity: Option<String>,
    /// The seed of an audit's draw [default: one that extends the run's last audit]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Purpose {
    /// The pairs that would teach the model most
    Training,
    /// A stratified random sample of the last run, from which `evaluate` estimates its accuracy
    Audit,
}

#[derive(Args)]
pub struct Train {
    /// Also learn from known answers, without making them decisions. The table is as for `evaluate`
    #[arg(long, value_name = "FILE")]
    pub truth: Option<PathBuf>,
    /// Drop what an earlier --truth taught, which a new model otherwise keeps
    #[arg(long, conflicts_with = "truth")]
    pub no_truth: bool,
    /// Show the model and what it would change, and store nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Decide {
    #[arg(required_unless_present = "from", requires = "a", ignore_case = true)]
    pub verdict: Option<Verdict>,
    /// The entity, as the rule file names it
    pub entity: Option<String>,
    /// A record, as source:record_id, or the ID of a cluster
    pub a: Option<String>,
    /// The other record or cluster
    #[arg(required_if_eq_any = [("verdict", "same"), ("verdict", "apart"), ("verdict", "undo")])]
    pub b: Option<String>,
    /// Take many decisions from a table with the columns decision, entity, a, b and perhaps note
    #[arg(long, value_name = "FILE", conflicts_with = "verdict")]
    pub from: Option<PathBuf>,
    /// Why, for whoever reads the log
    #[arg(long)]
    pub note: Option<String>,
    /// Who decides [default: your user name]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Verdict {
    /// They are one thing, whatever the rules say
    Same,
    /// They never share a cluster
    Apart,
    /// Take back the decision on this pair
    Undo,
    /// Take the record A out of its cluster, which keeps the ID
    Out,
}

#[derive(Args)]
pub struct Override {
    /// The ID of a cluster
    pub id: String,
    /// The field, as the rule file names it
    pub field: String,
    /// The value. An empty one leaves the field empty
    #[arg(required_unless_present = "clear", allow_negative_numbers = true)]
    pub value: Option<String>,
    /// End the override, so that the records give the value again
    #[arg(long, conflicts_with = "value")]
    pub clear: bool,
    /// The entity, if several have this ID
    #[arg(long)]
    pub entity: Option<String>,
    /// Why, for whoever reads the log
    #[arg(long)]
    pub note: Option<String>,
    /// Who sets it [default: your user name]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}
