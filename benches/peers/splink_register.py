#!/usr/bin/env python3
"""Splink's `link_only` on a list and a register of people, trained without labels.

    benches/peers/splink_register.py FOLDER OUT.csv

FOLDER is as benches/make_register.py writes it. OUT.csv gets record_id, match and score, with a row for each
record of the list. Each takes its likeliest row of the register, if that reaches the threshold.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator
from splink_models import by_frequency, keys, street_address, words

THRESHOLD = 0.5
COLUMNS = (f"id, {words('first_name')} as first_name, {words('surname')} as surname, sex, birth_date, "
           f"{words('address')} as address, nullif(regexp_extract(address, '^[0-9]+'), '') as house, zip")
COMPARISONS = [
    compare.NameComparison("first_name"), compare.NameComparison("surname"),
    compare.DateOfBirthComparison("birth_date", input_is_string=True), compare.ExactMatch("sex"), street_address(),
    by_frequency(compare.ExactMatch("zip")),
]
BLOCKS = keys("birth_date", "first_name + surname", "zip + house + left(first_name, 1)", "address + left(surname, 1)")


def run(folder: Path, out: str) -> None:
    con = duckdb.connect()
    con.execute("set enable_progress_bar = false")
    for name in ("list", "register"):
        con.execute(f"create table {name} as select {COLUMNS} from read_csv('{folder / name}.csv', all_varchar=true)")
    settings = SettingsCreator(link_type="link_only", unique_id_column_name="id", comparisons=COMPARISONS,
                               blocking_rules_to_generate_predictions=BLOCKS, retain_matching_columns=False)
    database = DuckDBAPI(connection=con)
    linker = Linker([database.register("list"), database.register("register")], settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match(keys("first_name + surname + birth_date"), 0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for block in keys("birth_date + zip", "first_name + surname"):
        linker.training.estimate_parameters_using_expectation_maximisation(
            block, estimate_without_term_frequencies=True)
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD).physical_name
    con.sql(f"""select id as record_id, 'register:' || arg_max(id_r, match_weight) as "match",
                       max(match_probability) as score
                from list left join {pairs} on id = id_l group by id""").write_csv(out, header=True)


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2])
