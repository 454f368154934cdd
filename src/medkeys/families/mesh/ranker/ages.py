"""The ages that a text gives for its subjects, as MeSH's age groups."""

import re

# Each group's UI, and its ages in years: from, and below.
AGE_GROUPS = {
    "D007231": (0, 1 / 12),
    "D007223": (1 / 12, 2),
    "D002675": (2, 6),
    "D002648": (6, 13),
    "D000293": (13, 19),
    "D055815": (19, 25),
    "D000328": (19, 45),
    "D008875": (45, 65),
    "D000368": (65, 125),
    "D000369": (80, 125),
}

_YEARS = {"y": 1, "m": 1 / 12, "w": 1 / 52, "d": 1 / 365, "h": 1 / 8766}
_CUE = re.compile(r"(?:old|age[ds]?|ageing)\b(?<![a-z]old)(?<![a-z]age)(?<![a-z]age[ds])")
_NUMBER = r"(\d{1,3}(?:\.\d+)?)"
_UNIT = r"[- ]?(y(?:ea)?rs?|y\b|months?|mo\b|weeks?|wk|days?|hours?)"
_AGES = rf"(?<![\d.]){_NUMBER}(?:(?:{_UNIT})?-? ?(?:-|–|to|and) ?{_NUMBER})?"
_BEFORE_CUE = re.compile(rf"{_AGES}{_UNIT}[- ]?(?:of )?$")
_AFTER_CUE = re.compile(rf"[^\d.;]{{1,30}}{_AGES}(?:{_UNIT})?(?!\.?\d| ?%)")
# After a mean or median: its range, or its standard deviation.
_RANGE = re.compile(
    r"[ ,;(\[]*(?:old|of age)?[ ,;(\[]*(?:(?:age )?rang(?:e|ing|ed)|iqr)?"
    rf"[ ,:=(]*(?:from )?{_NUMBER} ?(?:-|–|to) ?{_NUMBER}(?!\.?\d| ?%)"
)
_DEVIATION = re.compile(rf"[ ,;(\[]*(?:±|\+/-|\+-|sd\b|standard deviation)[ ,:=±]*{_NUMBER}")
_LOWER_LIMIT = re.compile(
    r"(?:≥|>=?|older than|aged? over|over the age of) ?(\d\d) ?y"
    r"|(\d\d) (?:years? )?(?:of age )?(?:and|or) (?:older|over|above)"
)
_LIMIT_CUE = re.compile("older|over|above|≥|>")  # one is in every lower limit, and is quicker to find
_REACH = 35  # characters: no wording goes further from its cue


def age_groups(text: str, with_spreads: bool = False) -> set[str]:
    """The UIs for wordings such as "a 45-year-old", "aged 6 months to 3 years" and "mean age 54".

    `with_spreads` also reads "54 (range 23-89)", "54 ± 12" and "65 years or older".
    """
    text, groups = text.lower(), set()
    for cue in _CUE.finditer(text):
        ages = _BEFORE_CUE.search(text, max(0, cue.start() - _REACH), cue.start())
        if not ages and cue.group() != "old":
            ages = _AFTER_CUE.match(text, cue.end())
        if ages:
            low, low_unit, high, unit = ages.groups()
            years = _YEARS[(low_unit or unit or "y")[0]]
            youngest = float(low) * years
            oldest = float(high) * _YEARS[(unit or "y")[0]] if high else youngest
            if with_spreads and not high:
                if (spread := _RANGE.match(text, ages.end())) and float(spread[1]) <= float(low) <= float(
                    spread[2]
                ):
                    youngest, oldest = float(spread[1]) * years, float(spread[2]) * years
                elif deviation := _DEVIATION.match(text, ages.end()):
                    youngest, oldest = (
                        youngest - float(deviation[1]) * years,
                        oldest + float(deviation[1]) * years,
                    )
            groups |= _groups_between(youngest, oldest)
    for cue in _LIMIT_CUE.finditer(text) if with_spreads else ():
        for limit in _LOWER_LIMIT.finditer(text, max(0, cue.start() - _REACH), cue.end() + _REACH):
            if (youngest := float(limit[1] or limit[2])) >= 16:
                groups |= _groups_between(youngest, max(youngest + 20, 65))
    return groups


def _groups_between(youngest: float, oldest: float) -> set[str]:
    return {ui for ui, (start, stop) in AGE_GROUPS.items() if youngest < stop and oldest >= start}
