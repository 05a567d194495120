#!/usr/bin/env python3
"""Splink on a labelled set, trained without labels, with a model written for that set.

    benches/peers/splink_models.py FOLDER OUT.csv

FOLDER holds one CSV per source, each with a column `id`. Its name picks the model: chicago_sites,
dblp_acm, febrl3 or historical_50k.

Writes source, record_id, entity_id, for benches/score.py. The models for historical_50k and febrl3 follow
the choices in Splink's own examples; the other two are plain first attempts.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import splink.comparison_level_library as level
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink.internals.blocking_rule_creator import BlockingRuleCreator
from splink.internals.comparison_creator import ComparisonCreator


@dataclass
class Model:
    columns: str  # SQL select list over the source's text columns
    comparisons: list[ComparisonCreator]
    blocks: list[BlockingRuleCreator]
    sure_rules: list[BlockingRuleCreator]  # near-certain matches, which set the prior
    sure_recall: float
    training_blocks: list[BlockingRuleCreator]
    sampled_pairs: float = 1e6


def keys(*specs: str) -> list[BlockingRuleCreator]:
    return [block_on(*spec.split(" + ")) for spec in specs]


def by_frequency(comparison: ComparisonCreator) -> ComparisonCreator:
    return comparison.configure(term_frequency_adjustments=True)


def words(column: str) -> str:
    undotted = f"regexp_replace(lower({column}), '[''.]', '', 'g')"
    return f"nullif(trim(regexp_replace({undotted}, '[^a-z0-9]+', ' ', 'g')), '')"


def word_list(column: str) -> str:
    return f"list_distinct(string_split({words(column)}, ' '))"


def shared_words(name: str) -> ComparisonCreator:
    overlap = f"len(list_intersect({name}_words_l, {name}_words_r)) / least(len({name}_words_l), len({name}_words_r))"
    return compare.CustomComparison(output_column_name=name, comparison_levels=[
        level.NullLevel(name), level.ExactMatchLevel(name, term_frequency_adjustments=True),
        level.CustomLevel(f"{overlap} >= 1"), level.JaroWinklerLevel(name, 0.92),
        level.CustomLevel(f"{overlap} >= 0.7"), level.CustomLevel(f"{overlap} >= 0.4"), level.ElseLevel()])


def street_address() -> ComparisonCreator:
    return compare.CustomComparison(output_column_name="address", comparison_levels=[
        level.NullLevel("address"), level.ExactMatchLevel("address"),
        level.CustomLevel("house_l = house_r and jaro_winkler_similarity(address_l, address_r) >= 0.85"),
        level.CustomLevel("house_l = house_r"), level.JaroWinklerLevel("address", 0.88), level.ElseLevel()])


def place(name: str) -> str:
    return (f"{words(name)} as name, {word_list(name)} as name_words, {words('address')} as address, "
            "nullif(regexp_extract(trim(address), '^[0-9]+'), '') as house")


MODELS = {
    "historical_50k": Model(
        "first_name, surname, dob, birth_place, postcode, occupation, first_name || ' ' || surname as both_names",
        [compare.ForenameSurnameComparison("first_name", "surname", forename_surname_concat_col_name="both_names"),
         compare.DateOfBirthComparison("dob", input_is_string=True), compare.PostcodeComparison("postcode"),
         by_frequency(compare.ExactMatch("birth_place")), by_frequency(compare.ExactMatch("occupation"))],
        keys("left(first_name, 3) + left(surname, 4)", "left(first_name, 2) + left(surname, 2) + left(dob, 4)",
             "dob + surname", "dob + first_name", "dob + birth_place", "postcode + first_name", "postcode + surname",
             "left(postcode, 3) + dob", "left(postcode, 3) + first_name", "left(postcode, 3) + surname"),
        keys("first_name + surname + dob", "left(first_name, 2) + surname + left(postcode, 2)", "dob + postcode"),
        0.6, keys("first_name + surname", "dob"), 1e7),
    "febrl3": Model(
        "* exclude (id)",
        [compare.NameComparison("given_name"), compare.NameComparison("surname"),
         compare.DateOfBirthComparison("date_of_birth", input_is_string=True, datetime_format="%Y%m%d"),
         compare.DamerauLevenshteinAtThresholds("soc_sec_id", [2]),
         *(by_frequency(compare.ExactMatch(c)) for c in ("street_number", "postcode", "state")),
         *(compare.JaroWinklerAtThresholds(c, [0.92, 0.8]) for c in ("address_1", "address_2", "suburb"))],
        keys("soc_sec_id", "given_name", "surname", "date_of_birth", "postcode"),
        keys("soc_sec_id", "given_name + surname + date_of_birth"), 0.9, keys("date_of_birth", "postcode")),
    "chicago_sites": Model(
        place('"Site name"') + ", zip as zip, phone as phone",
        [shared_words("name"), street_address(), by_frequency(compare.ExactMatch("zip")),
         by_frequency(compare.LevenshteinAtThresholds("phone", [1]))],
        keys("phone", "house", "name", "zip + left(name, 4)"), keys("phone + house", "name + house"), 0.8,
        keys("phone", "house")),
    "dblp_acm": Model(
        f"{words('title')} as title, {word_list('title')} as title_words, {words('authors')} as authors, "
        f"{word_list('authors')} as authors_words, year",
        [shared_words("title"), shared_words("authors"), by_frequency(compare.ExactMatch("year"))],
        keys("left(title, 8)", "right(title, 8)", "left(authors, 6) + year"), keys("title + year"), 0.9,
        keys("left(title, 12)", "left(authors, 12)")),
}


def train(linker: Linker, model: Model) -> None:
    linker.training.estimate_probability_two_random_records_match(model.sure_rules, model.sure_recall)
    linker.training.estimate_u_using_random_sampling(max_pairs=model.sampled_pairs, seed=1)
    for block in model.training_blocks:
        linker.training.estimate_parameters_using_expectation_maximisation(
            block, estimate_without_term_frequencies=True)


def link(con: duckdb.DuckDBPyConnection, model: Model, out: str, saved: Path | None = None) -> None:
    """Clusters the table `records`, which has the columns uid, source and record_id beside the model's.

    It trains the model, unless the file `saved` has it from an earlier call.
    """
    records = [DuckDBAPI(connection=con).register("records")]
    if saved and saved.exists():
        linker = Linker(records, str(saved), log_level="ERROR")
    else:
        settings = SettingsCreator(link_type="dedupe_only", unique_id_column_name="uid", comparisons=model.comparisons,
                                   blocking_rules_to_generate_predictions=model.blocks, retain_matching_columns=False)
        linker = Linker(records, settings, log_level="ERROR")
        train(linker, model)
        if saved:
            linker.misc.save_model_to_json(str(saved))
    pairs = linker.inference.predict(threshold_match_probability=0.95)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold_match_probability=0.95)
    clusters.as_duckdbpyrelation().project("source, record_id, cluster_id as entity_id").write_csv(out, header=True)


def run(folder: Path, model: Model, out: str) -> None:
    con = duckdb.connect()
    con.execute("set enable_progress_bar = false")
    selects = [f"select '{path.stem}' as source, id as record_id, {model.columns} "
               f"from read_csv('{path}', all_varchar=true)"
               for path in sorted(folder.glob("*.csv")) if path.stem != "truth"]
    con.execute(f"create table records as select row_number() over () as uid, * from ({' union all '.join(selects)})")
    link(con, model, out)


if __name__ == "__main__":
    run(Path(sys.argv[1]), MODELS[Path(sys.argv[1]).name], sys.argv[2])
