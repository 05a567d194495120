mod clusters;
mod contradictions;
mod drift;
mod labels;
pub mod people;
mod stored;
mod things;
mod training;
