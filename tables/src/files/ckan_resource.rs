//! Names a resource on a CKAN portal. The module `ckan` publishes to it.

use std::fmt;

use super::ckan;
use crate::error::TransferError;
use crate::{DictionaryEntry, Format, Rows, hide_passwords};

/// A resource of a dataset on a CKAN portal. Either is made if it is not there, and a dataset that
/// is made is private. It prints without its token.
#[derive(Clone)]
pub struct CkanResource {
    /// The portal's address, without `/api`.
    pub portal: String,
    /// The API token of a user who may edit the dataset.
    pub token: String,
    /// The dataset's name, as in its URL, or its ID.
    pub dataset: String,
    /// The organization that is to own the dataset, if that must be made.
    pub organization: Option<String>,
    /// The resource's name or ID.
    pub name: String,
    /// Replaces the resource's description.
    pub description: Option<String>,
}

impl CkanResource {
    /// Replaces the resource's file, in one request.
    pub fn upload(
        &self,
        file_name: &str,
        format: Format,
        bytes: Vec<u8>,
    ) -> Result<(), TransferError> {
        ckan::upload(self, file_name, format, bytes.into()).map_err(TransferError)
    }

    /// Replaces the resource's rows in the datastore, and its data dictionary.
    pub fn load(&self, columns: &[DictionaryEntry], rows: &Rows) -> Result<(), TransferError> {
        ckan::load(self, columns, rows).map_err(TransferError)
    }
}

impl fmt::Display for CkanResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let portal = hide_passwords(self.portal.trim_end_matches('/'));
        write!(
            f,
            "the resource `{}` of {portal}/dataset/{}",
            self.name, self.dataset
        )
    }
}
