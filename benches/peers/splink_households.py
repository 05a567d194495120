#!/usr/bin/env python3
"""The household job as a DuckDB and Splink user would write it, on one night of benches/make_households.py.

    benches/peers/splink_households.py NIGHT OUT            the four rules; writes contributing.csv and household.csv
    benches/peers/splink_households.py NIGHT OUT --scored   a trained model instead; writes contributing.csv

With `--scored --model FILE`, the first call saves the model there, and later ones only predict with it.

It does less than Idemlink: no children, no stored state, and a cluster's ID is its lowest record's.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator
from splink_models import Model, by_frequency, keys, link

# record_id, last_name, address, zip, phone, bin, child_name
SOURCES = {
    "births": "certificate, mother_last_name, address, zip, phone, bin, child_first_name",
    "benefits": """ "Case #", "Guardian Last Name", concat_ws(' ', "House No", Street, Apt), "ZIP Code",
                    coalesce("Home Phone", "Cell Phone"), BIN, "Child First Name" """,
    "clinic": "MRN, LNAME, ADDR, ZIP, TEL, BIN, PT_FNAME",
    "schools": "contact_id, last_name, address, zip, phone, bin, null",
    "housing": "tenant_id, last_name, concat_ws(' ', address, unit), zip, phone, bin, null",
    "signups": "submission, last_name, address, zip, phone, null, child_name",
    "vendor": "id, last_name, address, zip, phone, null, null",
}
SHORT = {"STREET": "ST", "AVENUE": "AVE", "ROAD": "RD", "PLACE": "PL", "BOULEVARD": "BLVD", "PARKWAY": "PKWY",
         "DRIVE": "DR", "LANE": "LN", "EAST": "E", "WEST": "W"}


def load(con: duckdb.DuckDBPyConnection, night: Path) -> None:
    union = " union all ".join(f"select '{name}', {columns} from read_csv('{night / name}.csv', all_varchar=true)"
                               for name, columns in SOURCES.items())
    address = r"regexp_replace(upper(raw_address), '[.,]|#|APARTMENT |APT\.? |UNIT ', '', 'g')"
    for long, short in SHORT.items():
        address = f"replace({address}, ' {long}', ' {short}')"
    con.execute(rf"""
        create table cleaned as
        select row_number() over () as uid, *,
               regexp_replace(upper(strip_accents(raw_name)), '^MRS?\.? |^MS\.? |[^A-Z]', '', 'g') as name,
               regexp_replace({address}, '(\d)(ST|ND|RD|TH) ', '\1 ') as street,
               right(regexp_replace(raw_phone, '\D', '', 'g'), 10) as digits
        from ({union}) t(source, record_id, raw_name, raw_address, raw_zip, raw_phone, raw_bin, raw_child)""")
    con.execute("""
        create table records as
        with shared_phones as (select digits from cleaned group by digits having count(distinct name) > 10),
             shared_streets as (select street from cleaned group by street having count(distinct name) > 10)
        select uid, source, record_id, raw_name, raw_address, raw_zip, raw_phone, raw_bin, raw_child,
               case when name not in ('', 'UNKNOWN', 'NA') then name end as last_name,
               case when street not in (from shared_streets where street is not null) then street end as address,
               case when len(digits) = 10 and digits not in (from shared_phones where digits is not null)
                    then digits end as phone,
               case when raw_bin not like '_000000' then raw_bin end as bin,
               upper(strip_accents(raw_child)) as child
        from cleaned""")


def by_rules(con: duckdb.DuckDBPyConnection, out: Path) -> None:
    rules = keys("last_name + phone", "last_name + address", "address + phone", "bin + phone")
    settings = SettingsCreator(link_type="dedupe_only", unique_id_column_name="uid", retain_matching_columns=False,
                               blocking_rules_to_generate_predictions=rules)
    linker = Linker([DuckDBAPI(connection=con).register("records")], settings, log_level="ERROR")
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(linker.inference.deterministic_link())
    con.execute(f"""create table contributing as
                    select source, record_id,
                           min(source || ':' || record_id) over (partition by cluster_id) as household_id,
                           columns('raw_.*') from {clusters.physical_name}""")
    con.execute(f"copy (from contributing order by source, record_id) to '{out}/contributing.csv'")
    con.execute(f"""copy (select household_id, count(*) as records, count(distinct source) as sources, mode(raw_name),
                                 mode(raw_address), mode(raw_zip), string_agg(distinct raw_phone, '; ')
                          from contributing group by 1 order by sources desc, records desc) to '{out}/household.csv'""")


SCORED = Model(
    "*",
    [compare.NameComparison("last_name"), compare.LevenshteinAtThresholds("address", [1, 4]),
     compare.DamerauLevenshteinAtThresholds("phone", [1]),
     by_frequency(compare.JaroWinklerAtThresholds("child", [0.88]))],
    keys("phone", "address", "last_name + bin", "last_name + child + raw_zip"),
    keys("last_name + phone", "last_name + address"), 0.8, keys("phone", "address"), 1e7)

if __name__ == "__main__":
    connection, folder = duckdb.connect(), Path(sys.argv[2])
    connection.execute("set enable_progress_bar = false")
    folder.mkdir(parents=True, exist_ok=True)
    load(connection, Path(sys.argv[1]))
    if "--scored" in sys.argv:
        saved = Path(sys.argv[sys.argv.index("--model") + 1]) if "--model" in sys.argv else None
        link(connection, SCORED, str(folder / "contributing.csv"), saved)
    else:
        by_rules(connection, folder)
