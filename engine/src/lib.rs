//! Record linkage and golden records, with IDs that last.
