mod access;
mod api;
mod browser;
mod deciding;
mod pages;
mod updates;

pub use browser::App;
