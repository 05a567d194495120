use super::spreadsheet::{is_scientific, whole_number};
use crate::Reading;
use crate::fold::push_squashed;
use crate::vocabulary::says_nothing;

pub(crate) fn clean(folded: &str, cleaned: &mut String) -> Reading {
    if is_scientific(folded) {
        return Reading::Unreadable;
    }
    // In a short code such as 250.0, the zero is meant.
    push_squashed(whole_number(folded).filter(|digits| digits.len() >= 4).unwrap_or(folded), cleaned);
    let repeats = |digit| cleaned.len() >= 3 && cleaned.bytes().all(|byte| byte == digit);
    if repeats(b'0') || repeats(b'9') || says_nothing(cleaned) { Reading::Placeholder } else { Reading::Value }
}
