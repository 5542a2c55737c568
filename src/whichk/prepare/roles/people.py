"""Whether a column of texts names or numbers people. In doubt it does, since a profile is passed on."""

import re
from collections.abc import Iterable, Sequence

from whichk.prepare.names import CODE, LABEL, PEOPLE, word_set, words_of

_STAFF = word_set(
    "salesperson salesman seller rep representative agent manager supervisor doctor physician surgeon nurse "
    "therapist dentist teacher tutor instructor coach author owner assignee contact driver cashier clerk "
    "interviewer adviser advisor analyst operator technician engineer officer reviewer staff host guest "
    "payee payer recipient sender holder cardholder beneficiary tenant applicant borrower passenger "
    "verkäufer mitarbeiter bearbeiter vendedor vendeur responsable"
)
_PERSONAL = word_set(
    "surname forename firstname lastname fullname username nickname login email mail address phone telephone "
    "vorname nachname prénom prenom apellido apellidos cognome sobrenome achternaam voornaam nazwisko "
    "фамилия фио 姓名 氏名"
)
_NAME = word_set("name nom nombre nome naam namn navn имя 名前")
_WHOSE = PEOPLE | _STAFF | word_set("first last full given family middle")
_THINGS = (CODE | LABEL) | word_set(
    "town village borough neighbourhood neighborhood area province territory location office site store shop "
    "market airport station company employer school university team product item model plan tier package "
    "method mode payment education degree job title position industry sector genre reason source "
    "description desc comment comments remark note notes topic "
    "stadt ort land ville pays ciudad país cidade città produkt produit producto"
)
# Words that the levels of categories often have, and that are hardly anybody's name.
_EVERYDAY = word_set(
    "new old north south east northern southern eastern western central upper lower united los las fort port "
    "city island states kingdom america europe asia africa pacific not no yes very some other none unknown "
    "and or of the with for all high low medium small large full part time self home office online mobile "
    "web store direct social media search email card credit debit bank transfer check cheque cash school "
    "college degree basic standard premium regular plus free paid trial plan gold silver bronze platinum "
    "returning existing active inactive loyal casual business corporate consumer personal private public "
    "retail wholesale savings checking loan class first second third year month service services sales "
    "single married male female adult child internal external"
)
_PARTICLES = re.compile(r" (?:(?:de|del|della|la|da|dos|di|du|van|von|der|den|bin|al) )+")
_FULL_NAME = re.compile(r"([^\W\d_][\w'’.-]*,? ){1,3}[^\W\d_][\w'’-]*\.?").fullmatch
_CODE = re.compile(r"[+#(]?[A-Za-z0-9*][-A-Za-z0-9*#./_() ]*").fullmatch
_WORDY = re.compile(r"\b[A-Z]?[a-z]{2,} | [A-Z]?[a-z]+\b|^[-\d.kK ]+[a-z]{1,3}$").search  # or with a unit
_RANGE = re.compile(r"(\d*[01]) ?- ?(\d*[09])").fullmatch
_YEARS = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-/]\d\d)?(?!\d)")
_WORDS = re.compile(r"[^\W\d_]+").findall


def names_people(name: str, texts: Iterable[str]) -> bool:
    """A name such as "surname" settles it. A weaker sign yields to everyday words in the cells."""
    words, texts = words_of(name) or [""], [text.strip() for text in texts]
    last, before = words[-1], "".join(words[-2:-1])
    if (
        last in _PERSONAL
        or "".join(words) in _PERSONAL
        or 2 * sum("@" in text for text in texts) > len(texts)
    ):
        return True
    if last in _NAME | {"id"} and (not before or before in _WHOSE):
        return True
    if 2 * sum(not _EVERYDAY.isdisjoint(_WORDS(text.lower())) for text in texts) >= len(texts):
        return False
    if last in PEOPLE | _STAFF or name.lower().endswith(("_by", " by", " to", "_to")):
        return True
    if (before if last in _NAME else last) in _THINGS:
        return False
    return 2 * sum(map(_is_full_name, texts)) > len(texts)


def _is_full_name(text: str) -> bool:
    text = _PARTICLES.sub(" ", text)
    return bool(_FULL_NAME(text)) and all(word[:1].isupper() for word in text.split())


def are_identifiers(texts: Sequence[str]) -> bool:
    """Whether most have the form of a phone number, an account number or a reference, under any heading."""
    return 2 * sum(map(_is_identifier, map(str.strip, texts))) > len(texts)


def _is_identifier(text: str) -> bool:
    if not _CODE(text) or _WORDY(text):
        return False
    if (span := _RANGE(text)) and int(span[1]) < int(span[2]):
        return False
    return sum(map(str.isdigit, _YEARS.sub("", text))) >= (4 if any(map(str.isalpha, text)) else 5)
