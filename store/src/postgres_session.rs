//! A session on PostgreSQL: its URL, its settings, and the lock that it may hold.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::Fault;
use crate::backend::{Access, Backend};
use crate::postgres::Postgres;

/// A server needs a moment to see that a killed run's connection has closed.
const GRACE: Duration = Duration::from_millis(500);

/// A server must drop the locks of a machine that has lost power within a minute, and not after two hours. It must
/// not end a session that waits while a run works, nor report a commit that a crash could take back.
pub(crate) const SETTINGS: &str = "
    SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
        ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3'),
        ('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('synchronous_commit', 'on')
    ) AS own (name, value) USING (name)
    WHERE name <> 'synchronous_commit' OR setting = 'off'";

/// An advisory lock, on a connection of its own.
pub(crate) struct Lock(Postgres);

impl Lock {
    pub fn take(url: &str) -> Result<Self, Fault> {
        let (mut session, start) = (Postgres::connect(url, Access::Write)?, Instant::now());
        let attempt = format!("SELECT pg_try_advisory_lock({})::text", session.lock_key("run"));
        while session.ask(&attempt)?.as_deref() != Some("true") {
            if start.elapsed() > GRACE {
                return Err(Fault::Busy);
            }
            std::thread::sleep(GRACE / 20);
        }
        // A dead run's commit may still be on its way.
        session.script(&format!("SELECT pg_advisory_xact_lock({})", session.lock_key("write")))?;
        Ok(Self(session))
    }
}

impl Drop for Lock {
    /// The server sees a closed connection only a moment later.
    fn drop(&mut self) {
        self.0.hurry();
        let _ = self.0.script("SELECT pg_advisory_unlock_all()");
    }
}

pub(crate) struct Address {
    pub options: PgConnectOptions,
    pub schema: Option<String>,
    pub connect_timeout: Duration,
    /// For one statement. sqlx has no keepalive, and would wait for ever on a server that has vanished.
    pub timeout: Duration,
}

const OWN_OPTIONS: [&str; 3] = ["schema", "timeout", "connect_timeout"];
/// Those that sqlx reads. It would pass over any other in silence, such as a misspelt `sslmode`.
const OPTIONS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

/// No error repeats any of the URL.
pub(crate) fn parse(url: &str) -> Result<Address, Fault> {
    let mut url = Url::parse(url).map_err(|error| Fault::BadUrl(error.to_string()))?;
    if !matches!(url.scheme(), "postgres" | "postgresql") {
        return Err(Fault::BadUrl(format!("`{}` is not supported", url.scheme())));
    }
    // An unescaped `/` or `#` in a password makes the rest of it the database's name, which a server would echo.
    if url.path().contains('@') || url.fragment().is_some() {
        return Err(Fault::BadUrl(String::from("it has a stray `@` or `#`")));
    }
    let (own, others): (BTreeMap<_, _>, BTreeMap<_, _>) =
        url.query_pairs().into_owned().partition(|(key, _)| OWN_OPTIONS.contains(&key.as_str()));
    if others.keys().any(|key| !OPTIONS.contains(&key.as_str())) {
        let known = [&OWN_OPTIONS[..], &OPTIONS].concat().join(", ");
        return Err(Fault::BadUrl(format!("it has an option other than {known}")));
    }
    let invalid = || Fault::BadUrl(String::from("an option is not valid"));
    let seconds = |key: &str, default: u32| match own.get(key).map_or(Ok(default), |text| text.parse()) {
        Ok(0) => Ok(Duration::from_secs(u32::MAX.into())),
        seconds => seconds.map(|seconds| Duration::from_secs(seconds.into())).map_err(|_| invalid()),
    };
    url.query_pairs_mut().clear().extend_pairs(&others);
    let mut options = PgConnectOptions::from_url(&url).map_err(|_| invalid())?.disable_statement_logging();
    // As libpq does. sqlx would not look at the certificate.
    if others.contains_key("sslrootcert") && matches!(options.get_ssl_mode(), PgSslMode::Require) {
        options = options.ssl_mode(PgSslMode::VerifyCa);
    }
    if options.get_application_name().is_none() {
        options = options.application_name("idemlink");
    }
    Ok(Address {
        options,
        schema: own.get("schema").cloned(),
        connect_timeout: seconds("connect_timeout", 30)?,
        timeout: seconds("timeout", 3600)?,
    })
}
