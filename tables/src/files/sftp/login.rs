//! Connects to an SSH server and logs in, by a key or a password.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use russh::client::{self, Config, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::{HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey, load_secret_key};
use tokio::time::timeout;

use super::host_key::{KnownHost, user_file};
use crate::error::Cause;
use crate::files::file_server::{CONNECT_TIMEOUT, READ_TIMEOUT, ServerUrl};

/// Names the file of a private key, to use in place of the user's own keys.
const KEY_VARIABLE: &str = "IDEMLINK_SSH_KEY";
const USUAL_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

/// The server's host key is checked before anything of the login is sent.
pub(super) async fn connect(url: &ServerUrl<'_>) -> Result<Handle<KnownHost>, Cause> {
    let port = url.port.unwrap_or(22);
    let known_host = KnownHost::look_up(url.host, port)?;
    let mut config = Config::default();
    config.preferred.key = known_host.algorithms().into();
    config.inactivity_timeout = Some(READ_TIMEOUT);
    config.nodelay = true;
    let user = url.user.clone().or_else(|| whoami::username().ok());
    let user = user.ok_or(Cause::UnusableUrl("it names no user"))?;
    let connecting = client::connect(Arc::new(config), (url.host, port), known_host);
    let connected = timeout(CONNECT_TIMEOUT, connecting).await;
    let ssh = connected.map_err(|_| Cause::interrupted("the server did not answer"))??;

    let mut login = Login { ssh, user };
    if login.by_any_means(url.password.as_deref()).await? {
        return Ok(login.ssh);
    }
    Err(Cause::TurnedDown(format!(
        "the server did not accept the login. Check the user, and the password in the URL or the \
         key in {KEY_VARIABLE} or ~/.ssh"
    )))
}

/// A connection on which the user is not logged in yet. Each way of trying tells if it succeeded.
struct Login {
    ssh: Handle<KnownHost>,
    user: String,
}

impl Login {
    /// A server allows only a few tries, so the user's own keys are tried only if no key or
    /// password is named. Some servers want both of those, and the key first.
    async fn by_any_means(&mut self, password: Option<&str>) -> Result<bool, Cause> {
        let named_key = std::env::var_os(KEY_VARIABLE).map(PathBuf::from);
        if let Some(file) = &named_key
            && self.by_key(read_named_key(file)?).await?
        {
            return Ok(true);
        }
        match password {
            Some(password) => self.by_password(password).await,
            None if named_key.is_some() => Ok(false),
            None => Ok(self.by_agent().await? || self.by_usual_keys().await?),
        }
    }

    async fn by_password(&mut self, password: &str) -> Result<bool, Cause> {
        let answer = self.ssh.authenticate_password(&self.user, password).await?;
        if answer.success() {
            return Ok(true);
        }
        // A server that uses PAM asks for the password in a dialogue, which may end with a round
        // that has no prompt.
        let ssh = &mut self.ssh;
        let mut dialogue = ssh
            .authenticate_keyboard_interactive_start(&self.user, None)
            .await?;
        for _ in 0..3 {
            let Dialogue::InfoRequest { prompts, .. } = &dialogue else {
                break;
            };
            let answers = vec![password.to_owned(); prompts.len()];
            dialogue = ssh
                .authenticate_keyboard_interactive_respond(answers)
                .await?;
        }
        Ok(matches!(dialogue, Dialogue::Success))
    }

    async fn by_key(&mut self, key: PrivateKey) -> Result<bool, Cause> {
        let hash = self.hash_for(key.public_key()).await?;
        let key = PrivateKeyWithHashAlg::new(Arc::new(key), hash);
        Ok(self
            .ssh
            .authenticate_publickey(&self.user, key)
            .await?
            .success())
    }

    async fn by_usual_keys(&mut self) -> Result<bool, Cause> {
        for name in USUAL_KEYS {
            if let Ok(key) = load_secret_key(user_file(name), None)
                && self.by_key(key).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[cfg(unix)]
    async fn by_agent(&mut self) -> Result<bool, Cause> {
        let Ok(mut agent) = russh::keys::agent::client::AgentClient::connect_env().await else {
            return Ok(false);
        };
        for identity in agent.request_identities().await.unwrap_or_default() {
            let key = identity.public_key().into_owned();
            let hash = self.hash_for(&key).await?;
            let trying = self
                .ssh
                .authenticate_publickey_with(&self.user, key, hash, &mut agent);
            if trying.await.map_err(Cause::interrupted)?.success() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[cfg(not(unix))]
    async fn by_agent(&mut self) -> Result<bool, Cause> {
        Ok(false)
    }

    /// The hash that the server wants an RSA key to sign with. Other keys have no choice.
    async fn hash_for(&self, key: &PublicKey) -> Result<Option<HashAlg>, Cause> {
        if !key.algorithm().is_rsa() {
            return Ok(None);
        }
        Ok(self.ssh.best_supported_rsa_hash().await?.flatten())
    }
}

fn read_named_key(file: &Path) -> Result<PrivateKey, Cause> {
    // The variable's value is not quoted, as it may be the key itself by mistake.
    load_secret_key(file, None).map_err(|error| {
        Cause::TurnedDown(format!(
            "the key that {KEY_VARIABLE} names cannot be used ({error}). Give the path of a \
             private key without a passphrase, or unset it and use ssh-agent"
        ))
    })
}
