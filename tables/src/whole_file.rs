//! A file that appears only once it is whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// It is written under a hidden name beside its own. Dropping it leaves nothing.
pub struct WholeFile {
    draft: NamedTempFile,
    target: PathBuf,
}

impl WholeFile {
    /// Only its owner can read it, unless it is `shared`. Its folder is made if need be.
    pub fn new(target: &Path, shared: bool) -> io::Result<Self> {
        let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if shared { 0o666 } else { 0o600 }));
        Ok(Self { draft: builder.prefix(".idemlink-").tempfile_in(folder)?, target: target.to_owned() })
    }

    /// Writes a text that holds no personal data, and fails with `AlreadyExists` if there is a file.
    pub fn create(target: &Path, text: &str) -> io::Result<()> {
        let mut own = Self::new(target, true)?;
        io::Write::write_all(own.file(), text.as_bytes())?;
        own.file().sync_all()?;
        Ok(own.draft.persist_noclobber(target).map(drop)?)
    }

    /// Where it is meanwhile.
    pub fn path(&self) -> &Path {
        self.draft.path()
    }

    pub fn file(&mut self) -> &mut File {
        self.draft.as_file_mut()
    }

    /// Gives it its name, in place of any file that has it.
    pub fn replace(mut self) -> io::Result<()> {
        self.file().sync_all()?;
        Ok(self.draft.persist(self.target).map(drop)?)
    }
}
