//! How a column writes its dates or numbers, and what its values show of that.

mod dates;
mod numbers;

use serde::{Deserialize, Serialize};

pub(crate) use dates::DateEvidence;
pub(crate) use numbers::{MarkCounts, NumberEvidence};

/// How to read a date such as `3/7/22`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// Day, month, year: 3 July 2022.
    DayFirst,
    /// Month, day, year: 7 March 2022.
    MonthFirst,
    /// Year, month, day, as in `22/7/3`.
    YearFirst,
}

impl DateOrder {
    pub(crate) const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];

    /// Returns the name that a rule file uses for this order.
    pub fn name(self) -> &'static str {
        match self {
            Self::DayFirst => "dmy",
            Self::MonthFirst => "mdy",
            Self::YearFirst => "ymd",
        }
    }

    /// Returns the order that a rule file means by this name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "dmy" | "day_first" => Some(Self::DayFirst),
            "mdy" | "month_first" => Some(Self::MonthFirst),
            "ymd" | "year_first" => Some(Self::YearFirst),
            _ => None,
        }
    }
}

/// How one column writes its values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Notation {
    /// The order of a date's parts. Without one, a date that reads two ways is unreadable.
    pub date_order: Option<DateOrder>,
    /// Whether the decimal mark is a comma. If that is not known, `1,200` is twelve hundred.
    pub decimal_comma: Option<bool>,
}

/// A column holds a value that reads two ways, and it is not safe to choose one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AmbiguousNotation {
    /// A value that could be misread.
    pub example: String,
    /// Why it is not safe to choose.
    pub doubt: Ambiguity,
}

/// Why a column's notation is not settled.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Ambiguity {
    /// The dates do not show their order.
    NoOrder {
        /// The order that most of the dates need, if any of them need one.
        likeliest: Option<DateOrder>,
    },
    /// The dates contradict the order that the rule file declares or the prior run found.
    WrongOrder {
        /// The order that was declared, or found by the prior run.
        stated: DateOrder,
        /// The order that the dates need.
        shown: DateOrder,
        /// A date that fits `shown` and not `stated`.
        witness: String,
    },
    /// The numbers disagree on their decimal mark, with each other or with the prior run.
    DecimalMark,
}

/// What a column's distinct values say of its notation. It can be gathered from separate sets of
/// values, as on Spark, and added up.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NotationEvidence {
    pub(crate) dates: DateEvidence,
    pub(crate) numbers: NumberEvidence,
}

impl Notation {
    /// Says how a column is written, as the end of a sentence about it.
    pub fn describe(self) -> String {
        match (self.date_order, self.decimal_comma) {
            (Some(order), _) => format!("is {}", order.name()),
            (None, Some(true)) => String::from("has a decimal comma"),
            (None, _) => String::from("has a decimal point"),
        }
    }
}

impl NotationEvidence {
    /// Adds the evidence of other values of the same column.
    pub fn add(&mut self, other: &Self) {
        self.dates.add(&other.dates);
        self.numbers.add(&other.numbers);
    }

    /// Returns one of the column's values that these two notations read differently, if any.
    pub fn read_differently(&self, one: Notation, other: Notation) -> Option<&str> {
        if let Some((one, other)) = one.date_order.zip(other.date_order) {
            return self.dates.read_differently(one, other);
        }
        let has_one_mark =
            one.decimal_comma.unwrap_or(false) == other.decimal_comma.unwrap_or(false);
        self.numbers.two_way_example().filter(|_| !has_one_mark)
    }
}

/// A count of values, with an example. The example is the value that sorts first, so that it does
/// not depend on the order of rows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    count: usize,
    example: Option<String>,
}

impl Tally {
    /// Counts one value.
    pub fn note(&mut self, value: &str) {
        self.count += 1;
        self.keep_least(value);
    }

    fn add(&mut self, other: &Self) {
        self.count += other.count;
        if let Some(value) = &other.example {
            self.keep_least(value);
        }
    }

    fn keep_least(&mut self, value: &str) {
        if self.example.as_deref().is_none_or(|least| value < least) {
            self.example = Some(value.to_owned());
        }
    }
}

/// Whether one side has at least nine votes in ten, which settles a column. A few typing errors
/// must not unsettle it.
fn outweighs(votes: usize, against: usize) -> bool {
    votes > 0 && votes >= 9 * against
}

/// Whether there are enough unambiguous values (`witnesses`) to decide how the ambiguous ones read.
/// It takes one for every twenty.
fn can_speak_for(witnesses: usize, ambiguous: usize) -> bool {
    20 * witnesses >= ambiguous
}
