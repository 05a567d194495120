//! Each update leaves its number in the output folder. A backup may be as new as the folder's tables and
//! still lack later updates, whose IDs must not be given out again.

use std::fs::{self, OpenOptions};
use std::io::Write;

use idemlink_store::{Location, Store};
use serde::{Deserialize, Serialize};

use super::Job;
use super::folder::Folder;
use crate::error::Result;

const FILE: &str = ".last-update";
/// Each mark is padded to so many bytes. It can then overwrite the last, which is far quicker than
/// replacing the file.
const WIDTH: usize = 64;

/// The last update that was committed.
#[derive(Serialize, Deserialize)]
pub(super) struct UpdateMark {
    pub run: u32,
    time: String,
}

impl UpdateMark {
    /// The objection to going on from a store that lacks this update.
    pub fn objection(&self, store: &Location) -> String {
        format!(
            "the store {store} lacks the update of {}, which was run {}, and may lack earlier ones. \
             If it has no newer backup, run the job with the option `force`, so that their IDs are not \
             given again. Then send those updates again.",
            self.time, self.run
        )
    }
}

impl Job {
    /// Notes a committed update in the output folder, if there is one.
    pub(crate) fn mark_update(&self, run: u32, time: String) {
        let Ok(Some(folder)) = self.output() else {
            return;
        };
        let mark = serde_json::json!(UpdateMark { run, time }).to_string();
        let mut options = OpenOptions::new();
        let file = options.write(true).create(true).open(folder.join(FILE));
        // The update is durable, so it stands even if this process may not write to the folder.
        let _ = file.and_then(|mut file| file.write_all(format!("{mark:WIDTH$}").as_bytes()));
    }
}

impl Folder {
    /// The last update that this folder has noted, if the store lacks it.
    pub(super) fn lost_update(&self, store: Option<&mut Store>) -> Result<Option<UpdateMark>> {
        let read = || serde_json::from_slice(&fs::read(self.path.join(FILE)).ok()?).ok();
        let Some(mark): Option<UpdateMark> = read() else {
            return Ok(None);
        };
        let stored_run = match store {
            Some(store) => store.version()?.map_or(0, |version| version.run()),
            None => 0,
        };
        // A folder that was emptied for a fresh start may still have its hidden files.
        Ok((mark.run > stored_run && self.last_run().run > 0).then_some(mark))
    }
}
