"""The generators behind make_sets.py. Each set is a function from a random generator to its sources."""

Row = dict[str, str]
Sources = dict[str, list[tuple[int, Row]]]  # file stem: its rows, each with its true entity
