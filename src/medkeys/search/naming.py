"""Where a text names MeSH headings, and which headings say nothing of an article's subject."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medkeys.text.splitting import split_words
from medkeys.text.stopwords import STOP_WORDS
from medkeys.vocabulary.descriptors import CHECK_TAGS, Descriptor, Vocabulary

# Men, Women and Patients are check tags in all but name.
NO_SUBJECTS = CHECK_TAGS | {"D008571", "D014930", "D010361"}

_METHOD_BRANCHES = (
    *("E05.318.370", "E05.318.372", "E05.337", "E05.581", "N05.715.360", "V"),  # study designs
    *("E05.318.308.980", "E05.318.308.985", "E05.318.740", "N05.715.350"),  # questionnaires and statistics
    *("E02.319.267", "E02.319.283", "E02.319.310", "D26", "G07.690"),  # doses, routes and placebos
    *("C23.550.291", "E01.789", "G01.910"),  # course, outcome and time
    *("B01.050.050", "M01.060"),  # laboratory animals and age groups
)
_MAX_NAME_WORDS = 5
_CLAUSE_END = re.compile(r"[.,;:?!]\s|[()\[\]]|\w{50,}")  # no one searches for a word as long as that
_POSSESSIVE = re.compile(r"['’]s\b")
_BRITISH_LETTER = re.compile(r"[ao](?=e\w)|(?<=o)u(?=r)")


class Naming(NamedTuple):
    """The words `first:stop` of a clause, which are a heading's name or entry term."""

    first: int
    stop: int
    descriptor: Descriptor


def is_method(descriptor: Descriptor) -> bool:
    """Whether a heading says how a study was done, as Double-Blind Method and Treatment Outcome do."""
    places = descriptor.tree_numbers
    # Long COVID is a Chronic Disease, and also an infection.
    is_disease = any(each.startswith("C") and not each.startswith("C23") for each in places)
    return not is_disease and any(each.startswith(_METHOD_BRANCHES) for each in places)


def clauses(text: str) -> list[list[str]]:
    """A text's words, parted at punctuation. MeSH writes no possessives, so these are dropped."""
    return list(map(split_words, _CLAUSE_END.split(_POSSESSIVE.sub("", text))))


def namings(clause: Sequence[str], vocabulary: Vocabulary) -> Iterator[Naming]:
    """The longest term at each place, from left to right, in American or British spelling."""
    words = [word.casefold() for word in clause]
    spellings = dict.fromkeys([tuple(words), tuple(_BRITISH_LETTER.sub("", word) for word in words)])
    first = 0
    while first < len(words):
        stops = range(min(first + _MAX_NAME_WORDS, len(words)), first, -1)
        found = (
            Naming(first, stop, descriptor)
            for stop in (() if words[first] in STOP_WORDS else stops)
            for spelling in spellings
            if (descriptor := vocabulary.find(name=" ".join(spelling[first:stop])))
        )
        if naming := next(found, None):
            yield naming
        first = naming.stop if naming else first + 1
