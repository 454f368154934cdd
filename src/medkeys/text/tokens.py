"""Records as tokens with offsets. Every family is given these; the rankers refine them in `tokenizer`."""

import hashlib
import re
import struct
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import Stemmer

from medkeys.arrays.types import Hashes, Ints
from medkeys.records import Record, Span
from medkeys.text.splitting import Split, Strings, runs, split_few, split_many, split_words
from medkeys.text.stopwords import STOP_WORDS

# The newest version, which `text.tokenizer` has. This module is version 1. Saved models hold hashes of
# tokens, so any change to tokens, shapes, gaps or hashes needs a new version, and the old behaviour kept.
TOKENIZER_VERSION = 2

_ROOT_ENDING = re.compile(r"(?<=[a-z]{4})(?:ic|al|ar|um|[aeiuxg])+$")
_MAX_CACHED = 300_000
_stemmers = threading.local()  # a Snowball stemmer keeps state between calls


class Shape(IntEnum):
    """What a word looks like. A token's shape is the sum of the flags that hold; `Batch.has` tests one."""

    STOP = 1
    CAPITALIZED = 2  # Parkinson
    ACRONYM = 4  # DNA, mRNA
    NUMBER = 8
    HAS_DIGIT = 16
    ONE_CHARACTER = 32
    SHORT_FORM = 64  # an acronym whose capitals tell it from a word: CAT. Version 1 has none.


class Gap(IntEnum):
    """What stands between a word and the one before it. A phrase may cross a gap below `COMMA`."""

    SPACE = 0
    JOINER = 1  # hyphen, apostrophe, decimal point
    SLASH = 2
    COMMA = 3
    OPEN = 4
    CLOSE = 5
    OTHER = 6
    SENTENCE = 7  # also the start of a field


def stem(word: str) -> str:
    """The case-folded Porter stem, by which two words count as the same."""
    if not hasattr(_stemmers, "porter"):
        _stemmers.porter = Stemmer.Stemmer("porter", 0)
    folded = unicodedata.normalize("NFKC", word).casefold()
    return str(_stemmers.porter.stemWord(folded))


@lru_cache(maxsize=4096)  # a word's stem, form and lemma are often the same, and endings recur
def stable_hash(text: str) -> int:
    """56 bits that are the same in every process, unlike `hash`."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def word_shape(word: str) -> int:
    """The sum of the word's `Shape` flags."""
    if word.isalpha() and word.islower() and len(word) > 1 and word.casefold() not in STOP_WORDS:
        return 0  # most words, without the tests below
    shape = 0
    if any(map(str.isupper, word[1:])):
        shape |= Shape.ACRONYM
    elif word[0].isupper():
        shape |= Shape.CAPITALIZED
    # NO, AS and WHO are not grammar.
    if word.casefold() in STOP_WORDS and not (shape & Shape.ACRONYM and len(word) <= 3):
        shape |= Shape.STOP
    if any(map(str.isdigit, word)):
        shape |= Shape.NUMBER if word.isdigit() else Shape.HAS_DIGIT
    if len(word) == 1:
        shape |= Shape.ONE_CHARACTER
    return shape


def _gap(text: str) -> Gap:
    marks = text.strip()
    if not marks:
        return Gap.SPACE
    if len(text) == 1 and text in "-‐‑–'’._":
        return Gap.JOINER
    if marks in ("'", "’", "+", "-", "+-") and not text[0].isspace():  # nurses' role, CD4+ cells
        return Gap.SPACE
    if text == "/":
        return Gap.SLASH
    if re.search(r"[.?!]\S*\s", text):
        return Gap.SENTENCE
    if marks[0] in ")]":
        return Gap.CLOSE
    if marks in ("(", "["):
        return Gap.OPEN
    return Gap.COMMA if marks == "," else Gap.OTHER


def singular_form(word: str) -> str:
    """The word in lower case, without a regular plural ending."""
    word = word.casefold()
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] not in "isu" else word


def root(stemmed: str) -> str:
    """The start of a stem, in American spelling and without an adjective's ending."""
    for british, american in (("ae", "e"), ("oe", "e"), ("our", "or"), ("sulph", "sulf"), ("leuc", "leuk")):
        stemmed = stemmed.replace(british, american)
    return _ROOT_ENDING.sub("", stemmed[:12])[:7]


class WordCodes(NamedTuple):
    """One word's entries in the arrays of a `Document`."""

    stem: int
    root: int
    form: int
    lemma: int
    ending: int
    shape: int


