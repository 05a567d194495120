mod clusters;
mod contradictions;
mod drift;
pub mod people;
mod stored;
mod things;
mod training;
