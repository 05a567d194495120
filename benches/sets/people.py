"""The sets whose records are people."""

from dataclasses import replace
from random import Random

from . import Row, Sources
from .commerce import firm_name
from .noise import Clerk, plain
from .world import Person, World

PHONE_FORMS = ("{}-{}-{}", "({}) {}-{}", "{}{}{}", "+1 {} {} {}")


def upper(row: Row) -> Row:
    return {column: plain(value).upper() for column, value in row.items()}


def two_views(world: World, people: list[Person], size: int, moved: float, married: float) -> list[list[Person]]:
    """Two lists of `size`, the second at a later time. Half of what each lacks is whole households."""
    lacking = len(people) - size
    ends = lacking // 2
    middle = world.rng.sample(range(ends, len(people) - ends), len(people) - 2 * ends)
    gone = [{*range(ends), *middle[:lacking - ends]},
            {*range(len(people) - ends, len(people)), *middle[lacking - ends:2 * (lacking - ends)]}]
    views = [people, world.later(people, moved, married)]
    return [[p for at, p in enumerate(view) if at not in skip] for view, skip in zip(views, gone, strict=True)]


def census(rng: Random) -> Sources:
    def row(p: Person, patient: bool) -> Row:
        clerk = Clerk(rng, 0.07 if patient else 0.1)
        first, last = clerk.names(p.middle if p.middle and clerk.errs(0.2) else p.first, p.last)
        year, month, day = clerk.born(p.born)
        male = (p.sex == "M") != clerk.errs(0.1)
        return upper({"FNAME": first, "SNAME": last, "DOB_D": day, "DOB_M": month, "DOB_Y": year,
                      "SEX": clerk.keep(("21" if patient else "FM")[male]),
                      "ADDR": clerk.address(p.home.line, 0.7 if patient else 0.1),
                      "PCODE": clerk.text(p.home.postcode, 0.4)})

    world = World(rng, towns=25, streets=200)
    counted, patients = two_views(world, world.people(13_200), 12_000, moved=0.08, married=0.02)
    return {"census": [(p.key, row(p, False)) for p in counted], "patients": [(p.key, row(p, True)) for p in patients]}


def survey(rng: Random) -> Sources:
    def row(p: Person) -> Row:
        clerk = Clerk(rng, 0.28)
        first, last = clerk.names(p.first, p.last)
        return upper({"surname": last, "first_name": first, "middle_initial": "" if clerk.errs() else p.middle[:1],
                      "house_number": clerk.text(str(p.home.number), 0.3), "street": clerk.address(p.home.street, 0.9)})

    world = World(rng, towns=1, streets=9)
    views = two_views(world, world.people(470), 400, moved=0.02, married=0.01)
    return {name: [(p.key, row(p)) for p in view] for name, view in zip(["first", "second"], views, strict=True)}