class WordCache(dict[str, bytes]):
    """Each word's codes, as bytes: joining those makes a document's arrays at once."""

    def __init__(self, compute: Callable[[str], WordCodes]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> bytes:
        if len(self) > _MAX_CACHED:
            self.clear()
        codes = self[word] = struct.pack("6q", *self._compute(word))
        return codes

    def of(self, words: Iterable[str]) -> Hashes:
        """The words' `WordCodes`. Shape (6, words)."""
        return np.frombuffer(b"".join(map(self.__getitem__, words)), np.int64).reshape(-1, 6).T

    def of_repeated(self, words: Strings) -> Hashes:
        """The same, with one look-up for each distinct word."""
        return np.ascontiguousarray(self.of(words.table)).take(words.places, axis=1)


@lru_cache(maxsize=_MAX_CACHED // 3)
def _stem_and_root(stemmed: str) -> tuple[int, int]:
    return stable_hash(stemmed), stable_hash(root(stemmed))


def _word_codes(word: str) -> WordCodes:
    stem_hash, root_hash = _stem_and_root(stem(word))
    form, ending = stable_hash(singular_form(word)), stable_hash(word.casefold()[-3:])
    return WordCodes(stem_hash, root_hash, form, lemma=stem_hash, ending=ending, shape=word_shape(word))


class _GapCodes(dict[str, int]):
    def __missing__(self, text: str) -> int:
        if len(self) > _MAX_CACHED:
            self.clear()
        code = self[text] = int(_gap(text))
        return code


_codes, _gap_codes = WordCache(_word_codes), _GapCodes()


@dataclass(frozen=True, eq=False)
class Document:
    """A record's title tokens followed by its abstract's. Shapes: (tokens,)."""

    record: Record
    words: list[str]
    title_length: int  # in tokens
    starts: Ints  # character offsets within the token's own field
    ends: Ints
    stems: Hashes  # `stable_hash` of each word's `stem`
    roots: Hashes  # looser than its stem: one for tumour and tumor, or for larynx and laryngeal
    forms: Hashes  # of the word in lower case and singular: stricter than its stem
    lemmas: Hashes  # equal for tokens that are the same word; in version 1, the stems
    endings: Hashes  # of its last three letters, which hint at its part of speech
    shapes: Ints  # `Shape`
    gaps: Ints  # `Gap`
    version: int = 1  # of the tokenizer

    def __len__(self) -> int:
        return len(self.words)

    def span(self, first: int, stop: int) -> Span:
        """The characters of the tokens `first:stop`, which lie in one field."""
        start, end = self.starts.item(first), self.ends.item(stop - 1)
        return Span("title" if first < self.title_length else "abstract", start, end)

    def text(self, span: Span) -> str:
        """What stands at a span."""
        field = self.record.title if span.field == "title" else self.record.abstract
        return field[span.start : span.end]

    @cached_property
    def retokenized(self) -> dict[tuple[str, ...], "Document"]:
        """Its record in a later version's tokens, by the mended fields, for two models to share."""
        return {}

    @cached_property
    def text_hash(self) -> int:
        """Equal for records with the same words, whatever their ids, punctuation and letter case."""
        return int.from_bytes(hashlib.blake2b(self.stems.astype("<i8").tobytes(), digest_size=7).digest())


def tokenize(record: Record) -> Document:
    """Split a record's title and abstract into words."""
    return _documents([record], split_few([record.title, record.abstract], False))[0]


def tokenize_all(records: Sequence[Record]) -> list[Document]:
    """The same for a batch of records, several times as fast."""
    fields = [text for record in records for text in (record.title, record.abstract)]
    return _documents(records, split_many(fields, False))


def _documents(records: Sequence[Record], split: Split) -> list[Document]:
    return assemble(records, split, split.words.tolist(), _codes.of_repeated(split.words), version=1)


def assemble(
    records: Sequence[Record], split: Split, words: list[str], codes: Hashes, version: int
) -> list[Document]:
    """Documents from the split of each one's title and abstract in turn, and from the words' codes."""
    gaps = np.fromiter(map(_gap_codes.__getitem__, split.gaps.table), np.uint8).take(split.gaps.places)
    gaps[[first for first in split.bounds if first < len(gaps)]] = Gap.SENTENCE
    (stems, roots, forms, lemmas, endings), shapes = codes[:-1], codes[-1].astype(np.uint8)
    return [
        Document(
            record=record,
            words=words[own],
            title_length=title_stop - own.start,
            starts=split.starts[own],
            ends=split.ends[own],
            stems=stems[own],
            roots=roots[own],
            forms=forms[own],
            lemmas=lemmas[own],
            endings=endings[own],
            shapes=shapes[own],
            gaps=gaps[own],
            version=version,
        )
        for record, own, title_stop in zip(records, runs(split.bounds[::2]), split.bounds[1::2], strict=True)
    ]


class PhraseTokens(NamedTuple):
    """The words of many phrases end to end, as a `Document` would hold them. Shapes: (words,)."""

    stems: Hashes
    roots: Hashes
    forms: Hashes
    lemmas: Hashes
    endings: Hashes
    lengths: Ints  # (phrases,)


def tokenize_phrases(phrases: Iterable[str]) -> PhraseTokens:
    """Tokenize terms or keywords, which need no offsets."""
    return phrase_tokens(list(map(split_words, phrases)), _codes)


def phrase_tokens(phrases: list[list[str]], cache: WordCache) -> PhraseTokens:
    """The codes of phrases that are split into words."""
    stems, roots, forms, lemmas, endings, _ = cache.of(word for words in phrases for word in words)
    lengths = np.fromiter(map(len, phrases), np.int64, len(phrases))
    return PhraseTokens(stems, roots, forms, lemmas, endings, lengths)


def stem_hashes(phrase: str) -> list[int]:
    """What `Document.stems` holds where `phrase` occurs."""
    return list(tokenize_phrases([phrase]).stems.tolist())
