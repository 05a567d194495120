//! Pieces of HTML that several pages have. maud escapes every value, and nothing here opts out of
//! that.

pub mod candidates;
pub mod children;
pub mod clusters;
pub mod decisions;
pub mod effects;
pub mod estimate;
pub mod events;
pub mod layout;
pub mod link_graph;
pub mod outreach;
pub mod overrides;
pub mod pair;
pub mod records;
pub mod rival;
pub mod rules;
pub mod side_by_side;
pub mod summaries;
pub mod weights;
pub mod widgets;
