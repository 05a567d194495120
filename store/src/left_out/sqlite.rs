//! Stands in for the SQLite back end in a build without the cargo feature `sqlite`.

use std::path::Path;

use crate::backend::{Access, Database};
use crate::turns::WaitingLock;
use crate::{Fault, RunLock};

pub(crate) const LEFT_OUT: Fault = Fault::BackendLeftOut {
    database: "SQLite",
    feature: "sqlite",
};

pub(crate) fn exists(_path: &Path) -> Result<bool, Fault> {
    Err(LEFT_OUT)
}

pub(crate) fn connect(_path: &Path, _access: Access, _shared: bool) -> Result<Database, Fault> {
    Err(LEFT_OUT)
}

pub(crate) fn lock(_path: &Path, _shared: bool) -> Result<RunLock, Fault> {
    Err(LEFT_OUT)
}

pub(crate) fn turn_lock(_path: &Path, _shared: bool) -> Result<Box<dyn WaitingLock>, Fault> {
    Err(LEFT_OUT)
}

#[test]
fn a_path_is_refused_with_the_name_of_the_feature_and_no_file_is_made() {
    let folder = tempfile::tempdir().unwrap();
    let location = crate::Location::new("store.db", folder.path(), false);
    for error in [
        crate::Store::open(&location).err(),
        crate::Store::create(&location).err(),
        location.lock().err(),
    ] {
        assert!(error.unwrap().to_string().contains("feature `sqlite`"));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
