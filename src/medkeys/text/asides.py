"""The stretches of an abstract that do not say what it is about: boilerplate, and what is denied or excluded.

Every repeat in these patterns is bounded, so that no text takes long.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from ahocorasick_rs import AhoCorasick, Implementation

from medkeys.formats.cleaning import whole_characters
from medkeys.text.language import is_foreign_sentence, may_have_foreign_sentences
from medkeys.text.stopwords import STOP_WORDS

Stretch = tuple[int, int]  # of characters

_BACK_MATTER = """acknowledgement acknowledgment conflict copyright disclosure funder funding identifier
    prospero registration registry sponsor sponsorship"""
_SECTIONS = """
    abstract aim analysis background case conclusion context criteria data design discussion evidence
    exposure finding goal highlight hypothesis implication importance interpretation intervention
    introduction keyword limitation material measure measurement message method methodology objective
    outcome participant patient point population presentation procedure purpose question rationale relevance
    report result sample selection setting significance source statement strategy study subject summary
    unlabelled
    """
_BACK_MATTER_WORDS = frozenset(_BACK_MATTER.split())
_LABEL_WORDS = _BACK_MATTER_WORDS | frozenset(_SECTIONS.split())
_MAX_BACK_MATTER = 600  # characters after the last label, which may be a false one
_MAX_LABEL_WORDS = 4  # unless it is in capitals
_LABEL = re.compile(
    r"[.!?)\n]\s{0,9}(?<=\s)"
    r"(?:([A-Z][A-Za-z ,/&'()-]{2,60}):|([A-Z]{4}[A-Z ,/&]{0,40}?)\.?(?=\s[A-Z][a-z ])|"
    r"([A-Z][a-z]{2,11})(?=\.?\s[A-Z]))"
)
_WITHOUT_COLON = "abstract aim background conclusion introduction method objective purpose result"
_BARE_LABELS = frozenset(_WITHOUT_COLON.split())

_REST = r"(?:[^.;]|\.(?=\S)){0,400}"  # of a clause
_CLAUSE_START = re.compile(r"(?s:.*)(?:[.;!?]\s|\b(?:but|whereas|while)\s)")
_NAME = r"[A-Z][\w'’-]{1,25}"
_PEOPLE = (
    r"(?i:patient|participant|subject|person|people|individual|adult|child|children|wom[ae]n|m[ae]n|infant"
    r"|volunteer|control|case|one|those)s?"
)
_HAD = r"(?:had|has|have|suffered from|reported|w(?:as|ere) (?:diagnosed with|taking|receiving))"
_WORD = (
    rf"(?!(?:{'|'.join(sorted(STOP_WORDS - {'a', 'an', 'any', 'other'}))}|underwent|took)\b)[\w'’/-]{{1,40}}"
)
_ITEM = rf"{_WORD}(?: (?:of )?(?!\w{{1,20}}ed\b){_WORD}){{0,4}}"
_LIST = rf"{_ITEM}(?:(?:, {_ITEM}){{0,12}},? (?:and|or|nor) {_ITEM})?"

_REACH = 80  # characters: no pattern begins further before its cue

# A pattern is compiled and tried only near one of its cues, which are in lower case. Its group is the aside.
_RULES = {
    "http|www.|doi:|doi 1": r"((?:https?://|www\.|\bdoi:? ?10\.)\S{1,300}[\w/])",
    "nct0|nct 0|isrctn|crd4|crd 4|actrn|chictr|ctri/|umin0|umin 0|drks|irct2|pactr|kct0|jrct": (
        r"\b((?:NCT(?!C)|ISRCTN|CRD|ACTRN|ChiCTR|CTRI|UMIN|DRKS|IRCT|PACTR|KCT"
        r"|jRCT)[ A-Z/-]{0,6}\d{4}[\w/-]{0,20})"
    ),
    "clinicaltrials|prospero|eudract": r"(?i)\b((?:clinicaltrials?\.gov|prospero|eudract)"
    r"(?: identifier)?)",
    "et al": rf"\b((?:{_NAME},? (?:[A-Z]{{1,2}},? )?)?et al\b\.?)",
    ", 19|, 20": rf"[(;] ?({_NAME}(?: (?:and|&) {_NAME})?, (?:19|20)\d\d)(?=[;)])",
    "% ci|%ci": r"% ?(CIs?)\b",
    "©|copyright": rf"((?:©|Copyright\b) ?(?:©|\(c\)|\d{{4}}|[A-Z]){_REST})",
    "funded|sponsored|financed|supported by|supported in|funding": (
        r"((?:(?:This|The|Our) (?:work|study|trial|research|project) (?:was|is) )?"
        r"(?:(?:[Ff]unded|[Ss]ponsored|[Ff]inanced|[Ff]unding (?:was provided|came))"
        r"(?: in part)? (?:by|from) "
        rf"|[Ss]upported (?:in part )?by (?=(?:an? )?grants?\b|the {_NAME} (?:[A-Z]|of|for))){_REST})"
    ),
    "none |neither |nobody ": r"\b(?:[Nn]one|[Nn]either|[Nn]obody)(?: of "
    rf"(?:\w+ ){{0,3}}\w+)? {_HAD} ({_LIST})",
    "no pa|no su|no one|no ch|no wo|no m|no in|no ca": rf"\b[Nn]o {_PEOPLE} {_HAD} ({_LIST})",
    "history of|evidence of|signs of|sign of": (
        rf"\b(?:[Nn]o|[Ww]ithout)(?: \w+){{0,2}} (?:history|evidence|signs?) of ({_LIST})"
    ),
    "without |with no |free of |free from ": rf"\b{_PEOPLE} (?:without|with no|(?:were )?free "
    rf"(?:of|from)) ({_LIST})",
    "neither ": rf"\b[Nn]either ({_ITEM} nor {_ITEM}) w(?:as|ere) (?:present|found|seen|diagnosed)",
    "not have |denied |negative for ": rf"\b(?:(?:did|do|does) not have|denied|negative for) ({_LIST})",
    "had no |has no ": (
        rf"\b(?:{_PEOPLE}|[Hh]e|[Ss]he|[Tt]hey|[Aa]ll|who) ha[ds] no "
        rf"(?!(?:\w+ )?(?:effect|impact|influence|change|difference)|\w+ of )({_LIST})"
    ),
    "exclu|ruled out": (
        r"\b(?:[Ww]e (?:excluded|ruled out)|[Ee]xcluding|[Ee]xclusion criteri(?:a|on)|[Aa]fter "
        r"(?:the )?exclusion of)"
        r"((?:[^.;,]|,(?! (?:we|the|there|\d))){1,400})"
    ),
}
_CUES = [(cue, pattern) for cues, pattern in _RULES.items() for cue in cues.split("|")]
_CUE_SEARCH = AhoCorasick([cue for cue, _ in _CUES], implementation=Implementation.DFA)
_EXCLUDED = re.compile(
    rf" (?:was|were|are|been) (?:also )?(?:excluded|ruled out|ineligible|not eligible|exclusion criteria)\b"
    rf"(?:(?: from the \w+)? (?:if|when|for|because of){_REST})?"
)
_SENTENCE = re.compile(r"[^.!?]{20,}")


@lru_cache(maxsize=512)  # the tokenizer and the concepts both ask, for each document of a batch
def asides(abstract: str) -> tuple[Stretch, ...]:
    """The stretches that give no keyphrase and no heading. They may overlap."""
    return tuple(_find_asides(abstract))


def _find_asides(abstract: str) -> Iterator[Stretch]:
    yield from _labels_and_back_matter(abstract)
    lowered = whole_characters(abstract.lower())  # the search takes no half of a surrogate pair
    first_cues = dict[str, int]()
    for cue, place, _ in _CUE_SEARCH.find_matches_as_indexes(lowered, overlapping=True):
        first_cues.setdefault(_CUES[cue][1], place)
    for pattern, place in first_cues.items():
        matches = re.compile(pattern).finditer(abstract, max(0, place - _REACH))
        yield from (found.span(1) for found in matches)
    if "exclu" in lowered or "eligible" in lowered or "ruled out" in lowered:
        for found in _EXCLUDED.finditer(abstract):
            reach = max(0, found.start() - 300)
            before = _CLAUSE_START.match(abstract, reach, found.start())
            yield before.end() if before else reach, found.end()
    if may_have_foreign_sentences(lowered):
        yield from (found.span() for found in _SENTENCE.finditer(lowered) if is_foreign_sentence(found[0]))


def _labels_and_back_matter(abstract: str) -> Iterator[Stretch]:
    """Section labels, and whole sections on funding or registration."""
    back_matter_start = None
    for found in _LABEL.finditer(f"\n{abstract}"):
        group = found.lastindex or 0
        start, stop = found.start(group) - 1, found.end(group) - 1
        words = [word.removesuffix("s") for word in re.findall("[a-z]+", found[group].lower())]
        if group == 3:
            is_label = words[0] in _BARE_LABELS
        else:
            is_short = found[group].isupper() or len(words) <= _MAX_LABEL_WORDS
            is_label = is_short and not _LABEL_WORDS.isdisjoint(
                words if found[group].isupper() else words[-1:]
            )
        if is_label:
            yield start if back_matter_start is None else back_matter_start, stop
            back_matter_start = None if _BACK_MATTER_WORDS.isdisjoint(words) else stop
    if back_matter_start is not None:
        yield back_matter_start, min(len(abstract), back_matter_start + _MAX_BACK_MATTER)
