//! Takes updates from many threads, and lets those that wait together share one commit.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};

use super::writer::Writer;
use super::{Committed, Updates};
use crate::error::Result;
use crate::job::Job;
use crate::threads::with_workers;

/// At most so many callers share a commit.
const MOST_CALLERS: usize = 256;

/// A job that stays ready for updates, with its connection, its models and the hot part of its index.
/// Its clones share all that, and any number of threads may call at once.
///
/// It follows the runs, decisions and updates of other processes, and reads the rule file again when
/// a run has used a newer one.
#[derive(Clone)]
pub struct Updater(Arc<Handle>);

struct Request {
    updates: Updates,
    reply: SyncSender<Result<Committed>>,
}

/// Dropping it ends the thread, which closes the store.
struct Handle {
    requests: Option<Sender<Request>>,
    thread: Option<JoinHandle<()>>,
}

impl Job {
    /// Starts a thread that commits updates. It connects to the store with the first of them.
    pub fn updater(&self) -> Updater {
        let (requests, waiting) = mpsc::channel();
        let job = self.clone();
        let thread = thread::spawn(move || with_workers(move || serve(Writer::new(job), &waiting)));
        Updater(Arc::new(Handle {
            requests: Some(requests),
            thread: Some(thread),
        }))
    }
}

fn serve(mut writer: Writer, waiting: &Receiver<Request>) {
    while let Ok(first) = waiting.recv() {
        let mut requests = vec![first];
        requests.extend(waiting.try_iter().take(MOST_CALLERS - 1));
        let updates = Vec::from_iter(requests.iter().map(|request| &request.updates));
        let results = writer.commit_all(&updates);
        for (request, result) in requests.into_iter().zip(results) {
            // A caller that has gone needs no answer.
            let _ = request.reply.send(result);
        }
    }
}

impl Updater {
    /// Does what [`Job::update`] does. The updates of callers that wait at the same time are one run,
    /// and share its sync. One caller's error never fails another.
    pub fn update(&self, updates: Updates) -> Result<Committed> {
        const LIVES: &str = "the thread lasts as long as its updater";
        let (reply, result) = mpsc::sync_channel(1);
        let requests = self.0.requests.as_ref().expect(LIVES);
        requests.send(Request { updates, reply }).expect(LIVES);
        result.recv().expect(LIVES)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.requests = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
