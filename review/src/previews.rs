//! Sees to the store's index, with which a preview of decisions reads only the records that they concern.

use std::thread;
use std::time::Duration;

use crate::app::JobFiles;

/// Runs keep an index up, so one is missing again only after a first run or an erasure.
const POLL_INTERVAL: Duration = Duration::from_secs(10);

/// Starts a thread that builds the index whenever it is missing, until the process ends.
pub fn keep_quick(files: JobFiles) {
    thread::spawn(move || {
        loop {
            // Without the index a preview is only slower, and the pages tell of any fault themselves.
            let _ = files.open().and_then(|job| job.build_index());
            thread::sleep(POLL_INTERVAL);
        }
    });
}
