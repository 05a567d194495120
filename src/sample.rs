//! The command `sample`.

use idemlink::{Job, Result, Sample, SampleOptions, SamplePurpose};
use serde_json::json;

use crate::arguments::{self, Purpose};
use crate::output::Output;
use crate::progress::spinner;
use crate::text::counted;

const TRAINING_SIZE: usize = 20;
const AUDIT_SIZE: usize = 200;

pub fn execute(job: &Job, arguments: &arguments::Sample) -> Result<Output> {
    let (purpose, default_size) = match arguments.purpose {
        Purpose::Training => (SamplePurpose::Training, TRAINING_SIZE),
        Purpose::Audit => (SamplePurpose::Audit, AUDIT_SIZE),
    };
    let size = arguments.size.unwrap_or(default_size);
    let options = SampleOptions {
        entity: arguments.entity.clone(),
        seed: arguments.seed,
        to: Some(arguments.to.clone()),
    };
    let _spinner = spinner("sample");
    let sample = job.sample(purpose, size, &options)?;
    let json = json!({
        "file": arguments.to.to_string_lossy(),
        "pairs": sample.table().len(),
        "run": sample.run,
        "outdated": sample.is_outdated,
        "replaced_labels": sample.replaced_labels,
    });
    Ok(Output::new(text(arguments, size, &sample), json))
}

fn text(arguments: &arguments::Sample, size: usize, sample: &Sample) -> String {
    let file = arguments.to.display();
    let count = sample.table().len();
    let pairs = counted(count, "pair");
    let of_run = sample
        .run
        .map_or_else(String::new, |run| format!(" of run {run}"));
    let mut lines = vec![format!("Wrote {file}: {pairs}{of_run}.")];
    if count < size {
        lines.push(String::from("No other pair needs a label."));
    }
    if sample.replaced_labels > 0 {
        let labels = counted(sample.replaced_labels, "label");
        lines.push(format!(
            "It replaces a file with {labels}, which the store has."
        ));
    }
    if sample.is_outdated {
        lines.push(String::from(
            "The rules or the model have changed since that run. To measure them as they are now, \
             run the job and sample again before anyone labels.",
        ));
    }
    if count > 0 {
        lines.push(String::from(
            "Write same or apart in the column `decision`, or leave it empty if unsure. Then run:",
        ));
        lines.push(format!("  idemlink decide --from {file}"));
        lines.push(String::from(match arguments.purpose {
            Purpose::Training => "  idemlink train",
            Purpose::Audit => "  idemlink evaluate",
        }));
    }
    lines.join("\n")
}
