"""When two phrases are the same, and which of a record's keywords stand in its text."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from medkeys.records import Record
from medkeys.text.splitting import split_words
from medkeys.text.tokens import stem

_stem = lru_cache(200_000)(stem)


def phrase_key(text: str) -> str:
    """A phrase's case-folded, Porter-stemmed words. Phrases with the same key are the same."""
    return " ".join(map(_stem, split_words(unicodedata.normalize("NFKC", text).casefold())))


def by_key(phrases: Iterable[str]) -> dict[str, str]:
    """The distinct phrases in their order, each with its first wording."""
    distinct: dict[str, str] = {}
    for phrase in phrases:
        if key := phrase_key(phrase):
            distinct.setdefault(key, phrase)
    return distinct


def present_and_absent(record: Record) -> tuple[dict[str, str], dict[str, str]]:
    """The keywords whose stems stand in a row in the title or in the abstract, and the rest, by key."""
    text = f" {phrase_key(record.title)} | {phrase_key(record.abstract)} "
    keywords = by_key(record.keywords)
    present = {key: keyword for key, keyword in keywords.items() if f" {key} " in text}
    return present, {key: keyword for key, keyword in keywords.items() if key not in present}
