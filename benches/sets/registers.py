"""The sets in which a list is matched to a register. The register lists each thing once, and the list need not."""

from dataclasses import replace
from random import Random
from typing import TypeVar

from . import Row, Sources
from .commerce import firm_name
from .noise import Clerk
from .people import upper
from .world import Person, Place, World

T = TypeVar("T")
SUBJECTS = "Technical,Community,State,Baptist,Beauty,Nursing,Business,Theological,Art and Design,Career".split(",")
ABBREVIATIONS = {"University": "Univ", "College": "Coll", "Community": "Cmty", "Technical": "Tech", "State": "St",
                 "Institute": "Inst", "Saint": "St", "and": "&", "Campus": "", "The": ""}


def listed(rng: Random, registered: list[T], others: list[T], rows: int) -> list[T]:
    """A fifth of the things are not in the register, and a tenth of the rows repeat another's thing."""
    once = rows - rows // 10
    things = others[:once // 5] + rng.sample(registered, once - once // 5)
    return things + rng.choices(things, k=rows - once)


def patients(rng: Random, rows: int, list_rows: int) -> Sources:
    """Some people of the list have moved or married, and those who are not in the register have relatives there."""
    def row(p: Person, clerk: Clerk) -> Row:
        first, last = clerk.names(p.first, p.last)
        born = "-".join(part.zfill(2) for part in clerk.born(p.born) if part)
        return upper({"first_name": first, "surname": last, "sex": clerk.keep(p.sex), "birth_date": born,
                      "address": clerk.address(p.home.line, 0.8), "city": clerk.keep(p.home.town.name),
                      "zip": clerk.text(p.home.postcode, 0.3)})

    world = World(rng, streets=max(50, rows // 500))
    people = world.people(rows + list_rows // 5)
    rng.shuffle(people)
    later = world.later(listed(rng, people[:rows], people[rows:], list_rows), moved=0.1, married=0.03)
    return {"register": [(p.key, row(p, Clerk(rng, 0.01, missing=0.005))) for p in people[:rows]],
            "list": [(p.key, row(p, Clerk(rng, 0.08, missing=0.04))) for p in later]}


def vendors(rng: Random, rows: int, list_rows: int) -> Sources:
    """One firm in eight is a branch of another, or has its address."""
    def row(name: str, form: str, place: Place, clerk: Clerk, short: float) -> Row:
        name = clerk.shorten(f"{name} {form}" if rng.random() > short else name, short)
        return {"company": clerk.text(name) or name, "address": clerk.address(place.line, short),
                "city": clerk.keep(place.town.name), "zip": clerk.text(place.postcode, 0.3)}

    world = World(rng, streets=max(50, rows // 200))
    firms: list[tuple[int, str, str, Place]] = []
    for key in range(rows + list_rows // 5):
        (name, form, _), place, draw = firm_name(world), replace(world.place(), unit=""), rng.random()
        if firms and draw < 0.06:
            _, name, form, _ = rng.choice(firms)
        elif firms and draw < 0.12:
            place = rng.choice(firms)[3]
        firms.append((key, name, form, place))
    rng.shuffle(firms)
    register = [(key, upper(row(name, form, place, Clerk(rng, 0.005, missing=0), 0)))
                for key, name, form, place in firms[:rows]]
    typed = [(key, row(name, form, place, Clerk(rng, 0.1, missing=0.08), 0.5))
             for key, name, form, place in listed(rng, firms[:rows], firms[rows:], list_rows)]
    return {"register": register, "list": typed}


def colleges(rng: Random, rows: int, list_rows: int) -> Sources:
    """Bare names. Most differ from another only in a campus or a subject, and the list abbreviates them."""
    def institution() -> list[str]:
        stem = rng.choice([world.zipf(world.towns).name, world.name(0), world.word(), f"Saint {world.name(0, 'M')}"])
        subject = rng.choice(SUBJECTS)
        name = rng.choice([f"{stem} {subject} College", f"{stem} {subject} Institute", f"{stem} University",
                           f"University of {stem}", f"The {stem} College", f"{stem} {subject} University"])
        campuses = [town.name for town in rng.sample(world.towns, rng.choice([0, 0, 0, 0, 2, 3, 5, 12]))]
        return [f"{name}-{campus}{rng.choice(['', '', ' Campus'])}" for campus in campuses] or [name]

    def as_typed(name: str) -> str:
        words = name.replace("-", rng.choice([" - ", " at ", ", ", " "])).split()
        short = rng.choice([0, 0, 0.5, 1])
        words = [ABBREVIATIONS.get(word, word) if rng.random() < short else word for word in words]
        return Clerk(rng, 0.1, missing=0).text(" ".join(filter(None, words)))

    world = World(rng, towns=400, streets=4)
    names: list[str] = []
    while len(names) < rows + list_rows // 5:
        names += [name for name in institution() if world.claim(name.removesuffix(" Campus"))]
    rng.shuffle(names)
    things = list(enumerate(names))
    return {"register": [(key, {"name": name}) for key, name in things[:rows]],
            "list": [(key, {"name": as_typed(name)})
                     for key, name in listed(rng, things[:rows], things[rows:], list_rows)]}
