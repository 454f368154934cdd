"""The tokenizer that a ranker was trained with.

Version 1 is `tokens.tokenize`. Version 2 first rewrites the text, keeping every character in its place: it
blanks `asides`, and glues together what is one word. Then it hashes `lemmas`, and words in `senses` apart.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Self

import numpy as np

from medkeys.arrays.hashing import KeyIndex
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Hashes
from medkeys.records import Record, Span
from medkeys.text import tokens
from medkeys.text.asides import asides
from medkeys.text.batch import Batch
from medkeys.text.lemmas import cautious_stem, is_short_form, lemma
from medkeys.text.senses import other_senses
from medkeys.text.splitting import GLUE, runs, split_many, split_words
from medkeys.text.stopwords import STOP_WORDS
from medkeys.text.tokens import Document, PhraseTokens, Shape, WordCache, WordCodes, stable_hash

Fields = tuple[str, str]  # a title and an abstract, with their broken words glued

_OTHER_SENSE = "\x02"  # follows a word, for its codes only
_LINE_BREAK = re.compile(r"[-‐\xad]\s{1,20}(?=([a-z]{2,40})\b)")
_SPACED_HYPHEN = re.compile(r"-\s")
_WORD_BEFORE = re.compile(r"\b[A-Za-z][a-z]{1,40}$")
_NON = re.compile(r"on(?<=\b[Nn]on)(?:[-‐‑–]\s?| )(?!(?:and|or)\b)(?=[^\W\d_])")
_GENUS_INITIAL = re.compile(r"\.(?<=[A-Z]\.)(?<![\w.][A-Z]\.) ?(?=([a-z]{3,})\b)")
_MIN_SHOUTED_WORDS = 3
# In a text that is all capitals, other words of up to three letters are taken for acronyms.
_SHORT_WORDS = (
    "age air arm cat cow dog ear egg eye fat gas hip jaw leg low man men new old pig rat red sex use"
)


@dataclass(frozen=True)
class Tokenizer(Stored):
    """A version of the rules, and the words that tell a broken word from a compound."""

    version: int = 1
    lexicon: KeyIndex = field(default_factory=lambda: KeyIndex(np.empty(0, np.int64)))

    FILES = file_names("version", "lexicon")

    @classmethod
    def fit(cls, records: Iterable[Record], terms: Iterable[str]) -> Self:
        """The newest version, which knows the words of the records' texts and of the terms."""
        texts, words = chain((f"{each.title} {each.abstract}" for each in records), terms), set[str]()
        for text in texts:
            words.update(split_words(text.lower()))
        known = sorted(stable_hash(word) for word in words if word.isalpha())
        return cls(tokens.TOKENIZER_VERSION, KeyIndex(np.array(known, np.int64)))

    def tokenize(self, records: Sequence[Record]) -> Batch:
        """Split the records' titles and abstracts into words."""
        if self.version == 1:
            return Batch(tokens.tokenize_all(records))
        return Batch(_documents(records, list(map(self._fields, records))))

    def batch(self, documents: Sequence[Document]) -> Batch:
        """Documents as a batch of this version's tokens."""
        if all(each.version == self.version for each in documents):
            return Batch(documents)
        if self.version == 1:
            return self.tokenize([each.record for each in documents])
        fields = {each: self._fields(each.record) for each in documents}
        if new := [each for each in fields if fields[each] not in each.retokenized]:
            made = _documents([each.record for each in new], [fields[each] for each in new])
            for each, document in zip(new, made, strict=True):
                each.retokenized[fields[each]] = document
        return Batch([each.retokenized[fields[each]] for each in documents])

    def _fields(self, record: Record) -> Fields:
        return self._unbroken(record.title), self._unbroken(record.abstract)

    def _unbroken(self, text: str) -> str:
        text = text.replace(GLUE, " ")
        if "‐" in text or "\xad" in text or _SPACED_HYPHEN.search(text):  # several times as quick to find
            text = _LINE_BREAK.sub(self._mended, text).replace("\xad", GLUE)
        return text

    def _mended(self, found: re.Match[str]) -> str:
        """Glue "rheuma- toid", but neither "pre- and postoperative" nor "placebo- controlled"."""
        before = _WORD_BEFORE.search(found.string, max(0, found.start() - 42), found.start())
        if not before:
            return found[0]
        left, right = before[0].lower(), found[1]
        keys = np.array([stable_hash(word) for word in (left + right, left, right)])
        is_word, *are_parts_words = self.lexicon.contains(keys)
        return (
            GLUE * len(found[0]) if is_word or not (right in STOP_WORDS or all(are_parts_words)) else found[0]
        )


def tokenize_phrases(phrases: Iterable[str], version: int) -> PhraseTokens:
    """Tokenize terms or keywords as a version of the tokenizer does where they occur."""
    if version == 1:
        return tokens.tokenize_phrases(phrases)
    words = [split_words(text, with_glue=True) for text in map(_with_compounds, phrases)]
    return tokens.phrase_tokens(list(map(_with_senses, words)), _codes)


