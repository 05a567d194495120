//! The readers' spelling of typed values, for Python values that come in no table.

use pyo3::prelude::*;

#[pyfunction]
pub fn float_text(number: f64) -> String {
    idemlink_tables::float_text(number)
}

#[pyfunction]
pub fn short_float_text(number: f64) -> String {
    idemlink_tables::short_float_text(number)
}

#[pyfunction]
pub fn decimal_text(number: &str) -> String {
    idemlink_tables::decimal_text(number).to_owned()
}

#[pyfunction]
pub fn time_text(iso: &str) -> String {
    idemlink_tables::time_text(iso)
}

#[pyfunction]
pub fn binary_text(bytes: &[u8]) -> String {
    idemlink_tables::binary_text(bytes)
}
