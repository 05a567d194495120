//! The threads that do the work.
//!
//! Rayon's global pool does not outlast a `fork`, and cannot be started again. So wherever a thread
//! begins work for a caller, it does so through [`with_workers`].

use std::cell::RefCell;
use std::process;
use std::rc::Rc;
use std::sync::OnceLock;
use std::thread::{LocalKey, ScopedJoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A pool, with the process that has its threads.
type PoolSlot = RefCell<Option<(u32, Rc<ThreadPool>)>>;

/// Does work that may use rayon. In a process that was forked after an earlier call, the work gets
/// a pool of its own.
pub fn with_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
    thread_local!(static POOL: PoolSlot = const { RefCell::new(None) });
    if *FIRST_PROCESS.get_or_init(process::id) == process::id() {
        work()
    } else {
        kept_pool(&POOL, ThreadPoolBuilder::new()).install(work)
    }
}

/// Does work on a few records. The stages would split it among a pool's threads, which costs more
/// than the work.
pub(crate) fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local!(static POOL: PoolSlot = const { RefCell::new(None) });
    kept_pool(&POOL, ThreadPoolBuilder::new().num_threads(1)).install(work)
}

/// The pool in a slot of this thread, which is built if this process has none there.
fn kept_pool(slot: &'static LocalKey<PoolSlot>, builder: ThreadPoolBuilder) -> Rc<ThreadPool> {
    slot.with_borrow_mut(|slot| {
        // Dropping another process's pool would signal threads that are not there.
        std::mem::forget(slot.take_if(|(owner, _)| *owner != process::id()));
        let (_, pool) = slot.get_or_insert_with(|| {
            let pool = builder.build().expect("a thread can be started");
            (process::id(), Rc::new(pool))
        });
        Rc::clone(pool)
    })
}

/// Waits for a thread's result. If the thread panicked, the panic continues in the caller.
pub(crate) fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
