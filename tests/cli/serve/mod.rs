mod access;
mod api;
mod browser;
mod deciding;
mod labelling;
mod pages;
#[cfg(target_os = "linux")]
mod proxy;
mod reasons;
mod runs;
mod search;
mod stewardship;
mod updates;

pub use browser::App;
