"""The columns that Qualtrics, SurveyMonkey and LimeSurvey add to the answers in their exports."""

import re
from collections.abc import Iterable

from whichk.prepare.column import Column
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


def is_export(columns: Iterable[Column]) -> bool:
    return sum(not _HALLMARKS.isdisjoint(_keys(column)) for column in columns) >= 2


def is_platforms_own(column: Column) -> bool:
    return column.on_platform and bool(_OWN & _keys(column) or _is_timing(column.name))


def is_platforms_private(column: Column) -> bool:
    return column.on_platform and bool(_PRIVATE & _keys(column))


def _keys(column: Column) -> set[str]:
    """Older exports name such a column only in its wording."""
    return {re.sub(r"[\W_]", "", text.lower()) for text in (column.name, column.declared.label)}
