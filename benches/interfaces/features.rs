//! Times each feature through the Rust library, and prints the seconds as JSON. `timing/features.py`
//! runs it.
//!
//! `features RULES STORE OUTPUT NEW_ROWS.jsonl QUERIES.jsonl`

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Instant;

use idemlink::{Job, Proposal, Query, RunOptions, Updates, Verdict};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Feature<'a> = &'a dyn Fn() -> idemlink::Result<()>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [rules, store, output, new_rows, queries] = arguments.as_slice() else {
        return Err(
            "give the rules, the store, the output folder, the new rows and the queries".into(),
        );
    };
    let job = Job::open(rules)?.with_store(store).with_output(output);
    let mut many = Vec::new();
    for line in std::fs::read_to_string(queries)?.lines() {
        many.push(Query::from_json(line)?.or_source("list"));
    }
    let [a, b] = ["register:r00001", "register:r00002"];
    let same = [Proposal {
        verdict: Verdict::Same,
        entity: "person".into(),
        records: [a.into(), b.into()],
        note: None,
        place: None,
    }];

    let run = || job.run(RunOptions::default()).map(drop);
    let features: [(&str, Feature); 9] = [
        ("first run", &run),
        ("next run", &run),
        ("upsert", &|| {
            job.update(Updates::default().upsert_file("list", new_rows))
                .map(drop)
        }),
        ("lookup", &|| job.resolver()?.lookup(&many[0]).map(drop)),
        ("lookups", &|| job.resolver()?.lookup_many(&many).map(drop)),
        ("show", &|| {
            job.inspect(|store| store.show("P0000007")).map(drop)
        }),
        ("explain", &|| {
            job.inspect(|store| store.explain(a, b, None)).map(drop)
        }),
        ("decide", &|| {
            job.decide(&same, "benchmark")?;
            job.update(&Updates::default()).map(drop)
        }),
        ("forget", &|| {
            job.forget(&["register:r00003".into()], RunOptions::default())
                .map(drop)
        }),
    ];
    let mut seconds = BTreeMap::new();
    for (name, feature) in features {
        let start = Instant::now();
        feature()?;
        seconds.insert(name, start.elapsed().as_secs_f64());
    }
    println!("{}", serde_json::to_string(&seconds)?);
    Ok(())
}
