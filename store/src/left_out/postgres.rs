//! Stands in for the PostgreSQL back end in a build without the cargo feature `postgres`.

use idemlink_tables::DictionaryEntry;

use crate::backend::{Access, Database};
use crate::batch::Batch;
use crate::turns::WaitingLock;
use crate::{Fault, RunLock, TargetTable};

const LEFT_OUT: Fault = Fault::BackendLeftOut {
    database: "PostgreSQL",
    feature: "postgres",
};

pub(crate) fn connect(_url: &str, _access: Access) -> Result<Database, Fault> {
    Err(LEFT_OUT)
}

pub(crate) fn lock(_url: &str) -> Result<RunLock, Fault> {
    Err(LEFT_OUT)
}

pub(crate) fn turn_lock(_url: &str) -> Result<Box<dyn WaitingLock>, Fault> {
    Err(LEFT_OUT)
}

pub(crate) struct Delivery<'a>(std::marker::PhantomData<&'a TargetTable>);

impl Delivery<'_> {
    pub fn begin(_target: &TargetTable, _columns: &[DictionaryEntry]) -> Result<Self, Fault> {
        Err(LEFT_OUT)
    }

    pub fn add(&mut self, _rows: Batch) -> Result<(), Fault> {
        Err(LEFT_OUT)
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        Err(LEFT_OUT)
    }
}

#[test]
fn a_url_is_refused_with_the_name_of_the_feature() {
    let location = crate::Location::new("postgres://etl:s3cret@db/city", "".as_ref(), false);
    for error in [crate::Store::open(&location).err(), location.lock().err()] {
        let message = error.unwrap().to_string();
        assert!(message.contains("feature `postgres`") && !message.contains("s3cret"));
    }
}
