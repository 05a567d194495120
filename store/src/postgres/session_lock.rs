//! The locks that runs and updates hold on a store in PostgreSQL.

use std::time::{Duration, Instant};

use super::Postgres;
use crate::Fault;
use crate::backend::{Access, Backend};
use crate::turns::WaitingLock;

/// How long to wait for the lock. A server needs a moment to see that a killed run's connection has
/// closed.
const GRACE: Duration = Duration::from_millis(500);

/// Advisory locks, on a connection of their own.
pub(super) struct SessionLock(Postgres);

impl SessionLock {
    /// Connects, and takes no lock yet.
    pub fn connect(url: &str) -> Result<Self, Fault> {
        let mut session = Postgres::connect(url, Access::Write)?;
        // A run would otherwise learn of this only when it commits.
        session.check_temp_privilege()?;
        Ok(Self(session))
    }

    /// Takes the lock that keeps other runs out, and then waits for its turn.
    pub fn of_run(url: &str) -> Result<Self, Fault> {
        let mut lock = Self::connect(url)?;
        let start = Instant::now();
        while !lock.try_lock("run")? {
            if start.elapsed() > GRACE {
                return Err(Fault::Busy);
            }
            std::thread::sleep(GRACE / 20);
        }
        lock.take()?;
        Ok(lock)
    }

    fn try_lock(&mut self, purpose: &str) -> Result<bool, Fault> {
        let attempt = format!(
            "SELECT pg_try_advisory_lock({})::text",
            self.0.lock_key(purpose)
        );
        Ok(self.0.first_cell(&attempt)?.as_deref() == Some("true"))
    }
}

impl WaitingLock for SessionLock {
    fn take(&mut self) -> Result<(), Fault> {
        // A dead writer's commit may still be on its way, so this waits for its write lock too.
        let [turn, write] = ["turn", "write"].map(|purpose| self.0.lock_key(purpose));
        let sql = format!("SELECT pg_advisory_lock({turn}); SELECT pg_advisory_xact_lock({write})");
        self.0.connection.wait_for(&sql)
    }

    fn try_take(&mut self) -> Result<bool, Fault> {
        if !self.try_lock("turn")? {
            return Ok(false);
        }
        let write = self.0.lock_key("write");
        self.0
            .connection
            .wait_for(&format!("SELECT pg_advisory_xact_lock({write})"))?;
        Ok(true)
    }

    fn release(&mut self) {
        let turn = self.0.lock_key("turn");
        // If the connection is lost, the server has released the lock.
        let _ = self.0.script(&format!("SELECT pg_advisory_unlock({turn})"));
    }
}

impl Drop for SessionLock {
    /// Releases the lock now, since the server would see the closed connection only a moment later.
    fn drop(&mut self) {
        self.0.shorten_timeout();
        let _ = self.0.script("SELECT pg_advisory_unlock_all()");
    }
}
