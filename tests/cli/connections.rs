//! How the command reaches databases and buckets.
