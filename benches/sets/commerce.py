"""The sets whose records are restaurants, firms and products."""

from dataclasses import replace
from random import Random

from . import Row, Sources
from .noise import Clerk
from .world import World

# the label in one guide, those in the other, and words that such places have in their names
CUISINES = [[part.split(",") for part in line.split(":")] for line in """American:American (New),Diners:Grill,Tavern
Italian:Italian,Pizza:Trattoria,Cucina|French:French (Classic),French Bistro:Bistro,Brasserie|Seafood:Seafood:Oyster Bar
Asian:Chinese,Japanese,Thai:Garden,Palace,Noodle House|Mexican:Mexican,Tex-Mex:Cantina,Taqueria
Steak Houses:Steakhouses:Chop House,Grill|Cafes:Coffee Shops,Delis:Cafe,Deli""".replace("\n", "|").split("|")]
ADJECTIVES = "Golden Blue Royal United Red Green First Silver Grand Little Old Northern Central Premier Pacific".split()
NOUNS = "Star Oak River Crown Eagle Summit Harbor Lotus Anchor Bridge Olive Lantern Fox Stone Valley Moon".split()
TRADES = {trade: words.split() for trade, words in {
    "Construction": "Construction Builders Roofing Electrical", "Retail": "Trading Supply Stores Motors",
    "Professional services": "Consulting Associates Partners Management", "Transport": "Logistics Freight Haulage",
    "Manufacturing": "Manufacturing Engineering Plastics", "Technology": "Systems Software Networks",
    "Real estate": "Properties Holdings Realty", "Health": "Medical Dental Care", "Food": "Foods Catering"}.items()}
LEGAL_FORMS = ["LLC", "Incorporated", "Limited", "Corporation", "Company", "LLP"]
# the names of a kind, its typical price, the unit of its size, and its sizes
KINDS = [("LED TV,Television", 600, "inch", "32 43 55 65"), ("Monitor,LCD Display", 250, "inch", "22 24 27 32"),
         ("Microwave Oven,Microwave", 140, "litre", "20 25 30"), ("Headphones,Headset", 90, "mm", "30 40 50"),
         ("Portable Drive,External SSD", 110, "GB", "256 512 1024"), ("Speaker,Sound System", 160, "watt", "20 40 80"),
         ("Digital Camera,Camera", 450, "megapixel", "16 20 24"), ("Refrigerator,Fridge", 900, "litre", "250 320 410"),
         ("Vacuum Cleaner,Vacuum", 200, "watt", "600 900"), ("Coffee Maker,Coffee Machine", 80, "cup", "4 10 12")]
UNITS = {"inch": '"', "litre": "L", "megapixel": "MP", "watt": "W"}
COLOURS = {"Black": "Blk", "White": "Wht", "Silver": "Slv", "Gray": "Grey", "Red": "Red", "Blue": "Blu"}
FEATURES = """energy saving mode,one-touch controls,a compact design,a two-year warranty,quiet operation,easy setup,a
scratch-resistant finish,automatic shut-off,a backlit panel,a companion app,recycled materials,a detachable cable,an
illustrated guide,overheat protection,a reinforced frame,low standby power""".replace("\n", " ").split(",")


def trade_name(world: World) -> str:
    rng, surname = world.rng, world.name(world.community())
    return rng.choice([surname, surname, world.word(), f"{world.zipf(ADJECTIVES)} {world.zipf(NOUNS)}",
                       f"{surname} and {world.name(0)}"])


def firm_name(world: World, stem: str = "") -> tuple[str, str, str]:
    """The name, its legal form and the industry."""
    rng, industry = world.rng, world.zipf(list(TRADES))
    initials = "".join(rng.choices("ABCDEGHJKLMPRSTW", k=3))
    stem = stem or (initials if rng.random() < 0.1 else trade_name(world))
    extra = rng.choice([""] * 6 + [" Services", " Group", " International"])
    return f"{stem} {rng.choice(TRADES[industry])}{extra}", world.zipf(LEGAL_FORMS), industry