def mended(document: Document, span: Span) -> str:
    """What stands at a span, with any word that was broken at the end of a line made whole."""
    text = document.text(span)
    if document.version > 1 and _LINE_BREAK.search(text):
        for word in document.words:
            if len(parts := re.split(f"{GLUE}{{2,}}", word)) > 1 and parts[0].lower() != "non":
                text = re.sub(r"[-‐\xad]\s+".join(map(re.escape, parts)), "".join(parts), text)
    return text


def form_hashes(words: Sequence[str], version: int = 1) -> Hashes:
    """What `Document.forms` holds for each word, without the cost of its other codes."""
    form = tokens.singular_form if version == 1 else lambda word: lemma(word).casefold()
    hashes = {word: stable_hash(form(word)) for word in set(words)}
    return np.fromiter(map(hashes.__getitem__, words), np.int64, len(words))


def word_keys(words: Iterable[str]) -> tuple[Hashes, Hashes]:
    """The newest version's hashes of each word's lemma, and of that in lower case."""
    _, _, forms, lemmas, *_ = _codes.of(words)
    return lemmas, forms


@cache
def stem_index(words: str, version: int) -> KeyIndex:
    """An index of a few words, in which to look up `Batch.stems`."""
    return KeyIndex(tokenize_phrases(words.split(), version).stems.copy())


def _with_compounds(text: str) -> str:
    """Glue "non-Hodgkin" and "E. coli", whose second halves would say something else."""
    text = _NON.sub(lambda found: "on".ljust(len(found[0]), GLUE), text)
    return _GENUS_INITIAL.sub(
        lambda found: found[0] if found[1] in STOP_WORDS else GLUE * len(found[0]), text
    )


def _blanked(text: str, stretches: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, stop in sorted(stretches):
        if stop > (start := max(start, done)):
            pieces += [text[done:start], "|".ljust(stop - start)]
            done = stop
    return "".join(pieces) + text[done:]


def _rewritten(record: Record, fields: Fields) -> Fields:
    """The fields with their compounds glued, and without asides unless those are all that there is."""
    title, abstract = map(_with_compounds, fields)
    blanked = _blanked(abstract, asides(record.abstract))
    return title, blanked if any(map(str.isalnum, title + blanked)) else abstract


def _documents(records: Sequence[Record], fields: Sequence[Fields]) -> list[Document]:
    texts = list(chain.from_iterable(map(_rewritten, records, fields)))
    split = split_many(texts, True)
    words, places, as_meant = split.words.tolist(), runs(split.bounds), dict[int, str]()
    for field_number, (text, own) in enumerate(zip(texts, places, strict=True)):
        spoken = words[own]
        if len(spoken) >= _MIN_SHOUTED_WORDS and text.isupper():
            other = field_number ^ 1  # of the same record
            spoken = _unshouted(spoken, [] if texts[other].isupper() else words[places[other]])
            as_meant.update(enumerate(spoken, own.start))
        as_meant.update((own.start + place, spoken[place] + _OTHER_SENSE) for place in other_senses(spoken))
    codes = _codes.of_repeated(split.words.replaced(as_meant))
    return tokens.assemble(records, split, words, codes, version=2)


def _unshouted(words: list[str], other_field: list[str]) -> list[str]:
    """A field in capitals as it would be written, keeping the acronyms that the other field has."""
    acronyms, ordinary = set(other_field), STOP_WORDS | set(_SHORT_WORDS.split())
    return [
        word.lower() if word not in acronyms and (len(word) > 3 or word.lower() in ordinary) else word
        for word in words
    ]


def _with_senses(words: list[str]) -> list[str]:
    marked = words.copy()
    for place in other_senses(words):
        marked[place] += _OTHER_SENSE
    return marked


def _word_codes(marked: str) -> WordCodes:
    word = marked.removesuffix(_OTHER_SENSE)
    if GLUE in word:
        first, *others = word.split(GLUE)
        word = first + "".join(part.lower() if part.istitle() else part for part in others)
    shape, base, stemmed = tokens.word_shape(word), lemma(word), cautious_stem(word)
    sense = _OTHER_SENSE if marked.endswith(_OTHER_SENSE) and not shape & Shape.STOP else ""
    is_short = is_short_form(word)
    return WordCodes(
        stem=stable_hash(stemmed + sense),
        root=stable_hash((base if is_short else tokens.root(stemmed)) + sense),
        form=stable_hash(base.casefold() + sense),
        lemma=stable_hash(base + sense),
        ending=stable_hash(word.casefold()[-3:]),
        shape=shape | Shape.SHORT_FORM * is_short,
    )


_codes = WordCache(_word_codes)
