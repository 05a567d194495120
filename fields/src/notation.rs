use serde::{Deserialize, Serialize};

/// How to read a date such as `3/7/22`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl DateOrder {
    pub fn name(self) -> &'static str {
        match self {
            Self::DayFirst => "dmy",
            Self::MonthFirst => "mdy",
            Self::YearFirst => "ymd",
        }
    }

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
    /// Without an order, a date that reads two ways is unreadable.
    pub date_order: Option<DateOrder>,
    /// Without an answer, `1,200` is twelve hundred.
    pub decimal_comma: Option<bool>,
}

/// A column holds a date that reads two ways, and nothing settles which.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unsettled {
    pub example: String,
}

/// Whether one side's evidence settles a column. A few typing errors must not unsettle it.
pub(crate) fn outweighs(votes: usize, against: usize) -> bool {
    votes > 0 && votes >= 9 * against
}
