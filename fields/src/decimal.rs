//! Adds cleaned numbers up without rounding, so that a total is right to the cent.

use std::fmt;
use std::ops::AddAssign;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Signed};

use crate::UNIT;

/// A mean may have no end, so it is rounded to the places by which numbers are compared.
const MEAN_PLACES: u32 = UNIT.ilog10();

/// An exact decimal number of any size. It is displayed as a cleaned number.
#[derive(Debug, Clone, Default)]
pub struct Decimal(BigDecimal);

impl Decimal {
    /// Reads the cleaned text of a number field. Panics on any other text.
    pub fn of_cleaned(cleaned: &str) -> Self {
        Self(cleaned.parse().expect("a cleaned number is a decimal"))
    }

    /// Divides by a count above zero. A half in the last place is rounded away from zero.
    pub fn divided_by(&self, count: usize) -> Self {
        // Cutting off after one more place leaves the digit that decides the rounding.
        let (digits, _) = self
            .0
            .with_scale(i64::from(MEAN_PLACES) + 1)
            .into_bigint_and_exponent();
        let quotient = digits / BigInt::from(count);
        let half = quotient.signum() * 5;
        Self(BigDecimal::new((quotient + half) / 10, MEAN_PLACES.into()))
    }
}

impl AddAssign<&Decimal> for Decimal {
    fn add_assign(&mut self, other: &Decimal) {
        self.0 += &other.0;
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalized().write_plain_string(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    fn sum(numbers: &[&str]) -> Decimal {
        let mut sum = Decimal::default();
        for number in numbers {
            sum += &Decimal::of_cleaned(number);
        }
        sum
    }

    #[test]
    fn a_sum_is_exact_and_in_cleaned_form() {
        assert_eq!(sum(&["0.1", "0.2"]).to_string(), "0.3");
        assert_eq!(sum(&["1200", "-200"]).to_string(), "1000");
        assert_eq!(sum(&["-0.25", "0.25"]).to_string(), "0");
        let large = "9".repeat(50);
        let small = format!("0.{}1", "0".repeat(30));
        let expected = format!("{large}{}", &small[1..]);
        assert_eq!(sum(&[&large, &small]).to_string(), expected);
    }

    #[test]
    fn a_mean_is_rounded_away_from_zero() {
        let mean = |total: &str, count: usize| sum(&[total]).divided_by(count).to_string();
        assert_eq!(mean("0.5", 2), "0.25");
        assert_eq!(mean("1", 3), "0.333333333333");
        assert_eq!(mean("-2", 3), "-0.666666666667");
        assert_eq!(mean("0.000000000001", 2), "0.000000000001");
        assert_eq!(mean("-0.000000000001", 3), "0");
    }
}
