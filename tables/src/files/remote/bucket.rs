//! Files in buckets. Credentials come from the environment, under the names that each cloud's tools
//! use.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::gcp::{GoogleCloudStorage, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::{
    BackoffConfig, ClientConfigKey, GetOptions, GetResult, ObjectStore, ObjectStoreExt,
};
use object_store::{RetryConfig, RetryError};

use super::aws::{self, Signer};
use super::keys::{self, RawKey};
use super::transport::Connector;
use super::web::TooBusy;
use crate::error::Cause;
use crate::{Listed, Place, block_on, hide_passwords};

/// By default object_store allows a whole download 30 seconds, which is too little for a large
/// file.
pub(super) const TIMEOUTS: [(ClientConfigKey, &str); 2] = [
    (ClientConfigKey::Timeout, "6h"),
    (ClientConfigKey::ReadTimeout, "2min"),
];

const READ_ONLY_KEY: Cause =
    Cause::UnusableUrl("a key with `//` or a control character can only be read");

trait Bucket: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> Bucket for T {}

/// A file or a folder in a bucket.
pub(super) struct BucketEntry {
    bucket: Box<dyn Bucket>,
    /// The URL up to the key.
    bucket_url: String,
    key: String,
    /// Set for S3, where a request for a [`RawKey`] must be signed again.
    signer: Option<Signer>,
}

impl From<object_store::Error> for Cause {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::NotFound { .. } => Self::Missing,
            error => {
                Self::Remote(answer(&error).unwrap_or_else(|| hide_passwords(&error.to_string())))
            }
        }
    }
}

/// Describes a server's refusal by only its status and its code, as the rest of a reply may repeat
/// the request's token.
fn answer(error: &(dyn std::error::Error + 'static)) -> Option<String> {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    if let Some(too_busy) = causes.clone().find(|cause| cause.is::<TooBusy>()) {
        return Some(too_busy.to_string());
    }
    let reply: &RetryError = causes.find_map(|cause| cause.downcast_ref())?;
    let code = reply
        .body()
        .and_then(|body| body.split_once("<Code>")?.1.split_once('<'))
        .map(|(code, _)| code);
    Some(format!(
        "it answered {}{}",
        reply.status()?,
        code.map(|code| format!(" ({code})")).unwrap_or_default()
    ))
}

/// Splits a URL into the scheme, the bucket and the key.
fn split(url: &str) -> (&str, &str, &str) {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    (scheme, bucket, key)
}

impl BucketEntry {
    /// Sets up a client for the bucket that `url` names. Nothing is sent yet.
    pub fn at(url: &str) -> Result<Self, Cause> {
        let (scheme, name, key) = split(url);
        let backoff = BackoffConfig {
            init_backoff: Duration::from_secs(1),
            ..BackoffConfig::default()
        };
        // The retry timeout counts from the first request, so a download is resumed only within it.
        // It is short because a signature soon expires.
        let retry = RetryConfig {
            backoff,
            max_retries: 3,
            retry_timeout: Duration::from_secs(280),
        };
        let (bucket, signer): (Box<dyn Bucket>, _) = match scheme {
            "s3" => {
                let (bucket, signer) = aws::open(name, retry)?;
                (Box::new(bucket), Some(signer))
            }
            "gs" => (Box::new(open_google(name, retry)?), None),
            "https" | "http" => {
                return Err(Cause::UnusableUrl("the web has no folders to list"));
            }
            _ => return Err(Cause::UnknownScheme(scheme.to_owned())),
        };
        Ok(Self {
            bucket,
            bucket_url: format!("{scheme}://{name}"),
            key: key.to_owned(),
            signer,
        })
    }

    fn request(&self, mut options: GetOptions) -> Result<GetResult, Cause> {
        let path = match keys::as_path(&self.key) {
            Some(path) => path,
            None => {
                options
                    .extensions
                    .insert(RawKey::new(&self.key, self.signer.clone())?);
                keys::STAND_IN.into()
            }
        };
        Ok(block_on(self.bucket.get_opts(&path, options))?)
    }

    pub fn get(&self) -> Result<Bytes, Cause> {
        let parts = self.request(GetOptions::default())?.into_stream();
        // `bytes` would allocate whatever size the reply claims.
        let all = parts.try_fold(Vec::new(), async |mut all, part| {
            all.extend_from_slice(&part);
            Ok(all)
        });
        Ok(block_on(all)?.into())
    }

    pub fn modified(&self) -> Result<SystemTime, Cause> {
        let head_only = GetOptions {
            head: true,
            ..GetOptions::default()
        };
        Ok(self.request(head_only)?.meta.last_modified.into())
    }

    pub fn list(&self, deep: bool) -> Result<Vec<Listed>, Cause> {
        let is_prefix = self.key.is_empty() || self.key.ends_with('/');
        let prefix = if is_prefix {
            self.key.clone()
        } else {
            format!("{}/", self.key)
        };
        let mut options = PaginatedListOptions {
            delimiter: (!deep).then_some("/".into()),
            ..Default::default()
        };
        let mut listed = Vec::new();
        loop {
            let page = block_on(self.bucket.list_paginated(Some(&prefix), options.clone()))?;
            for object in page.result.objects {
                let key = keys::of_listed(&object.location);
                // A console marks the folder `a/` with an object of that name.
                if !key.ends_with('/') {
                    listed.push(Listed {
                        place: Place::Url(format!("{}/{key}", self.bucket_url)),
                        version: format!(
                            "{} {} {:?}",
                            object.size, object.last_modified, object.e_tag
                        ),
                    });
                }
            }
            options.page_token = page.page_token.filter(|token| !token.is_empty());
            if options.page_token.is_none() {
                return Ok(listed);
            }
        }
    }

    /// Uploads in one request, so that a bucket takes all of the file or none of it.
    pub fn put(&self, bytes: Bytes) -> Result<(), Cause> {
        let path = keys::as_path(&self.key).ok_or(READ_ONLY_KEY)?;
        block_on(self.bucket.put(&path, bytes.into()))?;
        Ok(())
    }

    pub fn move_to(&self, url: &str) -> Result<(), Cause> {
        let (_, _, target) = split(url);
        match (keys::as_path(&self.key), keys::as_path(target)) {
            (Some(from), Some(to)) => Ok(block_on(self.bucket.rename(&from, &to))?),
            _ => Err(READ_ONLY_KEY),
        }
    }
}

fn open_google(bucket: &str, retry: RetryConfig) -> Result<GoogleCloudStorage, Cause> {
    let mut builder = GoogleCloudStorageBuilder::from_env()
        .with_bucket_name(bucket)
        .with_retry(retry);
    for (setting, value) in TIMEOUTS {
        builder = builder.with_config(GoogleConfigKey::Client(setting), value);
    }
    Ok(builder.with_http_connector(Connector).build()?)
}
