//! One open connection, used from blocking code, with a limit on the time of each statement.

use std::time::Duration;

use idemlink_tables::block_on;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::Fault;

const TIMEOUT_TO_CLOSE: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Connection {
    /// This is `None` once a statement has timed out.
    client: Option<Client>,
    /// The task that owns the socket.
    driver: JoinHandle<Result<(), tokio_postgres::Error>>,
    statement_timeout: Duration,
}

impl Connection {
    pub async fn open(
        config: &Config,
        tls: MakeRustlsConnect,
        statement_timeout: Duration,
    ) -> Result<Self, tokio_postgres::Error> {
        let (client, socket) = config.connect(tls).await?;
        Ok(Self {
            client: Some(client),
            driver: tokio::spawn(socket),
            statement_timeout,
        })
    }

    /// Waits for `work`. If it takes too long, the connection is closed, so that the server frees
    /// its locks.
    pub fn run_with_timeout<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let limit = self.statement_timeout;
        if let Some(client) = &self.client
            && let Ok(done) = block_on(async { timeout(limit, work(client)).await })
        {
            return done;
        }
        self.driver.abort();
        self.client = None;
        Err(Fault::Unreachable(format!(
            "a statement took over the `timeout` of {} s",
            limit.as_secs()
        )))
    }

    /// Runs a script that waits for a lock. That takes as long as the holder's work, so the limit on
    /// statements does not apply.
    pub fn wait_for(&mut self, sql: &str) -> Result<(), Fault> {
        let limit = std::mem::replace(&mut self.statement_timeout, LONGEST_WAIT);
        let result = self.run_with_timeout(async |client| Ok(client.batch_execute(sql).await?));
        self.statement_timeout = limit;
        result
    }

    /// Shortens the limit on each statement, for a connection that is about to close.
    pub fn shorten_timeout(&mut self) {
        self.statement_timeout = self.statement_timeout.min(TIMEOUT_TO_CLOSE);
    }
}

impl Drop for Connection {
    /// Without its client, the driver says goodbye to the server, which would otherwise log a lost
    /// connection.
    fn drop(&mut self) {
        self.client = None;
        let _ = block_on(async { timeout(TIMEOUT_TO_CLOSE, &mut self.driver).await });
        self.driver.abort();
    }
}
