mod clusters;
mod people;
mod stored;
mod training;
