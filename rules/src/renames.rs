//! `renamed_from`: the name that a source, a field or an entity had in earlier runs.

use std::collections::BTreeSet;

use crate::{Named, Problem};

/// Refuses an old name that is still in use, or that two items claim, as the stored data could then be either's.
/// `items` are the name and the `renamed_from` of each source, field or entity, and `kind` says which of those.
pub(crate) fn check<'a>(
    kind: &str,
    items: impl Iterator<Item = (&'a String, &'a Option<Named>)> + Clone,
) -> Result<(), Problem> {
    let in_use: BTreeSet<&String> = items.clone().map(|(name, _)| name).collect();
    let mut claimed = BTreeSet::new();
    for old in items.filter_map(|(_, renamed_from)| renamed_from.as_ref()) {
        if in_use.contains(&old.name) {
            let message = format!("there is still a {kind} called `{}`", old.name);
            let help = "run once with the renaming alone. Then remove `renamed_from`, and use the old name again";
            return Err(Problem::new(&old.span, message).help(help));
        }
        if !claimed.insert(&old.name) {
            let message = format!("another {kind} is renamed from `{}` too", old.name);
            return Err(Problem::new(&old.span, message).help("keep `renamed_from` on one of them"));
        }
    }
    Ok(())
}
