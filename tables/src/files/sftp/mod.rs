//! Files on SFTP servers. Each call logs in anew, so no connection outlasts it.

mod host_key;
mod login;

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use russh::Disconnect;
use russh::client::Handle;
use russh_sftp::client::error::Error as SftpError;
use russh_sftp::client::{Config, RawSftpSession, SftpSession};
use russh_sftp::protocol::{OpenFlags, Packet, StatusCode};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use self::host_key::KnownHost;
use super::file_server::{Entry, READ_TIMEOUT, ServerUrl, check_size, walk, with_retries};
use crate::error::Cause;
use crate::{Listed, block_on};

/// The extension by which a file can be renamed over another in one step.
const POSIX_RENAME: &str = "posix-rename@openssh.com";

pub(crate) fn get(url: &str) -> Result<Bytes, Cause> {
    in_session(url, |session, path| block_on(session.download(path)))
}

pub(crate) fn modified(url: &str) -> Result<SystemTime, Cause> {
    let file = in_session(url, |session, path| {
        Ok(block_on(session.files.metadata(path))?)
    })?;
    let seconds = file.mtime.ok_or(Cause::NoAge)?;
    Ok(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()))
}

pub(crate) fn list(url: &str, deep: bool) -> Result<Vec<Listed>, Cause> {
    in_session(url, |session, _| {
        walk(url, deep, |folder| {
            block_on(session.entries(&server_path(folder)))
        })
    })
}

/// Uploads a file under a hidden name, and renames it once it is whole.
pub(crate) fn put(url: &str, bytes: &[u8]) -> Result<(), Cause> {
    in_session(url, |session, path| {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let draft = format!("{folder}/.{name}.part");
        block_on(session.upload(&draft, bytes))?;
        block_on(session.replace(&draft, path))
    })
}

/// Logs in, and calls `work` with the URL's path. Both are tried again if the connection is lost.
fn in_session<T>(url: &str, work: impl Fn(&Session, &str) -> Result<T, Cause>) -> Result<T, Cause> {
    let url = ServerUrl::parse(url)?;
    with_retries(|| work(&block_on(Session::open(&url))?, &server_path(url.path)))
}

/// A URL's path starts at the server's root, unless it starts with `~` for the user's home.
fn server_path(url_path: &str) -> String {
    match url_path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
        _ => format!("/{url_path}"),
    }
}

struct Session {
    ssh: Handle<KnownHost>,
    files: SftpSession,
}

impl Session {
    async fn open(url: &ServerUrl<'_>) -> Result<Self, Cause> {
        let ssh = login::connect(url).await?;
        let files = SftpSession::new_with_config(open_channel(&ssh).await?, config()).await?;
        Ok(Self { ssh, files })
    }

    async fn download(&self, path: &str) -> Result<Bytes, Cause> {
        let before = self.files.metadata(path).await?;
        if before.file_type().is_dir() {
            return Err(Cause::Folder);
        }
        let mut file = self.files.open(path).await?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)
            .await
            .map_err(Cause::interrupted)?;
        file.close().await.map_err(Cause::interrupted)?;
        check_size(bytes.len(), before.size)?;
        // Some servers remove a file once it is fetched, so it need not be there any more.
        if let Ok(after) = self.files.metadata(path).await
            && (after.size, after.mtime) != (before.size, before.mtime)
        {
            return Err(Cause::interrupted("the file changed while it was read"));
        }
        Ok(bytes.into())
    }

    async fn entries(&self, folder: &str) -> Result<Vec<(String, Entry)>, Cause> {
        let mut entries = Vec::new();
        for found in self.files.read_dir(folder).await? {
            let name = found.file_name();
            let mut metadata = found.metadata();
            if metadata.file_type().is_symlink() {
                let target = self.files.metadata(format!("{folder}/{name}")).await;
                metadata = match target.map_err(Cause::from) {
                    Err(Cause::Missing) => continue,
                    target => target?,
                };
            }
            if metadata.file_type().is_dir() {
                entries.push((name, Entry::Folder));
            } else {
                let version = format!("{:?} {:?}", metadata.size, metadata.mtime);
                entries.push((name, Entry::File(version)));
            }
        }
        Ok(entries)
    }

    async fn upload(&self, path: &str, bytes: &[u8]) -> Result<(), Cause> {
        // The server may still be writing what a killed try sent, so its file is not used again.
        self.remove_if_there(path).await?;
        let flags = OpenFlags::CREATE | OpenFlags::EXCLUDE | OpenFlags::WRITE;
        let mut file = self.files.open_with_flags(path, flags).await?;
        file.write_all(bytes).await.map_err(Cause::interrupted)?;
        file.flush().await.map_err(Cause::interrupted)?;
        file.close().await.map_err(Cause::interrupted)?;
        check_size(bytes.len(), self.files.metadata(path).await?.size)
    }

    /// Renames a file, in place of any that is there.
    async fn replace(&self, from: &str, to: &str) -> Result<(), Cause> {
        // `SftpSession` cannot send an extension, so this takes a channel of its own.
        if let Ok(channel) = open_channel(&self.ssh).await {
            let raw = RawSftpSession::new_with_config(channel, config());
            if raw.init().await?.extensions.contains_key(POSIX_RENAME) {
                let paths = russh_sftp::ser::to_bytes(&(from, to)).map_err(Cause::interrupted)?;
                return match raw.extended(POSIX_RENAME, paths.to_vec()).await? {
                    Packet::Status(status) if status.status_code == StatusCode::Ok => Ok(()),
                    Packet::Status(status) => Err(SftpError::Status(status).into()),
                    _ => Err(SftpError::UnexpectedPacket.into()),
                };
            }
        }
        // The standard's rename replaces nothing, so for a moment there is no file.
        self.remove_if_there(to).await?;
        Ok(self.files.rename(from, to).await?)
    }

    async fn remove_if_there(&self, path: &str) -> Result<(), Cause> {
        if self.files.try_exists(path).await? {
            self.files.remove_file(path).await?;
        }
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let goodbye = self.ssh.disconnect(Disconnect::ByApplication, "", "");
        let _ = block_on(async { tokio::time::timeout(Duration::from_secs(5), goodbye).await });
    }
}

fn config() -> Config {
    Config {
        request_timeout_secs: READ_TIMEOUT.as_secs(),
        ..Config::default()
    }
}

async fn open_channel(
    ssh: &Handle<KnownHost>,
) -> Result<impl AsyncRead + AsyncWrite + Unpin + Send + use<>, Cause> {
    let channel = ssh.channel_open_session().await?;
    channel.request_subsystem(true, "sftp").await?;
    Ok(channel.into_stream())
}

impl From<SftpError> for Cause {
    fn from(error: SftpError) -> Self {
        match error {
            SftpError::Status(status) if status.status_code == StatusCode::NoSuchFile => {
                Self::Missing
            }
            SftpError::Status(status) => Self::TurnedDown(format!(
                "the server answered {:?}. Check the path, its permissions and the free space",
                status.error_message
            )),
            SftpError::Timeout => Self::interrupted("the server did not answer"),
            _ => Self::interrupted("the connection was lost"),
        }
    }
}

impl From<russh::Error> for Cause {
    fn from(error: russh::Error) -> Self {
        match error {
            russh::Error::NoCommonAlgo { .. } => Self::TurnedDown(format!(
                "the server offers no algorithm that can be used ({error}). Have it updated"
            )),
            _ => Self::interrupted(error),
        }
    }
}
