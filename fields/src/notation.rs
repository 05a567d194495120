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

/// What a column's distinct values say of its notation. That of separate sets of values adds up.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Per order, the dates that read in no other.
    pub(crate) orders: [usize; 3],
    /// The least date that reads two ways, so that an example does not depend on row order.
    pub(crate) needs_order: Option<String>,
    /// The least of those that cannot start with its year.
    pub(crate) not_year_first: Option<String>,
    pub(crate) commas: usize,
    pub(crate) points: usize,
}

pub(crate) fn keep_least(least: &mut Option<String>, value: &str) {
    if least.as_deref().is_none_or(|least| value < least) {
        *least = Some(value.to_owned());
    }
}

/// Whether one side's evidence settles a column. A few typing errors must not unsettle it.
fn outweighs(votes: usize, against: usize) -> bool {
    votes > 0 && votes >= 9 * against
}

impl Evidence {
    pub fn add(&mut self, other: &Self) {
        self.orders = std::array::from_fn(|at| self.orders[at] + other.orders[at]);
        other.needs_order.iter().for_each(|value| keep_least(&mut self.needs_order, value));
        other.not_year_first.iter().for_each(|value| keep_least(&mut self.not_year_first, value));
        (self.commas, self.points) = (self.commas + other.commas, self.points + other.points);
    }

    pub(crate) fn date_order(&self, remembered: Option<DateOrder>) -> Result<Option<DateOrder>, Unsettled> {
        let total: usize = self.orders.iter().sum();
        let wins = |&order: &DateOrder| outweighs(self.orders[order as usize], total - self.orders[order as usize]);
        let order = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst].into_iter().find(wins);
        let order = order.or(remembered);
        let unread = match order {
            None => self.needs_order.clone(),
            Some(DateOrder::YearFirst) => self.not_year_first.clone(),
            Some(_) => None,
        };
        unread.map_or(Ok(order), |example| Err(Unsettled { example }))
    }

    pub(crate) fn decimal_comma(&self) -> Option<bool> {
        let Self { commas, points, .. } = *self;
        (outweighs(commas, points) || outweighs(points, commas)).then_some(commas > points)
    }
}
