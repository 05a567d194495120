mod access;
mod browser;
mod deciding;
mod pages;

pub use browser::App;
