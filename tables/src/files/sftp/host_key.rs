//! Checks a server's key against `known_hosts`. Nothing is ever added to that file, as an
//! unattended job has nobody to ask whether a new key is the right one.

use std::path::{Path, PathBuf};

use russh::Preferred;
use russh::keys::known_hosts::known_host_keys_path;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate, parse_public_key_base64};

use crate::error::Cause;

/// Names a file to read in place of the user's and the machine's.
const FILE_VARIABLE: &str = "IDEMLINK_KNOWN_HOSTS";

/// What `known_hosts` says of one server.
pub(super) struct KnownHost {
    keys: Vec<PublicKey>,
    revoked: Vec<PublicKey>,
    /// The file that the user should correct.
    file: PathBuf,
    /// The command that prints the server's lines for that file.
    scan_command: String,
}

impl KnownHost {
    pub fn look_up(host: &str, port: u16) -> Result<Self, Cause> {
        let files = match std::env::var_os(FILE_VARIABLE) {
            Some(file) => vec![PathBuf::from(file)],
            None => vec![user_file("known_hosts"), "/etc/ssh/ssh_known_hosts".into()],
        };
        let mut known = Self {
            keys: Vec::new(),
            revoked: Vec::new(),
            file: files[0].clone(),
            scan_command: format!("ssh-keyscan -p {port} {host}"),
        };
        for file in &files {
            let lines =
                known_host_keys_path(&host.to_lowercase(), port, file).map_err(|error| {
                    let file = file.display();
                    Cause::TurnedDown(format!("{file} cannot be read ({error}). Correct it"))
                })?;
            known.keys.extend(lines.into_iter().map(|(_, key)| key));
            known.revoked.extend(revoked_keys(file));
        }
        Ok(known)
    }

    /// The algorithms to offer, with those of the known keys first. A server has several keys, and
    /// would otherwise show one that is not listed.
    pub fn algorithms(&self) -> Vec<Algorithm> {
        let mut algorithms = Preferred::DEFAULT.key.to_vec();
        algorithms.sort_by_key(|offered| {
            let mut known = self.keys.iter().map(PublicKey::algorithm);
            !known.any(|known| known == *offered || (known.is_rsa() && offered.clone().is_rsa()))
        });
        algorithms
    }

    fn check(&self, key: &PublicKey) -> Result<(), Cause> {
        let is_among = |keys: &[PublicKey]| keys.iter().any(|k| k.key_data() == key.key_data());
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        let file = self.file.display();
        let message = if is_among(&self.revoked) {
            format!("the server's host key {fingerprint} is revoked. Ask its owner for a new one")
        } else if is_among(&self.keys) {
            return Ok(());
        } else if self.keys.is_empty() {
            format!(
                "the server is not in known_hosts. If its owner confirms the host key \
                 {fingerprint}, add the output of `{}` to {file}",
                self.scan_command
            )
        } else {
            format!(
                "the server's host key {fingerprint} is not the one in known_hosts, so this may be \
                 another server. Correct {file} only if its owner confirms that key"
            )
        };
        Err(Cause::TurnedDown(message))
    }
}

impl russh::client::Handler for KnownHost {
    type Error = Cause;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Cause> {
        self.check(&shown.public_key()).map(|()| true)
    }
}

/// The keys on lines such as `@revoked * ssh-ed25519 AAAA…`, which russh passes over.
fn revoked_keys(file: &Path) -> Vec<PublicKey> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    text.lines()
        .filter_map(|line| line.trim_start().strip_prefix("@revoked"))
        .filter_map(|line| parse_public_key_base64(line.split_whitespace().nth(2)?).ok())
        .collect()
}

/// The path of a file in `~/.ssh`.
pub(super) fn user_file(name: &str) -> PathBuf {
    let home = std::env::home_dir().unwrap_or_default();
    home.join(".ssh").join(name)
}
