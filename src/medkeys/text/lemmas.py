"""When two words are the same word: lemmas, and stems that keep different words apart."""

import re
import unicodedata
from functools import lru_cache

from medkeys.text.equivalents import USUAL_WORDS
from medkeys.text.splitting import split_words
from medkeys.text.stopwords import STOP_WORDS
from medkeys.text.tokens import stem

_MAX_ACRONYM_LETTERS = 6  # a longer word in capitals is only emphasized
_LATIN_PLURALS = """
    alga amoeba antenna aorta cornea fistula formula hypha lamella lamina larva papilla patella pupa retina
    sequela tibia trabecula vertebra
    """
_IRREGULAR = USUAL_WORDS | {f"{word}e": word for word in _LATIN_PLURALS.split()}
# Both spellings go through these, so a rule may deform a word as long as it makes no other word of it.
_SPELLINGS = {
    r"ae(?=.)|(?:^|(?<=[cfhmn]))oe(?=.)": "e",
    r"(?:(?<=...)|(?<=^od))our(?=$|al|ed|ing|ite|ab|hood|ful|less|igen)": "or",
    r"(?<=...[iy])s(?=e$|ed$|ing$|er$|ation)": "z",
    r"(?<=..[bt])re$": "er",
    r"(?<=..[ae]l)l(?=ed$|ing$|or$)": "",
    r"(?<=log)ue$|(?<=gram)me$|(?<=^ag)e(?=ing)|(?<=^alumin)i(?=um)|(?<=^mo)u(?=ld)": "",
    r"(?<=sul)ph": "f",
    r"(?<=leu)c(?=o|e|ae)": "k",
    r"(?<=^gr)e(?=y$)": "a",
}
_SPELLING = re.compile("|".join(f"({pattern})" for pattern in _SPELLINGS))
# Each rule needs one of these, which most words lack.
_BRITISH_LETTERS = re.compile("ae|oe|ou|is[eia]|ys[eia]|re$|ll|ue$|me$|age|alum|sulph|leuc|grey")
_AMERICAN = ["", *_SPELLINGS.values()]
# Taken off a short stem, these leave another word: colon-ization, organ-ism, neg-ative, anim-al.
_DERIVATION = re.compile(r"(?:al)?iz.*|ism|at(?:e|ed|ing|ion|ive|or)|al|ality|ive|e?ment|ence|er|ant")
_MIN_SAFE_STEM = 7


def is_short_form(word: str) -> bool:
    """Whether a word's capitals are part of its meaning, as in CAT, RATs and PCa."""
    has_inner_capital = word[1:] != word[1:].lower()
    return has_inner_capital and word.isalpha() and len(word.removesuffix("s")) <= _MAX_ACRONYM_LETTERS


@lru_cache(maxsize=10_000)
def lemma(word: str) -> str:
    """A word in lower case, singular and American spelling. A short form keeps its capitals."""
    word = unicodedata.normalize("NFKC", word)
    if is_short_form(word):
        return word[0].upper() + word[1:].removesuffix("s")
    folded = word.casefold()
    if folded in STOP_WORDS:
        return folded
    singular = _singular(_IRREGULAR.get(folded, folded))
    if not _BRITISH_LETTERS.search(singular):
        return singular
    return _SPELLING.sub(lambda found: _AMERICAN[found.lastindex or 0], singular)


def cautious_stem(word: str) -> str:
    """The Porter stem of a word's lemma, unless that would be the stem of another word."""
    base = lemma(word).casefold()
    stemmed = stem(base)
    if base in STOP_WORDS:
        return stemmed
    if is_short_form(word) or base.endswith(("s", "ae")):  # AIDS, iris and influenzae are no plurals
        return base
    is_derived = len(stemmed) < _MIN_SAFE_STEM and _DERIVATION.fullmatch(base, len(stemmed))
    return re.sub("(?:e|ed|ing|ion)$", "", base) if is_derived else stemmed


def phrase_lemma(text: str) -> str:
    """A key that is equal for phrases that differ only in letter case, hyphens, spelling or number."""
    lemmas = list(map(lemma, split_words(text)))
    return lemmas[0] if len(lemmas) == 1 else " ".join(lemmas).casefold()


def _singular(word: str) -> str:
    if len(word) <= 3:
        return word
    if word.endswith("s") and word[-2] not in "isu":
        word = word[:-1]
    if word.endswith("ie") and len(word) > 3:
        return word[:-2] + "y"
    is_es_plural = word.endswith(("che", "she", "sse", "xe")) or (word.endswith("oe") and len(word) > 5)
    return word[:-1] if is_es_plural else word
