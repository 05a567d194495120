//! The store on SQLite, through its public interface, with runs that are made by hand.

mod changed_run;
mod commits;
mod erasure;
mod fixture;
mod layers;
mod renames;
mod state_cache;
