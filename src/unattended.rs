//! What a run needs when nobody watches it: a log, retries, and a notice if it fails.

use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use idemlink::{Error, Notice, Result};
use tracing::{Level, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::arguments::LogFormat;

/// Sends the log to standard error. It tells of each stage only as JSON. The events of other
/// libraries may hold record values, and are never shown.
pub fn start_log(format: LogFormat) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false);
    let lines = match format {
        LogFormat::Json => lines
            .json()
            .flatten_event(true)
            .with_filter(command_events(Level::INFO))
            .boxed(),
        LogFormat::Text => lines
            .without_time()
            .with_filter(command_events(Level::WARN))
            .boxed(),
    };
    // A program that calls the command twice has its log from the first time.
    let _ = tracing_subscriber::registry().with(lines).try_init();
}

/// A filter that passes the events of the command and of updates from this level on, and the resolver's warnings.
fn command_events(level: Level) -> Targets {
    Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), level)
        .with_target("idemlink::incremental", level)
        .with_target("idemlink::session", level)
        .with_target("idemlink::lookup", Level::WARN)
}

/// Three more tries, after 1, 2 and 4 seconds.
fn back_off() -> ExponentialBuilder {
    ExponentialBuilder::default()
        .with_min_delay(Duration::from_secs(1))
        .with_max_times(3)
}

/// Tries again after an error that may pass. A run is all or nothing, so that is safe.
pub fn with_retries<T>(work: impl FnMut() -> Result<T>) -> Result<T> {
    work.retry(back_off())
        .when(Error::is_transient)
        .notify(|error, wait| warn!("{error} Trying again in {} s.", wait.as_secs()))
        .call()
}

/// Tells the rule file's `notify` webhook, if it has one, that a run failed.
pub fn notify(rule_file: &Path, error: &Error, had_prior: bool) {
    let Some(notice) = Notice::of_failure(rule_file, error, had_prior) else {
        return;
    };
    if let Err(why) = notice.send() {
        warn!("The `notify` webhook was not told: {why}.");
    }
}
