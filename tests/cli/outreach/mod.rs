mod attached;
mod exports;
mod filters;
mod unattended;
