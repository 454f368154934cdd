"""A table of word and phrase vectors, and its files in word2vec's format."""

import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from medkeys.arrays.types import Floats
from medkeys.errors import InputError
from medkeys.system.files import whole_file
from medkeys.text.splitting import split_words

_MAX_LINE = 1 << 20  # bytes; a file that is not vectors may have no line ends at all
_CENTRE_TERMS = 10_000


def term_for(words: Iterable[str]) -> str:
    """How a word or phrase is spelt in a table: `Prostate Cancer` is `prostate_cancer`."""
    term = "_".join(words)
    if term.isascii():
        return term.lower()
    # Normalizing can bring in spaces and marks, as in ½, and a term has none.
    return "_".join(split_words(unicodedata.normalize("NFKC", term).casefold()))


class WordVectors:
    """Vectors by term. `rows` gives each term's row of `matrix`, which is [terms, dimensions]."""

    def __init__(self, terms: Iterable[str], matrix: NDArray[np.float32]) -> None:
        self.rows = {term: row for row, term in enumerate(terms)}
        self.matrix = matrix

    def of(self, words: Sequence[str]) -> Floats:
        """A phrase's own vector, or else the mean of its known words, or else zeros."""
        term = term_for(words)
        if term in self.rows:
            return np.asarray(self.matrix[self.rows[term]])
        known = [self.matrix[self.rows[word]] for word in term.split("_") if word in self.rows]
        return np.asarray(sum(known) / len(known)) if known else np.zeros_like(self.matrix[0])

    @cached_property
    def centre(self) -> Floats:
        """The mean vector of the commonest terms, which come first."""
        return np.asarray(self.matrix[:_CENTRE_TERMS].mean(0))

    def write(self, path: Path) -> None:
        """Write word2vec's binary format. gensim would omit its line ends, and so change models' versions."""
        with whole_file(path) as draft, draft.open("wb") as file:
            file.write(b"%d %d\n" % self.matrix.shape)
            for term, vector in zip(self.rows, self.matrix.astype("<f4", copy=False), strict=True):
                file.write(b"%s %s\n" % (term.encode(), vector.tobytes()))

    @classmethod
    def read(cls, path: Path, limit: int | None = None) -> Self:
        """The first `limit` vectors of a file in word2vec's or GloVe's format, gzipped if it ends in `.gz`.

        Terms are respelt as `term_for` spells them. Of those that then coincide the first is kept,
        since these files list the most frequent first.
        """
        from gensim.models import KeyedVectors

        try:
            loaded = KeyedVectors.load_word2vec_format(
                path.absolute(), limit=limit, encoding="utf-8-sig", unicode_errors="replace", **_format(path)
            )
        except OSError as error:
            raise InputError(f"The vectors in {path} cannot be read: {error.strerror or error}.") from None
        except (ValueError, TypeError, EOFError, MemoryError, zlib.error):
            raise InputError(
                f"{path} is cut short, or is not a file of word vectors.\n"
                "Give a whole file in word2vec's or GloVe's format, whose name ends in .gz if it is gzipped."
            ) from None
        rows: dict[str, int] = {}
        for name, row in loaded.key_to_index.items():
            # word2vec lists its end-of-sentence mark first, where it would take the place of the letter s.
            if name != "</s>" and (term := term_for(split_words(name))):
                rows.setdefault(term, row)
        matrix = loaded.vectors[list(rows.values())]
        if not matrix.size:
            raise InputError(f"{path} holds no word's vector. Give a file in word2vec's format.")
        if len(faulty := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
            raise InputError(f"The vector of '{list(rows)[faulty[0]]}' in {path} is not finite. Remove it.")
        return cls(rows, matrix)


def _format(path: Path) -> dict[str, bool]:
    """What gensim must be told. Names do not say it: BioWordVec's binary file has no suffix at all."""
    from gensim import utils

    with utils.open(path.absolute(), "rb") as file:
        header, entry = (file.readline(_MAX_LINE).split() for _ in range(2))
    has_header = len(header) == 2 and header[1].isdigit()  # GloVe's files have none
    is_text = len(entry) > 2 and not b"".join(entry[-2:]).strip(b"0123456789+-.eEnaif")
    return {"no_header": not has_header, "binary": has_header and not is_text}
