//! `deliver`, and the lines that tell what was delivered.

use idemlink::{Delivery, Job, Result};
use serde_json::json;

use crate::output::Output;
use crate::progress::spinner;
use crate::text::counted;

pub fn execute(job: &Job, production: bool) -> Result<Output> {
    let _spinner = spinner("deliver");
    let deliveries = job.deliver(production)?;
    let text = match deliveries[..] {
        [] => String::from("Nothing is left to deliver."),
        _ => lines(&deliveries).collect::<Vec<_>>().join("\n"),
    };
    Ok(Output::new(text, json!({ "deliveries": deliveries })))
}

pub fn lines(deliveries: &[Delivery]) -> impl Iterator<Item = String> {
    deliveries.iter().map(|delivery| {
        let rows = counted(delivery.rows, "row");
        format!(
            "Delivered `{}`, {rows}, to {}.",
            delivery.export, delivery.target
        )
    })
}
