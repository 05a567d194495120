//! A target with its variables filled in, and the sending of a table to it.

use std::fmt;
use std::path::Path;

use backon::{BlockingRetryable, ExponentialBuilder};
use idemlink_rules::{self as rules, CkanTarget, Export, Problem, Rules, UrlTarget};
use idemlink_store::{Fault, StoreError, TargetTable};
use idemlink_tables::{CkanResource, DictionaryEntry, Format, Place, Rows, upload, write_table};

use crate::error::Result;
use crate::files::expand;

/// Where one export goes. It prints without any password or token.
pub(super) enum Target {
    Table(TargetTable),
    /// A file in a bucket or on an SFTP server.
    File {
        place: Place,
        format: Format,
    },
    CkanFile {
        resource: CkanResource,
        file_name: String,
        format: Format,
    },
    CkanRows(CkanResource),
}

impl Target {
    /// Fills in the variables of one of an export's targets, and checks it. Nothing is sent.
    pub fn resolve(rules: &Rules, export: &Export, target: &rules::Target) -> Result<Self> {
        match target {
            rules::Target::Url(target) => Self::at_url(rules, export, target),
            rules::Target::Ckan(target) => Self::on_ckan(rules, export, target),
        }
    }

    fn at_url(rules: &Rules, export: &Export, target: &UrlTarget) -> Result<Self> {
        let url = expand(rules, &target.url)?;
        let problem = |message| Problem::new(&target.url.span, message);
        let problem = match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => {
                return Ok(Self::Table(TargetTable {
                    url,
                    name: target.table.clone().unwrap_or_else(|| export.name.clone()),
                    key: target.key.clone(),
                    deletes_missing: target.deletes_missing,
                }));
            }
            Some(("s3" | "gs" | "sftp", _)) if target.table.is_some() || !target.key.is_empty() => {
                problem("this is no database").help("remove `table` and `key`")
            }
            Some(("s3" | "gs" | "sftp", rest)) => {
                let path = rest.split_once('/').unwrap_or_default().1;
                let named_format = Format::of_path(Path::new(path)).ok();
                return Ok(match named_format.filter(|_| !path.ends_with('/')) {
                    Some(format) => Self::File {
                        place: Place::Url(url),
                        format,
                    },
                    None => Self::File {
                        place: Place::Url(url).join(&file_name(rules, export)),
                        format: format(rules, export),
                    },
                });
            }
            _ => problem("nothing can be delivered here").help(
                "use a postgres://, s3://, gs:// or sftp:// URL, or for a portal \
                 { ckan = \"https://…\", dataset = \"…\", token = \"${…}\" }",
            ),
        };
        Err(rules.error(&problem).into())
    }

    fn on_ckan(rules: &Rules, export: &Export, target: &CkanTarget) -> Result<Self> {
        let resource = CkanResource {
            portal: expand(rules, &target.portal)?,
            token: expand(rules, &target.token)?,
            dataset: target.dataset.clone(),
            organization: target.organization.clone(),
            name: target
                .resource
                .clone()
                .unwrap_or_else(|| export.name.clone()),
            description: export.description.clone(),
        };
        if target.is_datastore {
            return Ok(Self::CkanRows(resource));
        }
        Ok(Self::CkanFile {
            resource,
            file_name: file_name(rules, export),
            format: format(rules, export),
        })
    }

    /// Whether both name one place, perhaps with different passwords.
    pub fn is_same_place(&self, other: &Self) -> bool {
        without_password(&self.to_string()) == without_password(&other.to_string())
    }

    /// Sends a table. An error names the target, the cause and the next step.
    pub fn send(&self, columns: &[DictionaryEntry], rows: &Rows) -> Result<(), String> {
        let sent = match self {
            Self::Table(table) => {
                return send_to_table(table, columns, rows).map_err(|error| error.to_string());
            }
            Self::File { place, format } => upload(&place.unmasked(), self.encode(rows, *format)?),
            Self::CkanFile {
                resource,
                file_name,
                format,
            } => resource.upload(file_name, *format, self.encode(rows, *format)?),
            Self::CkanRows(resource) => resource.load(columns, rows),
        };
        sent.map_err(|cause| format!("{self}: {cause}"))
    }

    fn encode(&self, rows: &Rows, format: Format) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        write_table(rows, format, &mut bytes).map_err(|cause| format!("{self}: {cause}"))?;
        Ok(bytes)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table(table) => table.fmt(f),
            Self::File { place, .. } => place.fmt(f),
            Self::CkanFile { resource, .. } | Self::CkanRows(resource) => resource.fmt(f),
        }
    }
}

/// Tries up to three more times while the database is out of reach, as the other targets do.
fn send_to_table(
    table: &TargetTable,
    columns: &[DictionaryEntry],
    rows: &Rows,
) -> Result<(), StoreError> {
    let attempt = || {
        let mut load = table.begin(columns)?;
        for row in 0..rows.len() {
            rows.visit(row, &mut |cell| load.cell(cell));
            load.end_row()?;
        }
        load.commit()
    };
    attempt
        .retry(ExponentialBuilder::default())
        .when(|error: &StoreError| matches!(error.fault, Fault::Unreachable(_)))
        .call()
}

fn format(rules: &Rules, export: &Export) -> Format {
    let extension = export.format.or(rules.job.format);
    extension
        .and_then(Format::from_extension)
        .unwrap_or_default()
}

fn file_name(rules: &Rules, export: &Export) -> String {
    format!("{}.{}", export.name, format(rules, export).extension())
}

/// Drops the password from a printed target, where its stars tell its length. The user stays, since
/// on many servers each has a root folder of their own.
fn without_password(printed: &str) -> String {
    printed.replace('*', "").replace(":@", "@")
}
