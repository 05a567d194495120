//! Tells the runs that read the sources from the updates between them.

use std::ops::RangeInclusive;

use super::StoreReader;
use crate::Fault;

/// An update's summary has `is_update` as its second key. Only the start is searched, since a whole
/// run's summary is long, and has keys that the rule file names.
const IS_WHOLE: &str = r#"substr(summary, 1, 40) NOT LIKE '%"is_update"%'"#;

impl StoreReader<'_> {
    /// Returns the numbers of the last `count` runs in this range that are not updates, newest
    /// first. It reads past all the updates on its way.
    pub fn whole_runs(
        &mut self,
        range: RangeInclusive<u32>,
        count: u32,
    ) -> Result<Vec<u32>, Fault> {
        let sql = format!(
            "SELECT run FROM idemlink_runs WHERE run BETWEEN $1 AND $2 AND {IS_WHOLE} \
             ORDER BY run DESC LIMIT $3"
        );
        let binds = [(*range.start()).into(), (*range.end()).into(), count.into()];
        self.database
            .collect(&sql, &binds, |row| Ok(row.number_u32(0)?.unwrap_or(0)))
    }

    /// Returns how many runs this range has. A recovery may have skipped some numbers.
    pub fn run_count(&mut self, range: RangeInclusive<u32>) -> Result<usize, Fault> {
        let sql = "SELECT count(*) FROM idemlink_runs WHERE run BETWEEN $1 AND $2";
        let binds = [(*range.start()).into(), (*range.end()).into()];
        let mut counts = self.database.collect(sql, &binds, |row| row.number(0))?;
        Ok(counts.pop().flatten().unwrap_or(0) as usize)
    }
}
