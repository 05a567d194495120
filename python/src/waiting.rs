//! Work without the GIL. If it is long, it is also within reach of Ctrl-C.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use idemlink::Stop;
use idemlink::internal::with_workers;
use pyo3::prelude::*;

use crate::errors::to_python_error;
use crate::per_process::PerProcess;

const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// The worker gets as much stack as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Work that was interrupted and has yet to reach its next stage. It may still hold a store's lock.
static STOPPING: PerProcess<JoinHandle<()>> = PerProcess::new();

/// Does brief work, while other Python threads go on.
pub fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> idemlink::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| with_workers(work)).map_err(to_python_error)
}

/// Does the work on another thread, since only the calling thread can see a signal.
///
/// An interrupt is raised at once, and the work then commits nothing. If it is committing already,
/// it finishes first.
pub fn interruptibly<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Stop) -> idemlink::Result<T> + Send + 'static,
) -> PyResult<T> {
    let stop = Arc::new(Stop::default());
    let worker_stop = Arc::clone(&stop);
    let (sender, mut receiver) = channel();
    let interrupted = STOPPING.take();
    let worker = Builder::new().stack_size(STACK_BYTES).spawn(move || {
        if let Some(earlier) = interrupted {
            drop(earlier.join());
        }
        drop(sender.send(with_workers(|| work(&worker_stop))));
    })?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_CHECK_INTERVAL)) {
            Ok(result) => return result.map_err(to_python_error),
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("it sent nothing"))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(interrupt) = py.check_signals() {
            if stop.request() {
                STOPPING.put(worker);
            } else {
                drop(py.detach(|| worker.join()));
            }
            return Err(interrupt);
        }
    }
}
