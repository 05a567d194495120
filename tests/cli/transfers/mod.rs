//! Remote sources and deliveries. `.ci/transfer_servers.py` starts the servers of the ignored tests.

mod catalog;
mod ckan;
mod file_servers;
mod interruptions;
mod postgres;
mod production;
mod relay;
mod servers;
