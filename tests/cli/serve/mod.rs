mod access;
mod browser;
mod deciding;
mod pages;
