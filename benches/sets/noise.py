"""What goes wrong between the truth and a record."""

import random
import unicodedata
from datetime import date

from .words import NICKNAMES, SHORT

KEYBOARD = ["1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"]
NEIGHBOURS = {key: row[max(0, at - 1):at] + row[at + 1:at + 2] for row in KEYBOARD for at, key in enumerate(row)}
MISREAD = [pair.split(":") for pair in "m:rn rn:m l:1 o:0 e:c h:b u:v i:l d:cl S:5 B:8 O:Q 1:7 3:8 5:6 0:8".split()]
MISHEARD = [pair.split(":") for pair in "ph:f ck:k y:i ie:y ll:l tt:t nn:n z:s son:sen ey:y C:K ee:ea an:en".split()]


def plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


class Clerk:
    """Enters one record. Its errors come together: one clerk in eight is several times as careless."""

    def __init__(self, rng: random.Random, rate: float, missing: float = 0.02) -> None:
        self.rng, self.missing = rng, missing
        self.rate = rate * (3.8 if rng.random() < 0.125 else 0.6)

    def errs(self, weight: float = 1) -> bool:
        return self.rng.random() < min(0.85, self.rate * weight)

    def typo(self, text: str) -> str:
        if len(text) < 3:
            return text
        rng = self.rng
        fits = [pair for pair in rng.choice([MISREAD, MISHEARD, [], []]) if pair[0] in text]
        if fits:
            right, wrong = rng.choice(fits)
            return text.replace(right, wrong, 1)
        at = rng.randrange(0 if rng.random() < 0.3 else 1, len(text) - 1)
        this, after = text[at], text[at + 1]
        near = rng.choice(NEIGHBOURS.get(this.lower(), "e"))
        near = near.upper() if this.isupper() else near
        edits = [near + after, after + this] + ([] if text.isdigit() else [after, this + near + after])
        return text[:at] + rng.choice(edits) + text[at + 2:]

    def keep(self, text: str) -> str:
        return "" if self.rng.random() < self.missing else text

    def text(self, text: str, weight: float = 1) -> str:
        for odds in (weight, weight / 5):
            text = self.typo(text) if self.errs(odds) else text
        return self.keep(text)

    def names(self, first: str, last: str) -> tuple[str, str]:
        if self.errs(2):
            first = NICKNAMES.get(first, first)
        if self.errs(0.25):
            first = first[0]
        if self.errs(0.25):
            first, last = last, first
        if self.rng.random() < 0.5:
            first, last = plain(first), plain(last)
        return self.text(first), self.text(last)

    def born(self, born: date, weight: float = 0.6) -> list[str]:
        """Year, month and day, which after an error need not be a real date."""
        rng, year, month, day = self.rng, born.year, born.month, born.day
        if self.errs(weight):
            year, month, day = rng.choice([
                (year + rng.choice([-10, -1, 1]), month, day), (rng.randint(1935, 2005), month, day),
                (year, rng.randint(1, 12), day), (year, month, rng.randint(1, 28)),
                (year, day, month) if day <= 12 else (year, month, day - 10), (year, 1, 1)])
        return [str(year), str(month), str(day)] if self.keep("date") else ["", "", ""]

    def shorten(self, text: str, share: float) -> str:
        words = (SHORT.get(word, word) if self.rng.random() < share else word for word in text.split())
        return " ".join(words).replace("# ", "#")

    def address(self, line: str, short: float) -> str:
        if self.errs(2):
            line = line.split(" Apt ")[0].split(" Suite ")[0]
        return self.text(self.shorten(line, short))

    def phone(self, digits: str, *forms: str) -> str:
        digits = self.text(digits, 0.3)
        return digits and self.rng.choice(forms).format(digits[:3], digits[3:6], digits[6:])
