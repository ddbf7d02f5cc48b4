"""A generated corpus, and random queries whose right answers are worked out in plain Python.

Nothing here calls the compiler: this is a second reading of docs/language.md.
"""

import fnmatch
import itertools
import math
import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache

SCHEMA = {
    "default_fields": ["title", "body"],
    "fields": {
        "serial": {"Integer": {}},
        "title": {"Text": {}},
        "body": {"Text": {}},
        "tag": {"Text": {"analyzer": "keyword"}},
        "level": {"Integer": {}},
        "big": {"Integer": {}},
        "price": {"Float": {}},
        "open": {"Boolean": {}},
        "created": {"DateTime": {}},
        "place": {"Geo": {}},
        "position": {"Geo3d": {}},
        # Any vector field turns on the engine's rewriting of query strings; `tag` ends in its name.
        "ag": {"Flat": {"dimension": 2}},
    },
}
_SYLLABLES = ["an", "or", "ka", "lo", "mi", "ru", "st", "ve"]
WORDS = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)]
random.Random(0).shuffle(WORDS)
WORDS[5:5] = ["android", "orange", "nothing", "東京上空のドローン", "東京", "café"]
_WEIGHTS = list(itertools.accumulate(1 / (rank + 3) for rank in range(len(WORDS))))
STOP_WORDS = ["the", "of", "with"]
TAGS = ["c++", "Asia/Tokyo", "x-ray", "x-men", "AND", "a:b", "two words", "C:\\dir", "JP", "jp"]
AWKWARD_TAGS = ['say "hi"', " lead", "a  b", "f() x", "ag:x", "rock and or roll", "x" * 70]
START = datetime(2023, 11, 1, tzinfo=UTC)
_PLACES = [(35, 139), (-17, 179.5), (-17, -179.5), (88, 10), (-89, -120), (70, 20), (0, 0)]


def ecef(lat, lon, altitude=0.0):
    flattening = 1 / 298.257223563
    squared = flattening * (2 - flattening)
    lat, lon = math.radians(lat), math.radians(lon)
    radius = 6378137 / math.sqrt(1 - squared * math.sin(lat) ** 2)
    across = (radius + altitude) * math.cos(lat)
    up = (radius * (1 - squared) + altitude) * math.sin(lat)
    return across * math.cos(lon), across * math.sin(lon), up


def ground_distance(a, b):
    def unit(lat, lon):
        lat, lon = math.radians(lat), math.radians(lon)
        return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)

    return 2 * 6371000 * math.asin(min(1, math.dist(unit(*a), unit(*b)) / 2))


@cache
def edits(a, b):
    """Insertions, deletions, changes and swaps of neighbours."""
    if not a or not b:
        return len(a) + len(b)
    options = [edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0])]
    if len(a) > 1 and a[:2] == b[1::-1]:
        options.append(edits(a[2:], b[2:]) + 1)
    return min(options)


@cache
def tokens(text):
    return [word for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]


def near(rng):
    lat, lon = rng.choice(_PLACES)
    lat = max(-90, min(90, lat + rng.uniform(-3, 3)))
    return round(lat, 4), round((lon + rng.uniform(-8, 8) + 180) % 360 - 180, 4)


def make_document(rng, serial, awkward):
    def text(most):
        words = rng.choices(WORDS, cum_weights=_WEIGHTS, k=rng.randint(1, most))
        joined = "".join(word + rng.choice([" ", " ", " ", ". ", "-", " the "]) for word in words)
        return joined.title() if rng.random() < 0.2 else joined

    fraction = rng.choice([0, 0, 0.25, 0.7]) if awkward else 0
    fields = {
        "title": text(4),
        "body": text(14),
        "tag": rng.choice(TAGS + AWKWARD_TAGS[:-1] * awkward),
        "level": rng.randint(-6, 6),
        "big": 2**53 + rng.randint(-3, 6),
        "price": rng.choice([0.0, 9.5, -0.5, round(rng.uniform(-50, 50), 2)]),
        "open": rng.random() < 0.5,
        "created": START + timedelta(hours=12 * rng.randrange(300), seconds=fraction),
        "place": near(rng),
        "position": ecef(*near(rng), rng.uniform(0, 9000)),
    }
    if awkward and serial % 200 == 199:
        fields["tag"] = AWKWARD_TAGS[-1]
    return {"serial": serial} | {
        name: value for name, value in fields.items() if rng.random() < 0.9
    }