def restaurants(rng: Random) -> Sources:
    world = World(rng, towns=5, streets=50)
    districts = {street: rng.choice([f"{town.name} City", f"West {town.name}", world.word(), town.name, town.name])
                 for town in world.towns for street in town.streets}
    hotels = [(f"{world.word()} Hotel", replace(world.place(), unit="")) for _ in range(22)]
    chains = [(trade_name(world), cuisine, rng.choice(cuisine[2])) for cuisine in rng.choices(CUISINES, k=20)]
    sources: Sources = {"guide_a": [], "guide_b": []}
    for key in range(740):
        cuisine, place, hotel = world.zipf(CUISINES), replace(world.place(), unit=""), ""
        while not world.claim(stem := rng.choice([trade_name(world), f"{world.name(0, rng.choice('MF'))}'s"])):
            pass
        kind, draw = rng.choice([*cuisine[2], "Restaurant", ""]), rng.random()
        if draw < 0.1:
            stem, cuisine, kind = rng.choice(chains)
        elif draw < 0.2:
            hotel, site = rng.choice(hotels)
            place = site if rng.random() < 0.45 else replace(site, phone=world.phone(site.town))
        if key < 500:
            clerk = Clerk(rng, 0.03, missing=0.005)
            sources["guide_a"].append((key, {
                "name": f"{stem} {kind}".strip(), "address": clerk.address(place.line, 0.3), "city": place.town.name,
                "phone": clerk.phone(place.phone, "{}/{}-{}"), "cuisine": cuisine[0][0]}))
        if key >= 390:
            clerk, district = Clerk(rng, 0.05, missing=0.005), districts[place.street, place.postcode]
            name = clerk.shorten(rng.choice([f"{stem} {kind}"] * 4 + [stem, f"{kind} {stem}"]), 0.7)
            name += f" at the {hotel}" if hotel and rng.random() < 0.4 else f" ({district})" * (draw < 0.04)
            line = place.line + f" near {rng.choice(place.town.streets)[0]}" * (rng.random() < 0.15)
            sources["guide_b"].append((key, {
                "name": clerk.text(name) or name, "address": clerk.address(line, 0.9), "city": district,
                "phone": clerk.phone(world.phone(place.town) if rng.random() < 0.1 else place.phone, "{}-{}-{}"),
                "cuisine": rng.choice((rng.choice(CUISINES) if rng.random() < 0.1 else cuisine)[1])}))
    return sources


def firms(rng: Random) -> Sources:
    world, stem = World(rng, towns=40, streets=120), ""
    offices, site = [world.place() for _ in range(60)], world.place()
    table: list[tuple[int, Row]] = []
    while len(table) < 8_000:
        sister = bool(stem) and rng.random() < 0.04  # of the last firm: its first word, its address and its phone
        name, form, industry = firm_name(world, stem if sister else "")
        if not sister:
            site = replace(world.place(), unit="")
            if rng.random() < 0.3:
                office = world.zipf(offices)
                site = replace(office, unit=f"Suite {rng.randint(1, 12)}{rng.randint(0, 20):02}",
                               phone=office.phone if rng.random() < 0.08 else world.phone(office.town))
        if not world.claim((name, site.town.name)):
            continue
        key, stem, tax = next(world.keys), name.split()[0], str(rng.randrange(10**8, 10**9))
        other_site = replace(world.place(site.town), unit="") if rng.random() < 0.2 else site
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 3, 4, 5])):
            clerk, place, words = Clerk(rng, 0.08, 0.06), site if rng.random() < 0.7 else other_site, name.split()
            if len(words) > 2 and clerk.errs(2):
                words.pop(rng.choice([-1, -1, -2]))
            legal = rng.choice([form] * 6 + ["", "", "", rng.choice(LEGAL_FORMS)])
            written = clerk.shorten(" ".join([*words, legal]), 0.55)
            written = (clerk.text(written) or written) + "." * (written.endswith(("Inc", "Ltd")) and rng.random() < 0.5)
            number = clerk.text(tax, 0.3) * (rng.random() < 0.425)
            table.append((key, {
                "company_name": written.upper() if rng.random() < 0.2 else written,
                "address": clerk.address(place.line, 0.6), "town": clerk.text(place.town.name, 0.4),
                "postcode": clerk.text(place.postcode, 0.4),
                "phone": clerk.phone(place.phone if rng.random() < 0.85 else world.phone(place.town),
                                     "{}-{}-{}", "({}) {}-{}", "{}{}{}") * (rng.random() < 0.8),
                "tax_number": number and rng.choice([number, f"{number[:2]}-{number[2:]}"]),
                "industry": clerk.keep(rng.choice(list(TRADES)) if rng.random() < 0.12 else industry)}))
    return {"firms": table[:8_000]}


