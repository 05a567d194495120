//! The file of users: a line of `name:hash` for each, with Argon2id hashes. A line that starts with
//! `#` is a comment.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, path};

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use idemlink::{Error, InputKind, Result};
use tempfile::NamedTempFile;

const MIN_PASSWORD_LENGTH: usize = 10;

/// A file of users. It is read anew for each request, so a change needs no restart.
pub struct Users {
    path: PathBuf,
}

/// Whether `hash` was made from this password.
pub(super) fn verify_password(hash: &str, password: &str) -> bool {
    PasswordHash::new(hash).is_ok_and(|hash| {
        Argon2::default()
            .verify_password(password.as_bytes(), &hash)
            .is_ok()
    })
}

fn is_argon2(hash: &str) -> bool {
    hash.starts_with("$argon2") && PasswordHash::new(hash).is_ok()
}

/// A line without its outer spaces, unless it is empty or a comment.
fn entry(line: &str) -> Option<&str> {
    // An editor may have put a byte order mark before the first line.
    let line = line.trim_start_matches('\u{feff}').trim();
    (!line.is_empty() && !line.starts_with('#')).then_some(line)
}

/// The file's text with a new hash for one name. All other lines stay as they are.
fn with_hash(text: &str, name: &str, hash: &str) -> String {
    let prefix = format!("{name}:");
    let new_line = format!("{name}:{hash}");
    let mut lines: Vec<&str> = text.lines().collect();
    let mut is_new = true;
    for line in &mut lines {
        if entry(line).is_some_and(|entry| entry.starts_with(&prefix)) {
            *line = &new_line;
            is_new = false;
        }
    }
    if is_new {
        lines.push(&new_line);
    }
    lines.join("\n") + "\n"
}

impl Users {
    /// Names the file, which is not read yet and need not exist.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    fn no_users_error(&self, cause: impl std::fmt::Display) -> Error {
        let path = self.path.display();
        Error::input(
            InputKind::Unreachable,
            format!(
                "{path}: {cause}. Add a user with: idemlink serve --users {path} --add-user NAME"
            ),
        )
    }

    /// Fails unless the file can be read and names a user.
    pub(super) fn check(&self) -> Result<()> {
        if self.hashes()?.is_empty() {
            Err(self.no_users_error("it names no user"))
        } else {
            Ok(())
        }
    }

    /// Reads the password hash of each name.
    pub(super) fn hashes(&self) -> Result<BTreeMap<String, String>> {
        self.parse(&self.read()?)
    }

    fn read(&self) -> Result<String> {
        fs::read_to_string(&self.path).map_err(|error| self.no_users_error(error))
    }

    fn parse(&self, text: &str) -> Result<BTreeMap<String, String>> {
        let mut hashes = BTreeMap::new();
        for (line, number) in text.lines().zip(1..) {
            let Some(line) = entry(line) else {
                continue;
            };
            let Some((name, hash)) = line.split_once(':').filter(|(_, hash)| is_argon2(hash))
            else {
                return Err(Error::input(
                    InputKind::Malformed,
                    format!(
                        "{}:{number}: this is not a name, a colon and an Argon2 hash. Remove the line, \
                         or start it with #.",
                        self.path.display()
                    ),
                ));
            };
            hashes.insert(name.to_owned(), hash.to_owned());
        }
        Ok(hashes)
    }

    /// Sets a user's password. It adds the user and creates the file if need be, and only the
    /// file's owner can read it.
    pub fn set_password(&self, name: &str, password: &str) -> Result<()> {
        if entry(name) != Some(name) || name.contains(|c: char| c == ':' || c.is_control()) {
            return Err(Error::input(
                InputKind::Usage,
                format!(
                    "{name:?} will not do as a name. Leave out colons, outer spaces and a leading #."
                ),
            ));
        }
        if password.chars().count() < MIN_PASSWORD_LENGTH {
            return Err(Error::input(
                InputKind::Usage,
                format!("a password needs {MIN_PASSWORD_LENGTH} characters or more."),
            ));
        }
        let text = if self.path.exists() {
            self.read()?
        } else {
            String::new()
        };
        // What is no file of users must not be written to.
        self.parse(&text)?;
        let hash = Argon2::default()
            .hash_password(password.as_bytes())
            .map_err(|why| {
                Error::input(
                    InputKind::Unreachable,
                    format!("the password cannot be hashed: {why}."),
                )
            })?;
        let text = with_hash(&text, name, &hash.to_string());
        write_atomically(&self.path, &text).map_err(|source| Error::Output {
            path: self.path.clone(),
            source,
        })
    }
}

/// Replaces the file in one step, since a running app may read it at any moment.
fn write_atomically(path: &Path, text: &str) -> io::Result<()> {
    let path = path::absolute(path)?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
