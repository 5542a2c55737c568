"""What people write in an open question when they have nothing to say."""

import re

_NOTHING = (
    r"no(pe|ne|thing)?|nil|nah|n ?a|null|nan|idk|dk|dunno|unsure|unknown"
    r"|not (really|sure|applicable|relevant)"
    r"|no (other |further |more |additional |particular |specific )?"
    r"(comments?|ideas?|clue|opinions?|suggestions?|thoughts?|answer|remarks?|feedback)"
    r"|(do not|don ?t|can ?t|can ?not) (really )?(know|say|remember|think of any(thing)?)"
    r"|(prefer|rather) not( to)? (say|answer)|(nothing|none) (that )?i can think of|nothing comes to mind"
    r"|nein|nichts|kein(e|er| kommentar|e ahnung|e angabe)?|k ?a|wei(ss|ß) (ich )?nicht"
    r"|non|rien( à (dire|signaler|ajouter))?|ras|aucune?( commentaire| idée)?|(je )?(ne )?sais pas"
    r"|nada|ningun[oa]|sin comentarios?|no (lo )?s[eé]|não( sei)?|nenhuma?|niente|nessuno|non (lo )?so"
    r"|nee|geen( idee| commentaar)?|нет|не знаю|无|没有|不知道|特に(なし|ありません)|なし|없음|없습니다"
)
_BEFORE = r"(sorry|no|honestly|i|i m|i am|i have|i d|i would|there is|really) "
_AFTER = r" (else|more|much|further|really|at all|in particular|specific|to (add|say|report|mention)|sorry"
_AFTER += r"|at (this|the) (time|moment|point)|(right|for) now|so far|thanks|thank you)"
_is_empty = re.compile(rf"({_BEFORE}){{0,3}}({_NOTHING})({_AFTER}){{0,3}}|").fullmatch


def says_nothing(text: str) -> bool:
    """True of "No comment", "nothing to add" and "-", and not of "No parking" or "Nothing works"."""
    return len(text) < 60 and bool(_is_empty(" ".join(re.findall(r"[^\W_]+", text.lower()))))
