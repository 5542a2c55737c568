"""The columns that Qualtrics, SurveyMonkey and LimeSurvey add to the answers in their exports."""

import re

from whichk.io.table import Declared, Table
from whichk.prepare.names import word_set

_HALLMARKS = word_set(
    "responseid recordeddate durationinseconds distributionchannel userlanguage recipientemail "
    "responseset respondentid collectorid customdata1 submitdate datesubmitted lastpage startlanguage"
)
_OWN = _HALLMARKS | word_set(
    "status responsetype progress finished seed startdate enddate datestarted datelastaction datestamp "
    "interviewtime totaltime qrecaptchascore"
)
_PRIVATE = word_set(
    "locationlatitude locationlongitude ipaddress ipaddr externalreference externaldatareference token "
    "refurl referrerurl recipientemail recipientlastname recipientfirstname customdata1"
)
_is_timing = re.compile(
    r".*[_ ](first click|last click|page submit|click count)|.*_DO(_\w+)?|q_relevantid.*"
    r"|(group|question) time:.*|grouptime\d+|.*\dtime",
    re.IGNORECASE,
).fullmatch


def is_export(table: Table) -> bool:
    return sum(not _HALLMARKS.isdisjoint(_keys(name, table)) for name in table.kinds) >= 2


def platform_role(name: str, table: Table) -> str | None:
    """Whether a column of an export is "private", otherwise the platform's "own", or neither."""
    keys = _keys(name, table)
    return "private" if _PRIVATE & keys else "own" if _OWN & keys or _is_timing(name) else None


def _keys(name: str, table: Table) -> set[str]:
    """Older exports name such a column only in its wording."""
    return {re.sub(r"[\W_]", "", text.lower()) for text in (name, table.declared.get(name, Declared()).label)}
