"""The roles of columns that do not hold numbers."""

from whichk.io.numbers.reading import Numbers
from whichk.prepare.roles import names as says
from whichk.prepare.roles.people import names_people
from whichk.prepare.roles.table import CATEGORY, CONSTANT, DATE, GAPPY, ID, LABEL, NESTED, PERSON, TEXT, Role

_BY_KIND = {"constant": CONSTANT, "date": DATE, "id": ID, "nested": NESTED}


def text_role(name: str, numbers: Numbers) -> Role:
    if role := _BY_KIND.get(numbers.others[name]):
        return role
    words = says.words_of(name)
    if names_people(name, numbers.counts[name].rows if name in numbers.counts else []):
        return PERSON
    facts = numbers.facts.get(name)
    if facts is None or facts.misfits or facts.levels is None:
        return TEXT
    if len(facts.levels) < 2:
        return CONSTANT
    if says.LABEL.intersection(words[-1:]):
        return LABEL
    return GAPPY if 2 * facts.filled < facts.n_rows else CATEGORY
