//! Waits for network work from synchronous code, whether or not the caller is inside an async
//! runtime.

use std::process;
use std::sync::{Mutex, PoisonError};

use tokio::runtime::{Builder, Runtime};

/// The runtime of this process. A forked one starts its own, as it lacks the thread of its parent's.
fn runtime() -> &'static Runtime {
    static STARTED: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    started.take_if(|(owner, _)| *owner != process::id());
    let (_, runtime) = started.get_or_insert_with(|| {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("idemlink-io")
            .enable_all()
            .build()
            .expect("a thread can be started");
        (process::id(), Box::leak(Box::new(runtime)))
    });
    runtime
}

/// Runs a future on this thread, while a shared thread watches its sockets and timers. It must not
/// yield: the caller's runtime would then be the one to wake it, from the thread that is blocked.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let _context = runtime().enter();
    futures_executor::block_on(tokio::task::unconstrained(future))
}
