"""Finds definitions such as "magnetic resonance imaging (MRI)", by Schwartz and Hearst's (2003) rule.

It is widened to plurals, formulas and chemical symbols, and plain initials go before it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medkeys.text.splitting import GLUE
from medkeys.text.tokens import Document, Gap, Shape

_MAX_SHORT_WORDS = 3  # SARS-CoV-2 is three tokens
_MAX_LETTERS = 10
_PLURAL = re.compile(r"(?<=[A-Z])s$")
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z])[2-6](?!\d)")
_INTRODUCTIONS = frozenset({"or", "abbreviated", "as", "known", "called", "termed", "also", "hereafter"})
_SYMBOLS = {
    "copper": "Cu",
    "gold": "Au",
    "iron": "Fe",
    "lead": "Pb",
    "mercury": "Hg",
    "potassium": "K",
    "silver": "Ag",
    "sodium": "Na",
}


class Abbreviation(NamedTuple):
    """The long form is the tokens `long:short`, and the short form `short:stop`."""

    long: int
    short: int
    stop: int


class Definition(NamedTuple):
    """An abbreviation and its long form, as ranges of a document's tokens."""

    short: range
    long: range


@lru_cache(maxsize=512)  # both rankers ask, for each document of a batch
def find_definitions(document: Document) -> list[Definition]:
    """`find_abbreviations`, and after version 1 of the tokenizer, the other ways to define one."""
    found = [
        Definition(range(short, stop), range(long, short))
        for long, short, stop in find_abbreviations(document)
    ]
    if document.version == 1:
        return found
    defined = {document.lemmas.item(each.short.start) for each in found}
    gaps: list[int] = [*document.gaps.tolist(), Gap.SENTENCE]
    is_acronym = document.shapes & int(Shape.ACRONYM) > 0
    may_end = np.append(document.gaps[1:] != int(Gap.SPACE), True)
    for short in np.flatnonzero(is_acronym & may_end & (document.gaps != int(Gap.JOINER))).tolist():
        if document.lemmas.item(short) not in defined and (definition := _unbracketed(document, gaps, short)):
            found.append(definition)
            defined.add(document.lemmas.item(short))
    return found + _species(document)


def find_abbreviations(document: Document) -> list[Abbreviation]:
    """The abbreviations that stand in brackets after their long forms, in the order of the text."""
    found = []
    gaps: list[int] = [*document.gaps.tolist(), Gap.SENTENCE]
    for short in np.flatnonzero(document.gaps == int(Gap.OPEN)).tolist():
        stop = short + 1
        while Gap.JOINER <= gaps[stop] <= Gap.SLASH:
            stop += 1
        letters = "".join(document.words[short:stop]).replace("MSMS", "MS")  # "tandem" says the second
        is_short_form = (
            gaps[stop] >= Gap.COMMA
            and stop - short <= _MAX_SHORT_WORDS
            and 2 <= len(letters) <= _MAX_LETTERS
            and letters != letters.lower()
        )
        if not is_short_form:
            continue
        words = _words_before(document, gaps, short, letters)
        # The letters of "PPIs" are all in "pump inhibitors", but its initials reach back to "proton".
        by_singular = document.version > 1 and _by_initials(words, _PLURAL.sub("", letters).lower())
        if length := by_singular or _long_form(words, letters):
            found.append(Abbreviation(short - length, short, stop))
    return found


def _unbracketed(document: Document, gaps: list[int], short: int) -> Definition | None:
    """A definition such as "OSA (obstructive sleep apnea)" or "obstructive sleep apnea, or OSA,"."""
    stop = short + 1
    while gaps[stop] == Gap.JOINER:
        stop += 1
    letters = "".join(document.words[short:stop])
    if stop - short > _MAX_SHORT_WORDS or len(letters) > _MAX_LETTERS or gaps[stop] < Gap.COMMA:
        return None
    if gaps[stop] in (Gap.OPEN, Gap.OTHER, Gap.COMMA) and not document.shapes.item(stop) & Shape.ACRONYM:
        end = stop + 1
        while gaps[end] < Gap.COMMA:
            end += 1
        words = _words_before(document, gaps, end, letters)
        if gaps[stop] == Gap.OPEN:
            length = _long_form(words, letters)
        else:
            length = _by_initials(words, _PLURAL.sub("", letters).lower())
        if length == end - stop:
            return Definition(range(short, stop), range(stop, end))
    end = short
    while end > 1 and gaps[end] == Gap.SPACE and document.words[end - 1] in _INTRODUCTIONS:
        end -= 1
    if end and Gap.COMMA <= gaps[end] < Gap.SENTENCE:
        initials = _PLURAL.sub("", letters).lower()
        if length := _by_initials(_words_before(document, gaps, end, letters), initials):
            return Definition(range(short, stop), range(end - length, end))
    return None


def _species(document: Document) -> list[Definition]:
    """A name such as "E. coli", which is one token, where the text has "Escherichia coli" too."""
    words, found = document.words, {}
    capitalized = np.flatnonzero(document.shapes & int(Shape.CAPITALIZED)).tolist()
    if shorts := [place for place in capitalized if words[place][1:2] == GLUE]:
        binomials = {(words[at][0], *words[at + 1 : at + 2]): at for at in capitalized if len(words[at]) > 3}
        for short in shorts:
            if (genus := binomials.get((words[short][0], words[short][1:].lstrip(GLUE)))) is not None:
                found[words[short]] = Definition(range(short, short + 1), range(genus, genus + 2))
    return list(found.values())


def _words_before(document: Document, gaps: list[int], short: int, letters: str) -> list[tuple[str, bool]]:
    """The words that a long form could have, the nearest first, each with whether it is a stop word."""
    words, stop_flag, comma = [], int(Shape.STOP), int(Gap.COMMA)
    for token in range(short - 1, short - 1 - min(len(letters) + 5, 2 * len(letters)), -1):
        words.append((document.words[token].lower(), bool(document.shapes.item(token) & stop_flag)))
        if gaps[token] > comma:
            break
    return words


def _long_form(words: list[tuple[str, bool]], letters: str) -> int:
    """The number of words in the long form, or 0 if there is none."""
    written = letters.lower()
    if length := _by_initials(words, written) or _by_letters(words, written, len(written) + 1):
        return length
    is_compound = words[0][0].endswith("ide")
    spoken = _PLURAL.sub("", _SUBSCRIPT.sub("", letters) if is_compound else letters).lower()
    symbols = [(_symbol(word, letters), is_stop) for word, is_stop in words]
    return _by_letters(symbols, spoken, len(spoken) + (symbols == words)) if len(spoken) > 1 else 0


def _symbol(word: str, letters: str) -> str:
    return _SYMBOLS[word].lower() if word in _SYMBOLS and _SYMBOLS[word] in letters else word


def _by_initials(words: list[tuple[str, bool]], letters: str) -> int:
    """The run whose initials are the letters: "protein phosphatase 2A", and not "phosphatase 2A"."""
    initials = ""
    for length, (word, is_stop) in enumerate(words, 1):
        if not is_stop:
            initials = (word if word[0].isdigit() else word[0]) + initials
            if initials == letters and length > 1:
                return length
    return 0


def _by_letters(words: list[tuple[str, bool]], letters: str, min_characters: int) -> int:
    """The shortest run that starts with and holds the letters in order."""
    text = ""
    for length, (word, is_stop) in enumerate(words, 1):
        text = word + text
        if text[0] == letters[0] and not is_stop and len(text) >= min_characters:
            rest = iter(text)
            if all(letter in rest for letter in letters):
                return length
    return 0
