//! Publishes a table as a resource on a CKAN portal: as a file, or as rows in its datastore.
//!
//! Each try first looks at what the portal has, so one that broke off anywhere can be repeated
//! without making anything twice.

mod api;
mod datastore;

use bytes::Bytes;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use self::api::{Api, turned_down};
use super::remote::web::{Failure, retry_while};
use crate::error::Cause;
use crate::{CkanResource, DictionaryEntry, Format, Rows};

/// The `url_type` of a resource that is only rows.
const DATASTORE: &str = "datastore";

/// Replaces the resource's file. CKAN keeps the old one until the new one has arrived whole.
pub(super) fn upload(
    resource: &CkanResource,
    file_name: &str,
    format: Format,
    bytes: Bytes,
) -> Result<(), Cause> {
    with_retries(resource, |api| {
        let found = find(api, resource, false)?;
        let form = || {
            let file = Part::stream_with_length(bytes.clone(), bytes.len() as u64);
            let mut form = match &found.resource_id {
                Some(id) => Form::new().text("id", id.clone()),
                None => Form::new()
                    .text("package_id", found.dataset_id.clone())
                    .text("name", resource.name.clone()),
            };
            if let Some(description) = &resource.description {
                form = form.text("description", description.clone());
            }
            form.text("format", format.extension().to_uppercase())
                .part("upload", file.file_name(file_name.to_owned()))
        };
        match found.resource_id {
            Some(_) => api.call_with_form("resource_patch", form).map(drop),
            None => api.call_with_form("resource_create", form).map(drop),
        }
    })
}

/// Replaces the resource's rows. CKAN has no transaction that spans requests, so meanwhile the
/// resource says that it is not complete.
pub(super) fn load(
    resource: &CkanResource,
    columns: &[DictionaryEntry],
    rows: &Rows,
) -> Result<(), Cause> {
    datastore::check_names(columns)?;
    with_retries(resource, |api| {
        let found = find(api, resource, true)?;
        let id = match found.resource_id {
            Some(id) => id,
            None => {
                let new = json!({ "package_id": found.dataset_id, "name": resource.name });
                id_of(
                    &api.call("datastore_create", &json!({ "resource": new }))?,
                    "resource_id",
                )?
            }
        };
        api.call(
            "resource_patch",
            &json!({ "id": id, "idemlink_state": "loading" }),
        )?;
        datastore::replace_rows(api, &id, columns, rows)?;

        let mut finished = json!({
            "id": id,
            "idemlink_state": "complete",
            "last_modified": jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S").to_string(),
        });
        if let Some(description) = &resource.description {
            finished["description"] = json!(description);
        }
        api.call("resource_patch", &finished).map(drop)
    })
}

fn with_retries(
    resource: &CkanResource,
    attempt: impl Fn(&Api) -> Result<(), Failure>,
) -> Result<(), Cause> {
    let api = Api::new(resource)?;
    Ok(retry_while(Failure::is_transient, || attempt(&api))?)
}

/// What the portal has of a [`CkanResource`].
struct Found {
    dataset_id: String,
    resource_id: Option<String>,
}

/// Finds or makes the dataset, and looks for the resource. `package_show` lists them all at once.
fn find(api: &Api, resource: &CkanResource, is_for_rows: bool) -> Result<Found, Failure> {
    let dataset = match api.find("package_show", &json!({ "id": resource.dataset }))? {
        Some(dataset) => dataset,
        None => create_dataset(api, resource)?,
    };
    if dataset["state"] == "deleted" {
        return Err(turned_down(
            "the dataset was deleted. Restore or purge it, or name another",
        ));
    }
    let all = dataset["resources"].as_array().into_iter().flatten();
    let named = all.filter(|other| other["id"] == resource.name || other["name"] == resource.name);
    let resource_id = match named.collect::<Vec<_>>()[..] {
        [] => None,
        [only] if (only["url_type"] == DATASTORE) == is_for_rows => Some(id_of(only, "id")?),
        // Replacing the one would leave the other on the portal, with its old data.
        [_] => {
            let kind = if is_for_rows {
                "a file or a link"
            } else {
                "rows in the datastore"
            };
            return Err(turned_down(format!(
                "the resource is {kind}. Change `datastore`, or name another `resource`"
            )));
        }
        _ => {
            return Err(turned_down(
                "several resources have this name. Set `resource` to an ID",
            ));
        }
    };
    Ok(Found {
        dataset_id: id_of(&dataset, "id")?,
        resource_id,
    })
}

fn create_dataset(api: &Api, resource: &CkanResource) -> Result<Value, Failure> {
    let Some(organization) = &resource.organization else {
        return Err(turned_down(
            "there is no such dataset. Check `dataset`, or set `organization` to have it made",
        ));
    };
    let new = json!({ "name": resource.dataset, "owner_org": organization, "private": true });
    api.call("package_create", &new)
}

fn id_of(object: &Value, key: &str) -> Result<String, Failure> {
    let id = object[key].as_str().map(str::to_owned);
    id.ok_or_else(|| turned_down(format!("the portal's answer has no `{key}`. Check its URL")))
}
