//! Files in buckets and on the web. Credentials come from the environment, under the names that each cloud's tools use.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};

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
            error => Self::Remote(hide_passwords(&error.to_string())),
        }
    }
}

fn split(url: &str) -> Result<(&str, &str, Path), Cause> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    let key = if scheme.starts_with("http") {
        Path::default()
    } else {
        Path::parse(key).map_err(object_store::Error::from)?
    };
    Ok((scheme, bucket, key))
}

impl Remote {
    pub fn at(url: &str) -> Result<Self, Cause> {
        let (scheme, bucket, key) = split(url)?;
        let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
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
            "https" | "http" => {
                let builder = HttpBuilder::new().with_url(url).with_retry(retry);
                let builder = builder.with_config(ClientConfigKey::AllowHttp, (scheme == "http").to_string());
                Box::new(timeouts.fold(builder, |builder, (key, value)| builder.with_config(key, value)).build()?)
            }
            _ => return Err(Cause::UnknownScheme(scheme.to_owned())),
        };
        Ok(Self { store, bucket: format!("{scheme}://{bucket}"), key })
    }

    pub fn get(&self) -> Result<Bytes, Cause> {
        Ok(block_on(async { self.store.get(&self.key).await?.bytes().await })?)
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
        Ok(objects.into_iter().map(listed).collect())
    }

    pub fn move_to(&self, url: &str) -> Result<(), Cause> {
        Ok(block_on(self.store.rename(&self.key, &split(url)?.2))?)
    }
}
