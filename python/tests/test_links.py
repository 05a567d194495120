"""The tables `links` and `matches`, and a lookup's scores."""

import pyarrow as pa
import pytest

import idemlink

RULES = """
    job.links = true
    sources = { register = { id = "id", reference = true }, s.id = "id" }
    fields = { name = "exact", zip = "exact" }
    entities.firm.match = { exact = "same(name, zip)", near = "same(zip) and levenshtein(name) <= 2" }
    entities.firm.review.namesakes = "same(name)"
"""
SOURCES = {
    "register": pa.table({"id": ["1", "2"], "name": ["alder", "alden"], "zip": ["1", "1"]}),
    "s": pa.table({"id": ["1", "2"], "name": ["alder", "alden"], "zip": ["1", "9"]}),
}


def rows(table):
    return [tuple(row.values()) for row in table.to_arrow().to_pylist()]


def test_scores_are_numbers_and_a_missing_match_is_null():
    outcome = idemlink.Linker(RULES).link(SOURCES)
    assert rows(outcome["links"]) == [("firm", "register:1", "s:1", "exact", 1.0)]
    assert rows(outcome["matches"]) == [
        ("firm", "s", "1", "register:1", 1.0, "register:2", 0.7361),
        ("firm", "s", "2", None, None, "register:2", 0.5),
    ]


def test_a_table_that_the_rules_do_not_ask_for_names_its_key():
    outcome = idemlink.Linker(RULES.replace("true", "false")).link(SOURCES)
    for name, key in [("links", "links = true"), ("matches", "reference = true")]:
        assert name not in outcome
        with pytest.raises(KeyError, match=key):
            outcome[name]


def test_a_lookup_has_a_score_and_misses(tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    job = idemlink.Job(tmp_path / "rules.toml")
    job.run(SOURCES)
    (answer,) = job.resolver().lookup({"name": "alder", "zip": "1"}, "s")["entities"]
    assert answer["score"] == 1.0
    assert [(miss["record"], miss["score"]) for miss in answer["misses"]] == [("register:2", 0.9444)]
