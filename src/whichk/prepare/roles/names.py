"""What the name of a column says about it."""

import re
from collections.abc import Iterable
from itertools import takewhile


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PEOPLE = _set(
    "user cust customer client patient subject respondent participant member student emp employee person "
    "player visitor buyer shopper donor subscriber account household"
)
_STAFF = _set(
    "salesperson salesman rep representative agent manager supervisor doctor physician nurse teacher author "
    "owner assignee contact driver cashier interviewer adviser advisor analyst operator"
)
_NUMBERED = PEOPLE | _set(
    "invoice store order serial ticket receipt item product movie session sample record row case cell gene "
    "object geo transaction"
)
_ID = _set("id ids uid uuid guid key idx code sku isbn ean ssn")
_SERIAL = _set("no nr num number index")
LONG_ID = _set("phone telephone tel mobile fax msisdn imei iban card barcode upc acct ref reference serial")
_POSTCODE = _set("zip zipcode postcode postal postalcode pincode plz fips")
LABEL = _set("label labels class target cluster segment")
CODE = _set(
    "type category group kind region channel status country state district county city branch department "
    "gender sex race ethnicity religion occupation brand colour color species"
)
YEAR = _set(
    "year yr born birth birthyear yob built founded joined since vintage cohort season jahr año année anno"
)
TIME = _set("time timestamp date datetime epoch ts created updated modified")
CALENDAR = _set("month day weekday dayofweek week quarter")
LATITUDE, LONGITUDE = _set("lat latitude"), _set("lon lng long longitude")
MONEY = _set(
    "price fee cost amount charge spend revenue sales salary income wage rent total value premium limit"
)
_PERSONAL = _set("surname forename firstname lastname fullname username nickname email mail address")
_WHOSE = PEOPLE | _STAFF | _set("first last full given family middle")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+").findall
_FULL_NAME = re.compile(r"((Mrs?|Ms|Dr|Prof)\.? )?([^\W\d_][\w'’.-]*,? ){1,2}[^\W\d_][\w'’-]+").fullmatch


def words_of(name: str) -> list[str]:
    """The words that say what a column holds. They end at a preposition: "lines of code" holds lines."""
    words = [word.lower() for word in _WORDS(name)]
    if words[1:2] == ["of"] and words[0] in _SERIAL:
        return ["count"]
    return words[:1] + list(
        takewhile(lambda word: word not in ("of", "on", "per", "in", "by", "at", "to"), words[1:])
    )


def says_id(words: list[str]) -> bool:
    """Such as "id", "userid", "customer" or "invoice no"."""
    last, whole = "".join(words[-1:]), "".join(words)
    if last in _ID or words[:1] in (["id"], ["unnamed"]) or (last.endswith("id") and last[:-2] in _NUMBERED):
        return True
    return whole in PEOPLE | {"invoice", "store"} or any(
        whole.removesuffix(end) in _NUMBERED - {whole} for end in _SERIAL
    )


def says_serial(words: list[str]) -> bool:
    return "".join(words[-1:]) in _SERIAL


def says_postcode(words: list[str]) -> bool:
    return not _POSTCODE.isdisjoint(words[-2:] if words[-1:] == ["code"] else words[-1:])


def names_people(name: str, texts: Iterable[str]) -> bool:
    """Whether a column of these texts names people, going by its name or by how the texts look."""
    words, texts = words_of(name) or [""], [text.strip() for text in texts]
    if (
        words[-1] in _PERSONAL
        or "".join(words) in _PERSONAL
        or name.lower().endswith(("_by", " by", " to", "_to"))
    ):
        return True
    if words[-1] in ("name", "id") and (len(words) == 1 or words[-2] in _WHOSE):
        return True
    if words[-1] in PEOPLE | _STAFF and not all(
        text.islower() and text.replace(" ", "").isalpha() for text in texts
    ):
        return True
    alike = sum("@" in text or (bool(_FULL_NAME(text)) and text.istitle()) for text in texts)
    return alike > 0.8 * len(texts) and len(texts) > 2 and words[-1] not in CODE | LABEL


def stem(name: str) -> str | None:
    """What numbered names have in common: `x` for x0 and x1, nothing for 1960 and 1961."""
    rest, numbers = re.subn(r"\d+(?:[.,]\d+)?", "#", name.lower())
    return rest if numbers else None