def register(rng: Random, rows: int) -> Sources:
    def row(p: Person, rate: float) -> Row:
        clerk = Clerk(rng, rate, missing=0)
        year, month, day = clerk.born(p.born, 1.2)
        middle, other = ("" if clerk.errs() else name for name in (p.middle, p.other_last))
        return upper({"given1": clerk.text(p.first), "given2": middle or "NA", "surname1": clerk.text(p.last),
                      "surname2": other or "NA", "yr": year, "mo": month, "dy": day})

    people = [replace(p, middle=p.middle * (rng.random() < 0.08), other_last=p.other_last * (rng.random() < 0.015))
              for p in World(rng, tail=0.03).people(rows - rows // 10, whole_households=False)]
    table = [(p.key, row(p, 0.01)) for p in people]
    for at in rng.sample(range(len(people)), rows // 10):
        while (again := row(people[at], 0.2)) == table[at][1]:
            pass
        table.append((people[at].key, again))
    return {"register": table}


def voters(rng: Random) -> Sources:
    def row(p: Person, years_on: int) -> Row:
        clerk = Clerk(rng, 0.025, missing=0.002)
        first, last = clerk.names(p.first, p.last)
        listed = (p.key in has_phone) != (rng.random() < 0.1)
        return upper({"first": first, "middle": p.middle[:1] if rng.random() < 0.15 else p.middle, "last": last,
                      "suffix": p.suffix * (rng.random() < (0.85 if p.suffix == "Jr" else 0.4)),
                      "age": str(p.age + years_on), "sex": "U" if clerk.errs(0.5) else p.sex,
                      "street_address": clerk.address(p.home.line, 0.97), "city": p.home.town.name,
                      "zip": clerk.text(p.home.postcode, 0.3), "phone": clerk.phone(p.phone, "{}{}{}") * listed})

    world = World(rng, towns=30)
    people = world.people(17_500, min_age=18)
    has_phone = {p.key for p in people if rng.random() < 0.5}
    earlier, later = two_views(world, people, 15_000, moved=0.19, married=0.05)
    return {"earlier": [(p.key, row(p, 0)) for p in earlier], "later": [(p.key, row(p, 2)) for p in later]}


def customers(rng: Random) -> Sources:
    world, table = World(rng, towns=35), []
    people = world.people(400, min_age=18, whole_households=False)
    for before, after in zip(people, world.later(people, moved=0.3, married=0.15), strict=True):
        emails = [world.email(before), world.email(after)]
        for _ in range(rng.randint(1, 7)):
            clerk, p = Clerk(rng, 0.18, missing=0.175), before if rng.random() < 0.7 else after
            first, last = clerk.names(p.first, p.last)
            table.append((p.key, {"first_name": first, "surname": last,
                                  "birth_date": "-".join(part.zfill(2) for part in clerk.born(p.born) if part),
                                  "city": clerk.text(p.home.town.name, 0.6),
                                  "email": clerk.text(emails[rng.random() < 0.12], 0.6)}))
    return {"customers": table[:1000]}


def contacts(rng: Random) -> Sources:
    def job(p: Person) -> tuple[str, str, str]:
        employer, switchboard = world.zipf(employers)
        host = "".join(filter(str.isalpha, "".join(plain(employer).lower().split()[:2]))) + ".example"
        return employer, switchboard, world.email(p, host)

    def row(p: Person, split: bool) -> Row:
        clerk = Clerk(rng, 0.07, missing=0.12)
        first, last = Clerk(rng, 0.09, missing=0).names(p.first, p.last)
        initial = p.middle[:1] * (rng.random() < 0.6)
        employer, switchboard, email = job(p) if split and rng.random() < 0.1 else jobs[p.key]
        email = clerk.text(world.email(p) if split and rng.random() < 0.25 else email, 0.4)
        phone = clerk.phone(switchboard if rng.random() < 0.45 else p.phone, *PHONE_FORMS[:4 if split else 1])
        employer = clerk.text(clerk.shorten(employer.rsplit(" ", split and rng.random() < 0.5)[0], 0.5))
        if split:
            return {"first_name": first, "middle_name": initial, "last_name": last, "email_address": email,
                    "telephone": phone, "company": employer}
        return {"name": f"{last}, {first}" + (initial and f" {initial}."), "email": email, "phone": phone,
                "employer": employer}

    world = World(rng, towns=20)
    employers = [(" ".join(firm_name(world)[:2]), world.place().phone) for _ in range(450)]
    people = world.people(4_200, min_age=20, whole_households=False)
    jobs = {p.key: job(p) for p in people}
    crm, events = two_views(world, people, 3_000, moved=0.05, married=0.04)
    return {"crm": [(p.key, row(p, False)) for p in crm], "events": [(p.key, row(p, True)) for p in events]}


def unique(rng: Random, rows: int, only: tuple[str, ...] = ()) -> Sources:
    """No two rows are the same person, so every link is a false one."""
    def row(p: Person) -> Row:
        clerk = Clerk(rng, 0.02, missing=0.01)
        first, last = clerk.names(p.first, p.last)
        full = {"first_name": first, "middle_name": p.middle, "surname": last, "sex": clerk.keep(p.sex),
                "birth_date": clerk.keep(p.born.isoformat()), "address": clerk.address(p.home.line, 0.8),
                "city": p.home.town.name, "state": p.home.town.state, "zip": clerk.keep(p.home.postcode),
                "phone": clerk.phone(p.phone, PHONE_FORMS[0]) * (rng.random() < 0.85)}
        return {column: full[column] for column in only or full}

    return {"people": [(p.key, row(p)) for p in World(rng).people(rows)]}


def tiny(rng: Random) -> Sources:
    world, table = World(rng, towns=5), []
    people = [(p, world.email(p)) for p in world.people(15, min_age=18, whole_households=False)]
    for at, (p, email) in enumerate(people + people[:5]):
        clerk = Clerk(rng, 0.02, missing=0.05) if at < 15 else Clerk(rng, 0.35, missing=0.2)
        name = " ".join(Clerk(rng, 0.02 if at < 15 else 0.5, missing=0).names(p.first, p.last))
        table.append((p.key, {"name": name, "email": clerk.text(email, 0.5),
                              "phone": clerk.phone(p.phone, *PHONE_FORMS), "city": clerk.text(p.home.town.name, 0.5),
                              "notes": {2: "call after 5pm", 11: "prefers email"}.get(at, "")}))
    return {"list": table}
