//! The sessions of those who signed in with a password. They are in memory, so a restart signs
//! everyone out.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use idemlink::{Error, InputKind, Result};
use subtle::ConstantTimeEq;

use super::users::{Users, verify_password};

const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// After this many wrong passwords, a name is locked out.
const MAX_FAILURES: u32 = 5;
/// How long after its last wrong password a name's failures are forgotten.
const LOCKOUT: Duration = Duration::from_secs(60);

/// 256 random bits in hexadecimal, for a token or a cookie.
pub struct Secret(String);

impl Secret {
    /// Draws a secret from the operating system's random source.
    pub fn new() -> Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|why| {
            Error::input(
                InputKind::Unreachable,
                format!("the system gave no random bytes: {why}."),
            )
        })?;
        Ok(Self(hex::encode(bytes)))
    }

    /// Compares in constant time, which does not tell how much of `offered` is right.
    pub fn matches(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

struct Session {
    secret: Secret,
    name: String,
    /// The hash of the password that started it. The session ends once the file of users has
    /// another hash for the name, or none.
    hash: String,
    started: Instant,
}

/// The recent wrong passwords for one name.
struct Failures {
    count: u32,
    latest: Instant,
}

/// The open sessions, and the file of users that they are checked against.
pub struct Sessions {
    users: Users,
    open: Mutex<Vec<Session>>,
    /// The recent wrong passwords for each name.
    failures: Mutex<HashMap<String, Failures>>,
}

/// The result of trying a name and a password.
pub enum SignInOutcome {
    /// A session has started, and this is the value for its cookie.
    Accepted(String),
    /// The name is unknown or the password is wrong.
    Wrong,
    /// The name is locked out, so the password was not checked.
    TooManyTries,
}

impl Sessions {
    /// Fails unless the file can be read and names a user.
    pub fn new(users: Users) -> Result<Self> {
        users.check()?;
        Ok(Self {
            users,
            open: Mutex::default(),
            failures: Mutex::default(),
        })
    }

    /// Starts a session if the password is right and the name is not locked out.
    pub fn sign_in(&self, name: &str, password: &str) -> Result<SignInOutcome> {
        // The lock is held throughout, so that tries are counted and hashed one at a time.
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        failures.retain(|_, failures| failures.latest.elapsed() < LOCKOUT);
        let failed = failures.get(name).map_or(0, |failures| failures.count);
        if failed >= MAX_FAILURES {
            return Ok(SignInOutcome::TooManyTries);
        }
        // The cause would tell a stranger about the file.
        let hashes = self.users.hashes().map_err(|_| {
            Error::input(
                InputKind::Unreachable,
                "the file of users cannot be read. Tell whoever runs the app: a restart shows why.",
            )
        })?;
        // An unknown name is tried against another user's hash, so that it takes as long as a known
        // one.
        let is_verified = hashes
            .get(name)
            .or(hashes.values().next())
            .is_some_and(|hash| verify_password(hash, password));
        let Some(hash) = hashes.get(name).filter(|_| is_verified) else {
            failures.insert(
                name.to_owned(),
                Failures {
                    count: failed + 1,
                    latest: Instant::now(),
                },
            );
            return Ok(SignInOutcome::Wrong);
        };
        failures.remove(name);
        let secret = Secret::new()?;
        let cookie = secret.as_str().to_owned();
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.push(Session {
            secret,
            name: name.to_owned(),
            hash: hash.clone(),
            started: Instant::now(),
        });
        Ok(SignInOutcome::Accepted(cookie))
    }

    /// The name of the user whose session has this secret, if the session is still valid.
    pub fn user(&self, secret: &str) -> Option<String> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|session| session.started.elapsed() < SESSION_LIFETIME);
        let session = open.iter().find(|session| session.secret.matches(secret))?;
        let hashes = self.users.hashes().ok()?;
        let is_password_unchanged = hashes.get(&session.name) == Some(&session.hash);
        is_password_unchanged.then(|| session.name.clone())
    }

    /// Ends the session that has this secret, if there is one.
    pub fn sign_out(&self, secret: &str) {
        self.open
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|session| !session.secret.matches(secret));
    }
}
