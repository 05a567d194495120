//! Where a file is: on this machine, in a bucket, on a file server or on the web.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, io};

use crate::error::{Cause, ReadError, TransferError};
use crate::files::content::Content;
use crate::files::urls;
use crate::hide_passwords;

/// A path, or an `s3://`, `gs://`, `sftp://`, `ftp(s)://` or `http(s)://` URL. It prints without any
/// password.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// A file or folder on this machine.
    Path(PathBuf),
    /// A file or folder in a bucket or on a file server, or a file on the web.
    Url(String),
}

/// A file in a folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    /// Where the file is.
    pub place: Place,
    /// A text that changes when the file does.
    pub version: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Url(url) => f.write_str(&hide_passwords(url)),
        }
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<&Path> for Place {
    fn from(path: &Path) -> Self {
        path.to_str().map_or_else(
            || Self::Path(path.to_owned()),
            |text| Self::new(text, Path::new("")),
        )
    }
}

impl Place {
    /// Reads `text` as a URL if it starts with a scheme, and else as a path. A relative path starts
    /// at `folder`.
    pub fn new(text: &str, folder: &Path) -> Self {
        match text.split_once("://") {
            Some((scheme, _)) if scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                Self::Url(text.to_owned())
            }
            _ => Self::Path(folder.join(text)),
        }
    }

    /// The file or folder of this name inside this folder.
    pub fn join(&self, name: &str) -> Self {
        match self {
            Self::Path(path) => Self::Path(path.join(name)),
            Self::Url(url) => Self::Url(format!("{}/{name}", url.trim_end_matches('/'))),
        }
    }

    /// The file of this name in the same folder.
    pub fn beside(&self, name: &str) -> Self {
        match self {
            Self::Path(path) => Self::Path(path.with_file_name(name)),
            Self::Url(url) => {
                let folder = url
                    .rsplit_once('/')
                    .map_or(url.as_str(), |(folder, _)| folder);
                Self::Url(format!("{folder}/{name}"))
            }
        }
    }

    /// The path or URL as it is, with any password, to be matched against a pattern. It is not for
    /// messages.
    pub fn unmasked(&self) -> Cow<'_, str> {
        match self {
            Self::Path(path) => path.to_string_lossy(),
            Self::Url(url) => Cow::Borrowed(url),
        }
    }

    /// The last part of the path or URL.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            Self::Url(url) => url.rsplit('/').next().unwrap_or_default().to_owned(),
        }
    }

    /// The files in this folder and, at a URL with `deep`, in the folders below it. They are in
    /// order.
    pub fn list(&self, deep: bool) -> Result<Vec<Listed>, ReadError> {
        let listed = match self {
            Self::Path(path) => list_folder(path).map_err(|error| Cause::of_io(error, path)),
            Self::Url(url) => urls::list(url, deep),
        };
        let mut listed = listed.map_err(|cause| cause.at_place(self))?;
        listed.sort();
        Ok(listed)
    }

    /// When this file last changed.
    pub fn modified(&self) -> Result<SystemTime, ReadError> {
        let time = match self {
            Self::Path(path) => fs::metadata(path)
                .and_then(|file| file.modified())
                .map_err(|error| Cause::of_io(error, path)),
            Self::Url(url) => urls::modified(url),
        };
        time.map_err(|cause| cause.at_place(self))
    }

    /// Moves this file within its machine or its bucket, in place of any file that is there.
    pub fn move_to(&self, target: &Place) -> Result<(), ReadError> {
        let moved = match (self, target) {
            (Self::Path(from), Self::Path(to)) => {
                move_file(from, to).map_err(|error| error.to_string())
            }
            (Self::Url(from), Self::Url(to)) => {
                urls::move_to(from, to).map_err(|cause| cause.to_string())
            }
            _ => Err(String::from("they are not on one machine")),
        };
        moved.map_err(|why| {
            Cause::Unmovable {
                target: target.to_string(),
                why,
            }
            .at_place(self)
        })
    }

    pub(crate) fn open(&self) -> Result<Content, Cause> {
        match self {
            Self::Path(path) if path.is_dir() => Err(Cause::Folder),
            Self::Path(path) => {
                let file = File::open(path).map_err(|error| Cause::of_io(error, path))?;
                Content::new(file)
            }
            Self::Url(url) => Content::new(io::Cursor::new(urls::get(url)?)),
        }
    }
}

/// Uploads a file to a bucket or an SFTP server, in place of any that is there. It appears only once
/// it is whole.
pub fn upload(url: &str, bytes: Vec<u8>) -> Result<(), TransferError> {
    urls::put(url, bytes.into()).map_err(TransferError)
}

impl Cause {
    /// Names the file that has this fault.
    pub(crate) fn at_place(self, place: &Place) -> ReadError {
        self.in_file(&place.to_string())
    }
}

fn list_folder(folder: &Path) -> io::Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if let Some(file) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) {
            listed.push(Listed {
                version: format!("{} {:?}", file.len(), file.modified().ok()),
                place: Place::Path(path),
            });
        }
    }
    Ok(listed)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::rename(from, to)
}
