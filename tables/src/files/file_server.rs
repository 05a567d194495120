//! What SFTP and FTP share: the parts of a URL, retries, and the walk through folders.

use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use percent_encoding::percent_decode_str;

use crate::error::Cause;
use crate::{Listed, Place};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a server may be silent.
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(120);
/// A walk that goes deeper is taken to follow links in a circle.
const DEEPEST_FOLDER: usize = 32;

/// The parts of `scheme://user:password@host:port/path`.
pub(super) struct ServerUrl<'a> {
    pub scheme: &'a str,
    pub user: Option<String>,
    pub password: Option<String>,
    pub host: &'a str,
    pub port: Option<u16>,
    /// What follows the first slash after the host. Like a bucket's key it is not percent-encoded,
    /// so that a pattern can be matched against it.
    pub path: &'a str,
}

impl<'a> ServerUrl<'a> {
    pub fn parse(url: &'a str) -> Result<Self, Cause> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (host, port) = split_address(address).ok_or(Cause::UnusableUrl(
            "its host or port is not valid. A `/` in a password is written as %2F",
        ))?;
        let parts = Self {
            scheme,
            user: decoded(user),
            password: decoded(password),
            host,
            port,
            path,
        };
        // In FTP, a line end would start another command.
        let login = parts.user.iter().chain(&parts.password);
        let has_control = |text: &str| text.contains(char::is_control);
        if has_control(url) || login.map(String::as_str).any(has_control) {
            return Err(Cause::UnusableUrl("it holds a control character"));
        }
        Ok(parts)
    }
}

/// Splits `host`, `host:port` or `[IPv6]:port`.
fn split_address(address: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, Some(port.parse().ok()?)),
        _ => (address, None),
    };
    let host = host.trim_matches(['[', ']']);
    (!host.is_empty()).then_some((host, port))
}

fn decoded(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

/// Makes an attempt and, while it is interrupted, up to three more after 1, 2 and 4 seconds.
pub(super) fn with_retries<T>(attempt: impl FnMut() -> Result<T, Cause>) -> Result<T, Cause> {
    attempt
        .retry(ExponentialBuilder::default())
        .when(|cause| matches!(cause, Cause::Interrupted(_)))
        .call()
}

/// Fails unless as many bytes arrived as the server says that the file has.
pub(super) fn check_size(received: usize, size: Option<u64>) -> Result<(), Cause> {
    match size {
        Some(size) if size != received as u64 => Err(Cause::Interrupted(format!(
            "{received} bytes arrived, and the file has {size}"
        ))),
        _ => Ok(()),
    }
}

/// What a name in a folder stands for, once links are followed.
pub(super) enum Entry {
    /// Holds a text that changes when the file does.
    File(String),
    Folder,
}

/// Lists the files in the folder at `url` and, with `deep`, in the folders below it that are not
/// hidden. `entries` lists one folder, given its [path](ServerUrl::path).
pub(super) fn walk(
    url: &str,
    deep: bool,
    mut entries: impl FnMut(&str) -> Result<Vec<(String, Entry)>, Cause>,
) -> Result<Vec<Listed>, Cause> {
    let mut listed = Vec::new();
    let mut folders = vec![(Place::Url(url.to_owned()), 0)];
    while let Some((folder, depth)) = folders.pop() {
        if depth > DEEPEST_FOLDER {
            return Err(Cause::UnusableUrl(
                "its folders link to each other in a circle",
            ));
        }
        for (name, entry) in entries(ServerUrl::parse(&folder.unmasked())?.path)? {
            let place = folder.join(&name);
            match entry {
                Entry::File(version) => listed.push(Listed { place, version }),
                Entry::Folder if deep && !name.starts_with('.') => folders.push((place, depth + 1)),
                Entry::Folder => {}
            }
        }
    }
    Ok(listed)
}

#[cfg(test)]
mod tests {
    use super::ServerUrl;

    #[test]
    fn a_url_is_split_into_its_parts() {
        let url = ServerUrl::parse("sftp://a@b.org:p@ss%2F?@[::1]:2222/in/100% a@b.csv").unwrap();
        assert_eq!(url.user.as_deref(), Some("a@b.org"));
        assert_eq!(url.password.as_deref(), Some("p@ss/?"));
        assert_eq!((url.host, url.port), ("::1", Some(2222)));
        assert_eq!(url.path, "in/100% a@b.csv");
    }

    #[test]
    fn a_url_that_could_be_misread_is_refused() {
        for url in [
            "ftps://etl:pass/word@host/a.csv",
            "ftps://etl:x%0D%0ADELE@host/a.csv",
            "ftps://host/a.csv\r\nDELE a.csv",
            "sftp:///a.csv",
        ] {
            assert!(ServerUrl::parse(url).is_err(), "{url}");
        }
    }
}
