"""Which of each column's values are answers, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from whichk.prepare.column import Column
from whichk.prepare.plan import Level, as_code, as_level
from whichk.prepare.roles import siblings
from whichk.prepare.roles.codes import find_codes
from whichk.prepare.roles.readings import as_numbers, without

_OFF_SCALE = "Took {} for missing, as lying off the scale; --keep-strays does not."
_SKIPPED = "Took {} for skipped questions, as the very same rows have it."


class Answers:
    """`columns` have gaps for whatever is `missing`, and their scales. The boldest guesses are `noted`.

    The codes that are `given` for a column replace the guesses. Those for `everywhere` add to them.
    """

    def __init__(
        self,
        columns: Mapping[str, Column],
        given: Mapping[str, Sequence[Level]],
        everywhere: Sequence[Level],
        search: bool,
        plain: Collection[str],
    ) -> None:
        """Nothing is guessed about the `plain` columns. Without `search`, no number is taken for a code."""
        self.columns, self._given, self._plain = dict(columns), given, plain
        self.missing: dict[str, tuple[Level, ...]] = dict.fromkeys(columns, ())
        self.noted: dict[str, dict[str, str]] = {_OFF_SCALE: {}, _SKIPPED: {}}  # by sentence and column
        for column in (each for each in columns.values() if each.reader):
            declared = [as_code(*each) for each in column.declared.missing]
            self._blank(column.name, [*declared, *given.get(column.name, ()), *everywhere])
        for column in self._open:
            self._blank(column.name, siblings.no_answers(column))
        for name, level in siblings.skipped_together(self._open).items():
            self.noted[_SKIPPED][name] = repr(level)
            self._blank(name, [level])
        for name, scale in siblings.worded_scales(self._read).items():
            self.columns[name] = replace(self.columns[name], scale=scale)
        for column in self._open:
            self._blank(column.name, siblings.unsure_answers(column))
        for column in self._read:
            if not column.scale and siblings.is_mostly_numbers(column):
                self._as_numbers(column)
        self._find_codes(search)

    @property
    def _read(self) -> list[Column]:
        return [each for each in self.columns.values() if each.reader and each.name not in self._plain]

    @property
    def _open(self) -> list[Column]:
        return [each for each in self._read if each.name not in self._given]

    def _blank(self, name: str, codes: Sequence[Level]) -> None:
        if codes:
            self.missing[name] = tuple(dict.fromkeys([*self.missing[name], *codes]))
            self.columns[name] = self.columns[name].read_by(without(self.columns[name], codes))

    def _as_numbers(self, column: Column) -> None:
        common = column.common_answers.values()
        self._blank(column.name, sorted(said for said in common if isinstance(said, str)))
        self.columns[column.name] = column.read_by(as_numbers(column))

    def _find_codes(self, search: bool) -> None:
        numeric = [each for each in self._read if each.is_numbers and not (each.scale or each.is_worded)]
        for name, found in find_codes(numeric).items():
            if found.codes and (name in self._given or not search):
                continue
            if codes := list(map(as_level, found.codes)):
                self.noted[_OFF_SCALE][name] = " and ".join(map(str, codes))
                self._blank(name, codes)
            if found.scale and self.columns[name].declared.role != "category":
                column, (low, high) = self.columns[name], found.scale
                scale = tuple(column.text_of(float(number)) for number in range(low, high + 1))
                self.columns[name] = replace(column, scale=scale)
