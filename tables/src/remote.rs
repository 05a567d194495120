//! Files in buckets. Credentials come from the environment, under the names that each cloud's tools use.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::path::Path;
use object_store::{BackoffConfig, ClientConfigKey, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig, RetryError};

use crate::error::Cause;
use crate::{Listed, Place, block_on, hide_passwords};

/// The library allows a whole download 30 seconds, which a large file needs more than.
const TIMEOUTS: [(ClientConfigKey, &str); 2] =
    [(ClientConfigKey::Timeout, "6h"), (ClientConfigKey::ReadTimeout, "2min")];

pub(crate) struct Remote {
    store: Box<dyn ObjectStore>,
    /// The URL up to the key.
    bucket: String,
    key: Path,
}

impl From<object_store::Error> for Cause {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::NotFound { .. } => Self::Missing,
            error => Self::Remote(answer(&error).unwrap_or_else(|| hide_passwords(&error.to_string()))),
        }
    }
}

/// Only the status and the code, as the rest of a reply may repeat the request's token.
fn answer(error: &(dyn std::error::Error + 'static)) -> Option<String> {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    let reply: &RetryError = causes.find_map(|cause| cause.downcast_ref())?;
    let code = reply.body().and_then(|body| body.split_once("<Code>")?.1.split_once('<')).map(|(code, _)| code);
    Some(format!("it answered {}{}", reply.status()?, code.map(|code| format!(" ({code})")).unwrap_or_default()))
}

fn split(url: &str) -> Result<(&str, &str, Path), Cause> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    Ok((scheme, bucket, Path::parse(key).map_err(object_store::Error::from)?))
}

impl Remote {
    pub fn at(url: &str) -> Result<Self, Cause> {
        let (scheme, bucket, key) = split(url)?;
        let backoff = BackoffConfig { init_backoff: Duration::from_secs(1), ..BackoffConfig::default() };
        // It counts from the first request, so a download is resumed only within it. Signatures last five minutes.
        let retry = RetryConfig { backoff, max_retries: 3, retry_timeout: Duration::from_secs(280) };
        let timeouts = TIMEOUTS.into_iter();
        let store: Box<dyn ObjectStore> = match scheme {
            "s3" => {
                let builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
                // Whoever names an http:// endpoint means it.
                let builder = builder.with_allow_http(true);
                Box::new(
                    timeouts
                        .fold(builder, |builder, (key, value)| {
                            builder.with_config(AmazonS3ConfigKey::Client(key), value)
                        })
                        .build()?,
                )
            }
            "gs" => {
                let builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket).with_retry(retry);
                Box::new(
                    timeouts
                        .fold(builder, |builder, (key, value)| builder.with_config(GoogleConfigKey::Client(key), value))
                        .build()?,
                )
            }
            "https" | "http" => return Err(Cause::Remote(String::from("the web has no folders to list"))),
            _ => return Err(Cause::UnknownScheme(scheme.to_owned())),
        };
        Ok(Self { store, bucket: format!("{scheme}://{bucket}"), key })
    }

    pub fn get(&self) -> Result<Bytes, Cause> {
        // `bytes` would allocate whatever size the reply claims.
        let add = async |mut all: Vec<u8>, part: Bytes| {
            all.extend_from_slice(&part);
            Ok(all)
        };
        Ok(block_on(async { self.store.get(&self.key).await?.into_stream().try_fold(Vec::new(), add).await })?.into())
    }

    pub fn modified(&self) -> Result<SystemTime, Cause> {
        Ok(block_on(self.store.head(&self.key))?.last_modified.into())
    }

    pub fn list(&self, deep: bool) -> Result<Vec<Listed>, Cause> {
        let objects: Vec<ObjectMeta> = if deep {
            block_on(self.store.list(Some(&self.key)).try_collect())?
        } else {
            block_on(self.store.list_with_delimiter(Some(&self.key)))?.objects
        };
        let listed = |object: ObjectMeta| Listed {
            place: Place::Url(format!("{}/{}", self.bucket, object.location)),
            version: format!("{} {} {:?}", object.size, object.last_modified, object.e_tag),
        };
        // A console's marker for the folder `a/` is listed as `a`.
        let is_file = |object: &ObjectMeta| {
            object.size > 0
                || !matches!(block_on(self.store.head(&object.location)), Err(object_store::Error::NotFound { .. }))
        };
        Ok(objects.into_iter().filter(is_file).map(listed).collect())
    }

    pub fn move_to(&self, url: &str) -> Result<(), Cause> {
        Ok(block_on(self.store.rename(&self.key, &split(url)?.2))?)
    }
}
