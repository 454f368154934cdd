"""Latent semantic analysis: what a phrase and its document are about, and how well the two agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import expand_ranges
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats, Ints, Mask
from medkeys.families.keyphrases.ranker.candidates import PhraseCandidates
from medkeys.families.ranking.tfidf import Terms, TfIdf
from medkeys.families.ranking.trees import Features
from medkeys.text.batch import Batch
from medkeys.text.tokens import Shape

_TOPICS, _MAX_WORDS, _ITERATIONS = 64, 30_000, 6
_LEVELS = 31  # of a loading, on either side of 0
_BROAD_TOPICS = 7  # the strongest, which are features themselves


def content_words(batch: Batch, where: Mask | bool = True) -> Terms:
    """Each document's distinct stems, without stop words and numbers."""
    kept = ~batch.has(Shape.STOP) & ~batch.has(Shape.NUMBER) & where
    return Terms(batch.owners[kept], batch.stems[kept], np.ones(kept.sum(), np.float32)).distinct()


@dataclass(frozen=True)
class Topics(Stored):
    """The first singular vectors of the training records' TF-IDF matrix."""

    tfidf: TfIdf
    loadings: Ints  # (words + 1, topics), a byte each; the last row is an unknown word's zeros
    scales: Floats | float = 1.0  # (words + 1, 1): what a loading of 1 stands for

    FILES = file_names("tfidf", "loadings", "scales")

    @classmethod
    def fit(cls, batches: Sequence[tuple[Terms, int]], seed: int) -> Self:
        """By subspace iteration, from each batch's `content_words` and its number of records."""
        tfidf = TfIdf.fit((words for words, _ in batches), sum(count for _, count in batches), _MAX_WORDS)
        matrix = sparse.vstack([tfidf.vectors(*each) for each in batches], "csr")
        basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], _TOPICS), np.float32)
        for _ in range(_ITERATIONS):
            basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
        projected = matrix @ basis
        loadings = basis @ np.linalg.eigh(projected.T @ projected)[1][:, ::-1]
        loadings = np.pad(loadings, ((0, 1), (0, _TOPICS - loadings.shape[1])))
        scales = abs(loadings).max(axis=1, keepdims=True).clip(1e-30) / _LEVELS
        return cls(tfidf, (loadings / scales).round().astype(np.int8), scales)

    @cached_property
    def _vectors(self) -> Floats:
        return np.asarray(self.loadings * self.scales, np.float32)

    @cached_property
    def _directions(self) -> Floats:
        return _unit(self._vectors)

    def features(self, candidates: PhraseCandidates) -> Features:
        """Cosines with the document and with its title, and the broad topics of phrase and document."""
        batch, (first, last) = candidates.batch, candidates.bounds
        text, title = (
            _unit(self.tfidf.vectors(content_words(batch, where), len(batch)) @ self._vectors[:-1])
            for where in (True, batch.in_title)
        )
        tokens = expand_ranges(first, last - first + 1)[0]
        rows, ends = self.tfidf.index.rows(batch.stems[tokens]), (last - first + 1).cumsum()
        words, weights = self._directions[rows], np.append(self.tfidf.idf, np.float32(0))[rows]
        phrases = _unit(
            sparse.csr_array((weights, np.arange(len(rows)), np.r_[0, ends]), (len(first), len(rows))) @ words
        )
        text, title = text[candidates.owners], title[candidates.owners]
        features = {
            "cosine_with_text": np.einsum("ij,ij->i", phrases, text),
            "cosine_with_title": np.einsum("ij,ij->i", phrases, title),
            "last_cosine_with_text": np.einsum("ij,ij->i", words[ends - 1], text),
        }
        for topic in range(_BROAD_TOPICS):
            features |= {f"text_topic_{topic}": text[:, topic], f"phrase_topic_{topic}": phrases[:, topic]}
        return features


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9))
