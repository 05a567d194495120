//! The guard on large clusters whose records disagree.
