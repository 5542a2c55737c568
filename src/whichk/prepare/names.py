"""What the name of a column says about it."""

import re
from collections.abc import Collection, Iterable
from itertools import takewhile


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PEOPLE = word_set(
    "user cust customer client patient subject respondent participant member student emp employee person "
    "player visitor buyer shopper donor subscriber account household "
    "kunde kunden cliente klant usuario utilisateur paciente"
)
_NUMBERED = PEOPLE | word_set(
    "invoice store order serial ticket receipt item product movie session sample record row case cell gene "
    "object geo transaction"
)
_NOUNS = word_set(
    "customer client user patient member student employee player visitor buyer shopper donor subscriber "
    "account household store shop site station sensor device meter product"
)
_ID = word_set("id ids uid uuid guid key idx code sku isbn ean ssn mrn codigo código codice identifier")
_SERIAL = word_set("no nr num number index")
_NUMBER = word_set("no nr num number numero numéro número nro hash")
_SHORT_IDS = word_set("pid cid sid eid hhid respid emplid subjid patid acctid")
LONG_ID = word_set(
    "phone telephone telefon telefono teléfono téléphone tel mobile fax msisdn imei iban card barcode upc "
    "acct ref reference serial"
)
_POSTCODE = word_set("zip zipcode postcode postal postalcode pincode plz postleitzahl cep fips")
LABEL = word_set("label labels class target cluster segment")
CODE = word_set(
    "type category group kind region channel status country state district county city branch department "
    "gender sex race ethnicity religion occupation brand colour color species"
)
_YEAR = word_set(
    "year yr born birth birthyear yob built founded joined since vintage cohort season fy año ano année "
    "annee anno jaar rok år год"
)
DAY = word_set("date dt datum fecha created updated modified")
TIME = DAY | word_set("time timestamp datetime epoch ts login seen")
WEIGHT = word_set("weight weights wt wgt pweight gewicht poids peso")
_MONTH_OR_DAY = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
    r"|(?:mon|tues?|wed|wednes|thu|thurs?|fri|sat|satur|sun)(?:day)?)(?![a-z])"
)
_STEP = re.compile(rf"\d+(?:[.,]\d+)?|{_MONTH_OR_DAY}")
_TIME_STEP = rf"\d:\d\d|(?<!\d)(?:19|20)\d\d(?!\d)|{_MONTH_OR_DAY}"
_INSTRUCTION = re.compile(r"(?i)\s*\(?(?:please )?(?:select|check|choose|tick|mark) all that apply\W?\)?\s*")
CALENDAR = word_set("month day weekday dayofweek week quarter")
LATITUDE, LONGITUDE = word_set("lat latitude"), word_set("lon lng long longitude")
MONEY = word_set(
    "price fee cost amount charge spend revenue sales salary income wage rent total value premium limit "
    "preis betrag kosten umsatz gebühr prix montant precio importe prezzo preço valor prijs bedrag cena"
)
AMOUNT = MONEY | word_set("count sum balance bytes size volume traffic users")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+").findall
# A database folds UnitPrice to one letter case, which hides where its words part.
_FIRST = _NUMBERED | word_set(
    "unit line net gross total grand sale sales purchase booking bill trans txn payment "
    "shipping tax discount stock"
)
_LAST = _SERIAL | MONEY | word_set("id code key quantity qty amt date time")
_RUN_TOGETHER = re.compile(f"({'|'.join(sorted(_FIRST))})({'|'.join(sorted(_LAST))})").fullmatch


def words_of(name: str) -> list[str]:
    """The words that say what a column holds. They end at a preposition: "lines of code" holds lines."""
    words = [each for word in _WORDS(name) for each in _parted(word.lower())]
    if words[1:2] == ["of"] and words[0] in _SERIAL:
        return ["count"]
    return words[:1] + list(
        takewhile(lambda word: word not in ("of", "on", "per", "in", "by", "at", "to"), words[1:])
    )


def _parted(word: str) -> tuple[str, ...]:
    return two.groups() if (two := _RUN_TOGETHER(word)) else (word,)


def says_id(words: list[str]) -> bool:
    """Such as "id", "userid", "customer" or "invoice no"."""
    last, whole = "".join(words[-1:]), "".join(words)
    if last in _ID or words[:1] == ["id"] or whole in PEOPLE | {"invoice", "store", "unnamed"}:
        return True
    if last.endswith("nummer") or (last.endswith("id") and last[:-2] in _NUMBERED):
        return True
    return any(whole.removesuffix(end) in _NUMBERED - {whole} for end in _SERIAL)


def says_serial(words: list[str]) -> bool:
    """A weaker sign, which holds only where the values hardly repeat. A price index is a measure."""
    numbered = words[-1] in _NUMBER or (words[0] in _NUMBER and not PEOPLE.isdisjoint(words[1:2]))
    return numbered or words == ["index"] or words[-1] in _SHORT_IDS


def says_number(word: str) -> bool:
    return word in _ID | _NUMBER


def noun_of(name: str) -> str:
    """What the ids of a column stand for, such as "customer" for CustomerID."""
    words = [word.removesuffix("id") for word in words_of(name) if not says_number(word)]
    if len(words) == 1 and words[0] in ("cust", "email", "kunde", "kunden"):
        return "customer"
    return words[0] if len(words) == 1 and words[0] in _NOUNS else "id"


def says_year(words: list[str]) -> bool:
    return any(word in _YEAR or word.endswith("jahr") for word in words)


def says_postcode(words: list[str]) -> bool:
    return not _POSTCODE.isdisjoint(words[-2:] if words[-1:] == ["code"] else words[-1:])


def without_instruction(heading: str) -> str:
    """A survey's question without its "Select all that apply"."""
    return _INSTRUCTION.sub(" ", heading).strip() or heading


def stem(name: str) -> str | None:
    """What numbered names have in common: `x` for x0 and x1, nothing for 1960 and 1961 or Jan and Feb."""
    rest, numbers = _STEP.subn("#", name.lower())
    return rest if numbers else None


def are_one_series(names: Iterable[str]) -> bool:
    stems = set(map(stem, names))
    return len(stems) == 1 and None not in stems


def are_times(names: Collection[str]) -> bool:
    """Whether they are one series of years, dates, months, weekdays or times of day."""
    return are_one_series(names) and all(re.search(_TIME_STEP, name.lower()) for name in names)