def fill(index, *, commits, size, seed=1):
    """Fill `index` and return its live documents by serial, each with its id under `_id`.

    With several commits there are also updates, deletes, chunks and hard values.
    """
    rng, serials, live = random.Random(seed), itertools.count(), {}
    index.create_index(SCHEMA)

    def forget(document_id):
        for serial in [serial for serial, found in live.items() if found["_id"] == document_id]:
            del live[serial]

    def made(document_id):
        document = make_document(rng, next(serials), commits > 1)
        live[document["serial"]] = document | {"_id": document_id}
        return document_id, document

    for commit in range(commits):
        index.put_documents([made(f"d{commit}.{n}") for n in range(size // commits)])
        if commit:
            ids = rng.sample(sorted({found["_id"] for found in live.values()}), 18)
            for document_id in ids[:12]:
                forget(document_id)
            for document_id in ids[:6]:
                index.delete_documents(document_id)
            index.put_documents([made(document_id) for document_id in ids[6:12]])
            index.add_documents([made(document_id) for document_id in ids[12:] * 2])
        index.commit()
    return live


class Clause:
    """A clause's text, and `select`, which gives its matches given the restrictions round it."""

    def __init__(self, text, select, nearest=False):
        self.text, self.select, self.nearest = text, select, nearest


class Queries:
    """With `one_request`, only queries that a single request answers on a one-commit index."""

    def __init__(self, documents, seed, one_request=False):
        self.documents = documents
        self.everything = frozenset(documents)
        self.rng = random.Random(seed)
        self.one_request = one_request

    def query(self):
        clause = self.list(depth=2)
        return clause.text, clause.select(self.everything)

    def where(self, text, fields, test):
        found = {
            serial
            for serial, document in self.documents.items()
            if any(name in document and test(document[name]) for name in fields.split())
        }
        return Clause(text, lambda among: found)

    def word(self):
        word = self.rng.choices(WORDS, cum_weights=_WEIGHTS)[0]
        return word if "東" not in word else "android"

    def on_text(self, text, test):
        field = self.rng.choice(["", "title", "body"])
        prefix = field and field + self.rng.choice([":", ":", ": ", "："])
        return self.where(prefix + text, field or "title body", lambda value: test(tokens(value)))

    def term(self):
        word = self.word()
        typed = self.rng.choice([word, word, word.upper(), f'"{word}"', f"{word},"])
        return self.on_text(typed, lambda found: word in found)

    def phrase(self):
        body = next(d for d in self.rng.sample(list(self.documents.values()), 9) if "body" in d)
        words = [word for word in tokens(body["body"]) if word.isascii()] + [self.word()] * 3
        typed = [words[0], words[self.rng.choice([1, 1, 2])]]
        slop = self.rng.choice([0, 0, 1, 3])
        if not self.one_request and self.rng.random() < 0.4:
            typed.insert(self.rng.choice([1, 2]), self.rng.choice(["of", "the", words[2]]))
        # A word that punctuation splits, and any single request, see no stop words.
        hyphenated = not slop and self.rng.random() < 0.3
        split = (
            tokens
            if hyphenated or self.one_request
            else lambda text: re.findall(r"\w+", text.lower())
        )
        wanted = split(" ".join(typed))

        def follows(found, places, rest):
            reach = [at + gap for at in places for gap in range(1, slop + 2)]
            later = {at for at in reach if found[at : at + 1] == rest[:1]}
            return follows(found, later, rest[1:]) if rest else bool(places)

        def holds(value):
            found = split(value)
            return follows(
                found, [at for at, word in enumerate(found) if word == wanted[0]], wanted[1:]
            )

        field = self.rng.choice(["", "title", "body"])
        text = "-".join(typed) if hyphenated else f'"{" ".join(typed)}"{f"~{slop}" * bool(slop)}'
        return self.where(f"{field}{':' * bool(field)}{text}", field or "title body", holds)

    def regex(self):
        word = self.word()
        pattern = self.rng.choice([f"{word[:2]}.*", "[a-m]\\w{2,4}", f"({word}|{self.word()})s?"])
        return self.on_text(
            f"/{pattern}/", lambda found: any(re.fullmatch(pattern, w) for w in found)
        )

    def keyword_range(self):
        low, high = sorted(self.rng.sample("AJKabcmxz", 2))
        text, test = self.rng.choice(
            [
                (f"tag:[{low} TO {high}}}", lambda tag: tag and low <= tag < high),
                (f"tag:>={low}", lambda tag: tag >= low),
                ("tag IN (JP, x-ray)", lambda tag: tag in ("JP", "x-ray")),
                ("_exists_:tag", bool),
            ]
        )
        return self.where(text, "tag", test)

    def at_least(self):
        forms = [self.term, self.term, self.phrase, self.number, self.wildcard, self.fuzzy]
        clauses = [self.rng.choice(forms)() for _ in range(self.rng.choice([3, 4]))]
        found = Counter(serial for clause in clauses for serial in clause.select(self.everything))
        text = f"({' '.join(clause.text for clause in clauses)})~2"
        return Clause(text, lambda among: {serial for serial in found if found[serial] >= 2})

    def wildcard(self):
        word = self.word()
        narrow = [
            word[:4] + "*",
            "*" + word[-4:],
            word[:2] + "?" + word[3:],
            f"{word[:2]}*{word[-2:]}",
        ]
        wide = [word[:1] + "*", word[:2] + "*", "*" + word[-2:], f"*{word[1:4]}*", "??????"]
        pattern = self.rng.choice(narrow + wide * (not self.one_request))
        typed = self.rng.choice([pattern, pattern.upper()])
        return self.on_text(
            typed, lambda found: any(fnmatch.fnmatchcase(w, pattern) for w in found)
        )

    def cjk(self):
        part = self.rng.choice(["東京", "ドローン", "上空"])
        return self.on_text(part, lambda found: any(part in word for word in found))

    def fuzzy(self):
        word, distance = self.word(), self.rng.choice([1, 1, 2])
        word = word[0] + word[2] + word[1] + word[3:] if self.rng.random() < 0.5 else word
        typed = f"{word}~{'' if distance == 2 else 1}"
        return self.on_text(typed, lambda found: any(edits(word, w) <= distance for w in found))

    def keyword(self):
        tag = self.rng.choice(TAGS + AWKWARD_TAGS * (not self.one_request))
        escaped = re.sub(r'([\\" ()])', r"\\\1", tag)
        typed = self.rng.choice([escaped, f'"{escaped}"'])
        return self.where(f"tag:{typed}", "tag", tag.__eq__)

    def keyword_pattern(self):
        pattern = self.rng.choice(["x-*", "*/T*", "?P", "c+*", "x*", "*a*"])
        return self.where(f"tag:{pattern}", "tag", lambda tag: fnmatch.fnmatchcase(tag, pattern))

    def by_id(self):
        document_id = self.rng.choice(list(self.documents.values()))["_id"]
        return self.where(f"_id:{document_id}", "_id", document_id.__eq__)

    def ordered(self, field, bound):
        """`bound()` gives a literal's text, and the least and greatest value that it covers."""
        (low, low_first, low_last), (high, high_first, high_last) = sorted(
            (bound(), bound()), key=lambda each: each[1]
        )
        forms = {
            low: lambda v: low_first <= v <= low_last,
            f"[{low} TO {high}]": lambda v: low_first <= v <= high_last,
            f"{{{low} TO {high}}}": lambda v: low_last < v < high_first,
            f"[{low} to {high}}}": lambda v: low_first <= v < high_first,
            f"{{{low} TO *]": lambda v: low_last < v,
            f"[* TO {high}]": lambda v: v <= high_last,
            f">{low}": lambda v: v > low_last,
            f">={low}": lambda v: v >= low_first,
            f"<{high}": lambda v: v < high_first,
            f"<={high}": lambda v: v <= high_last,
        }
        typed, test = self.rng.choice(list(forms.items()))
        return self.where(f"{field}:{typed}", field, test)

    def number(self):
        choices = {"level": range(-7, 8), "price": [0.0, 9.5, -0.5, -20.25, 31, 1e1]}
        if not self.one_request:
            choices["big"] = range(2**53 - 2, 2**53 + 6)
        field = self.rng.choice(list(choices))

        def bound():
            value = self.rng.choice(choices[field])
            return str(value), value, value

        return self.ordered(field, bound)

    def date(self):
        def bound():
            moment = START + timedelta(hours=12 * self.rng.randrange(300))
            day = moment.replace(hour=0)
            month, year = day.replace(day=1), day.replace(month=1, day=1)
            later = moment + timedelta(seconds=0.25)
            tick = timedelta(microseconds=1)
            return self.rng.choice(
                [
                    (f"{day:%Y-%m-%d}", day, day + timedelta(days=1) - tick),
                    (f"{day:%Y/%m/%d}", day, day + timedelta(days=1) - tick),
                    (f"{day:%Y-%m}", month, (month + timedelta(days=31)).replace(day=1) - tick),
                    (f"{day:%Y}", year, year.replace(year=year.year + 1) - tick),
                    (f"{moment:%Y-%m-%dT%H:%M:%SZ}", moment, moment),
                    (f'"{moment:%Y-%m-%d %H:%M:%S}"', moment, moment),
                    (f"{moment + timedelta(hours=9):%Y-%m-%dT%H:%M:%S}+09:00", moment, moment),
                    (str(int(moment.timestamp())), moment, moment),
                    (later.isoformat(), later, later),
                ]
            )

        return self.ordered("created", bound)

    def flag(self):
        value = self.rng.random() < 0.5
        return self.where(
            f"open:{self.rng.choice([value, str(value).lower()])}", "open", value.__eq__
        )

    def exists(self):
        if self.rng.random() < 0.2:
            return Clause(self.rng.choice(["*", "*:*"]), lambda among: self.everything)
        fields = ["tag", "level", "price", "open", "created", "place", "position"]
        field = self.rng.choice(fields + ["title"] * (not self.one_request))
        return self.where(f"{field}:*", field, lambda value: True)

    def circle(self):
        centre, km = near(self.rng), self.rng.choice([100, 300, 900, 5000])
        if self.one_request:
            centre, km = (self.rng.uniform(33, 37), self.rng.uniform(135, 143)), km % 1000 + 50
        radius = self.rng.choice([f"{km}km", km * 1000])
        text = f"place:geo_distance({centre[0]}, {centre[1]}, {radius})"
        return self.where(text, "place", lambda place: ground_distance(place, centre) <= km * 1000)

    def box(self):
        (south, north), west, east = (
            sorted(near(self.rng)[0] for _ in "ab"),
            near(self.rng)[1],
            near(self.rng)[1],
        )

        def inside(place):
            lat, lon = place
            across = west <= lon <= east if west <= east else lon >= west or lon <= east
            return south <= lat <= north and across

        return self.where(f"place:geo_bbox({south},{west},{north},{east})", "place", inside)

    def centre(self):
        if not self.one_request and self.rng.random() < 0.3:
            ids = [document["_id"] for document in self.documents.values()]
            found = self.rng.choice(list(self.documents.values()))
            if "position" in found and ids.count(found["_id"]) == 1:
                return f'doc("{found["_id"]}")', found["position"]
        lat, lon = near(self.rng)
        point = ecef(lat, lon, 500)
        return self.rng.choice([f"wgs84({lat}, {lon}, 0.5km)", str(point)[1:-1]]), point

    def sphere(self):
        (typed, point), miles = self.centre(), self.rng.choice([60, 200, 4000])
        text = f"position:geo3d_distance({typed}, {miles}mi)"
        return self.where(text, "position", lambda at: math.dist(at, point) <= miles * 1609.344)

    def cube(self):
        low, high = zip(
            *map(sorted, zip(ecef(*near(self.rng)), ecef(*near(self.rng)), strict=True)),
            strict=True,
        )
        text = f"position:geo3d_bbox({str(low + high)[1:-1]})"
        return self.where(
            text,
            "position",
            lambda at: all(map(lambda a, b, c: a <= b <= c, low, at, high, strict=True)),
        )

    def nearest(self):
        (typed, point), count = self.centre(), self.rng.choice([1, 5, 40])

        def select(among):
            placed = [serial for serial in among if "position" in self.documents[serial]]
            placed.sort(key=lambda serial: math.dist(self.documents[serial]["position"], point))
            return set(placed[:count])

        return Clause(f"position:geo3d_nearest({typed}, {count})", select, nearest=True)

    def field_group(self):
        first, second = self.word(), self.word()
        text, test = self.rng.choice(
            [
                (f"{first} OR {second}", lambda found: first in found or second in found),
                (f"{first} AND {second}", lambda found: first in found and second in found),
                (f"{first} -{second}", lambda found: first in found and second not in found),
            ]
        )
        return self.where(f"body:({text})", "body", lambda value: test(tokens(value)))

    def clause(self, depth):
        if depth and self.rng.random() < 0.25:
            inner = self.list(depth - 1)
            clause = Clause(f"({inner.text})", inner.select, inner.nearest)
        else:
            forms = [self.term] * 6 + [self.phrase, self.wildcard, self.number, self.date] * 2
            forms += [self.cjk, self.fuzzy, self.keyword, self.by_id, self.flag, self.exists]
            forms += [self.circle, self.box, self.sphere, self.cube, self.field_group]
            forms += [] if self.one_request else [self.nearest, self.keyword_pattern]
            forms += [] if self.one_request else [self.regex, self.keyword_range, self.at_least]
            clause = self.rng.choice(forms)()
        if self.rng.random() < 0.1:
            clause.text += self.rng.choice(["^2", "^0.5", "^0", "^1e3"])
        return clause

    def list(self, depth):
        rng = self.rng
        must, should, must_not, texts = [], [], [], []
        length = rng.choice([1, 1, 2, 2, 3])
        spellings = 3 if length == 1 else 2  # Lower-case operators need a pure chain.

        def operand(plain, negated, required):
            """Add a clause to one of three lists, as its prefix says, and give its text."""
            clause = self.clause(depth)
            prefix = rng.choice(["", "", "", "", "", "-", "NOT ", "!", "+"])
            into = required if prefix == "+" else negated if prefix else plain
            while clause.nearest and into is required and any(each.nearest for each in required):
                clause = self.clause(depth)
            into.append(clause)
            return prefix + clause.text

        def and_run(required, prohibited):
            operands = [
                operand(required, prohibited, required) for _ in range(rng.choice([2, 2, 3]))
            ]
            return rng.choice([" AND ", " && ", " and "][:spellings]).join(operands)

        def alternative():
            required, prohibited = [], []
            if rng.random() < 0.3:
                text = and_run(required, prohibited)
            else:
                text = operand(should, prohibited, must)
            if required or prohibited:
                should.append(self.combined("", required, [], prohibited))
            return text

        for _ in range(length):
            shape = rng.random()
            if shape < 0.55:
                texts.append(operand(should, must_not, must))
            elif shape < 0.75:
                texts.append(and_run(must, must_not))
            else:
                texts.append(
                    rng.choice([" OR ", " || ", " or "][:spellings]).join(
                        [alternative(), alternative()]
                    )
                )
        return self.combined(rng.choice([" ", " ", "\u3000"]).join(texts), must, should, must_not)

    def combined(self, text, must, should, must_not):
        binding = must or (should if len(should) == 1 else [])

        def select(among):
            passing = set(self.everything)
            for clause in must_not:
                passing -= clause.select(self.everything)
            for clause in sorted(binding, key=lambda clause: clause.nearest):
                passing &= clause.select(among & passing)
            if should and not binding:
                passing &= set().union(*(clause.select(self.everything) for clause in should))
            return passing

        return Clause(text, select, any(clause.nearest for clause in binding))