def products(rng: Random) -> Sources:
    world = World(rng, towns=1)
    brands = [(world.word(rng.choice([0, 1, 3])), rng.sample(KINDS, 3)) for _ in range(40)]
    sources: Sources = {"shop_a": [], "shop_b": []}
    while len(sources["shop_a"]) < 1_000:
        brand, kinds = world.zipf(brands)
        names, price, unit, sizes = rng.choice(kinds)
        prefix, digits = "".join(rng.choices("ABCDHKLMPRSTVWX", k=rng.choice([2, 3]))), str(rng.randint(10, 999))
        if not world.claim(prefix + digits):
            continue
        features, level = rng.sample(FEATURES, 7), price * rng.lognormvariate(0, 0.4)
        by_colour, size, colour = rng.random() < 0.5, rng.choice(sizes.split()), world.zipf(list(COLOURS))
        for variant in rng.sample(range(6), rng.choice([1, 1, 2, 2, 3, 4])):  # siblings, one character apart
            if by_colour:
                colour = list(COLOURS)[variant]
            else:
                size = sizes.split()[variant * len(sizes.split()) // 6]
            number, tail = (digits + "0", "BWSGRL"[variant]) if by_colour else (f"{digits}{variant}", "X")
            key, cost = next(world.keys), level * (1 if by_colour else 1 + variant / 8)
            for shop in rng.choices([(0, 1), (0,), (1,), (0, 1, 1)], [82, 8, 8, 2])[0]:
                kind = names.split(",")[shop and rng.random() < 0.6]
                code = rng.choice(["{}-{}{}", "{}{}{}", "{} {} {}", "{}{}/{}"][:4 if shop else 2])
                code = code.format(prefix, number, tail)
                measure = size + UNITS.get(unit, unit) if shop else f"{size} {unit}"
                shade = COLOURS[colour] if shop and rng.random() < 0.4 else colour
                listed = code * (rng.random() < (0.85 if shop else 0.95))
                measure, shade = (part * (rng.random() < 0.8) for part in (measure, shade))
                parts = [brand, listed, kind, measure, shade] if shop else [brand, measure, shade, kind, listed]
                title = " ".join(filter(None, parts)) + rng.choice([""] * 8 + [" - New", " (Free Shipping)"]) * shop
                points = rng.sample(features, rng.randint(3, 7))
                text = (f"{kind} / {' / '.join(points)} / {colour} finish" if shop else
                        f"The {brand} {code} is a {size} {unit} {kind.lower()} in {colour.lower()} for everyday use. "
                        f"It comes with {', '.join(points[1:])} and {points[0]}.")
                asked = f"{round(cost * rng.lognormvariate(0, 0.1)) - 0.01:.2f}"
                sources["shop_b" if shop else "shop_a"].append((key, {
                    "title": title.upper() if shop and rng.random() < 0.15 else title,
                    "description": text * (rng.random() < (0.45 if shop else 0.8)),
                    "price": ("$" * shop + asked) * (rng.random() < 0.85)}))
    return sources
