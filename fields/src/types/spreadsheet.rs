//! What spreadsheets and data frames do to digits that they take for a number.

use crate::fold::is_digits;

/// The digits of `60621.0`.
pub(super) fn whole_number(folded: &str) -> Option<&str> {
    let digits = folded.strip_suffix(".0").or_else(|| folded.strip_suffix(".00"))?;
    is_digits(digits).then_some(digits)
}

/// Whether digits were rounded away, as in `2.12556E+09`, which many different values share. `12E45` may be a code.
pub(super) fn is_scientific(folded: &str) -> bool {
    let Some((mantissa, exponent)) = folded.split_once('E') else { return false };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
    let power = exponent.strip_prefix('+');
    let is_marked = power.is_some() || mantissa.len() > 1;
    whole.len() == 1 && is_digits(whole) && is_digits(fraction) && is_marked && is_digits(power.unwrap_or(exponent))
}
