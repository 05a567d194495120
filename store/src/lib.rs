//! Loading the last run's state, and committing the next.
