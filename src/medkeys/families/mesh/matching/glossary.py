"""The usual meanings of abbreviations, learnt from the texts that define them, for those that do not."""

from collections import Counter
from collections.abc import Iterable, Iterator

from medkeys.text.abbreviations import find_definitions
from medkeys.text.terms import TermMatcher
from medkeys.text.tokens import Document
from medkeys.text.wordings import Wording, WordingSource

_MIN_DEFINITIONS = 2
_MIN_SHARE = 0.6  # of an abbreviation's definitions


def abbreviation_wordings(documents: Iterable[Document], matcher: TermMatcher) -> Iterator[Wording]:
    """The abbreviations that are mostly defined as a term of one descriptor."""
    definitions = Counter[tuple[str, str]]()
    for document in documents:
        for forms in find_definitions(document):
            short, long = (document.text(document.span(each.start, each.stop)) for each in forms)
            definitions[short.removesuffix("s"), long] += 1
    descriptors = matcher.descriptors_of(long for _, long in definitions).tolist()
    totals, meanings = Counter[str](), Counter[tuple[str, int]]()
    for ((short, _), count), descriptor in zip(definitions.items(), descriptors, strict=True):
        totals[short] += count
        meanings[short, descriptor] += count
    for (short, descriptor), count in meanings.items():
        if descriptor >= 0 and count >= max(_MIN_DEFINITIONS, _MIN_SHARE * totals[short]):
            yield Wording(short, descriptor, WordingSource.ABBREVIATION)
