"""Logistic regression for each publication type, in two steps.

The first step weighs the cue phrases. It starts from the table's priors, so a type with few examples or none
still has a model, and it learns from fully typed records only. The second step adds weights for the words.
There a type that is not known counts for little, and its target is what the first step expects.
"""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from medkeys.arrays.logistic import fit_logistic, logistic
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Floats
from medkeys.families.ranking.tfidf import TfIdf, word_terms
from medkeys.models.publication_types.cues import CUES, find_cues
from medkeys.models.publication_types.table import TYPES, has_type, is_fully_typed
from medkeys.records import PredictedType, Record
from medkeys.system.progress import track
from medkeys.text.batch import Batch, in_batches
from medkeys.text.tokens import stable_hash, tokenize_all

THRESHOLD = 0.4

_PRIOR_BIAS = -5.5
_CUE_PRECISION, _WORD_PRECISION = 3.0, 0.4
_UNKNOWN_IMPORTANCE = 0.3
_MAX_RECORDS = 30_000  # with headings, and again without
_MAX_TERMS = 15_000
_STEPS = 25


@dataclass(frozen=True)
class TypeClassifier(Stored):
    """Predicts publication types from a title and an abstract."""

    uis: list[str]
    names: list[str]
    implied: list[list[int]]  # for each type, the types that imply it
    cue_weights: Floats  # (1 + 2 * cues, types); the first row is the bias
    tfidf: TfIdf
    word_weights: Floats  # (terms, types)

    FILES = file_names("uis", "names", "implied", "cue_weights", "tfidf", "word_weights")

    @classmethod
    def train(cls, indexed: Iterable[Record], others: Iterable[Record]) -> Self | None:
        """Learn from the records' own types, if any has one of ours."""
        records = [
            record
            for some in (indexed, others)
            for record in heapq.nsmallest(
                _MAX_RECORDS, some, key=lambda each: stable_hash(each.title + each.id)
            )
        ]
        labels = np.array([[has_type(record, kind) for kind in TYPES] for record in records])
        if not labels.any():
            return None
        cue_rows, terms = [], []
        for some in in_batches(track(records, "Learning publication types", len(records))):
            batch = Batch(tokenize_all(some))
            cue_rows.append(sparse.csr_array(_cue_features(batch)))
            terms.append((word_terms(batch).distinct(), len(batch)))
        tfidf = TfIdf.fit((each for each, _ in terms), len(records), _MAX_TERMS)
        cues = sparse.vstack(cue_rows, format="csr")
        words = sparse.vstack([tfidf.vectors(*each) for each in terms], format="csr")
        is_typed = np.array([[is_fully_typed(record, kind) for kind in TYPES] for record in records])

        priors = _priors()
        cue_weights = priors + fit_logistic(cues, labels, cues @ priors, _CUE_PRECISION, importance=is_typed)
        log_odds, is_known = cues @ cue_weights, is_typed | labels
        word_weights = fit_logistic(
            words,
            targets=np.where(is_known, labels, logistic(log_odds)),
            offsets=log_odds,
            precision=_WORD_PRECISION,
            importance=np.where(is_known, 1, _UNKNOWN_IMPORTANCE),
            steps=_STEPS,
        )
        names = [kind.name for kind in TYPES]
        return cls(
            uis=[kind.ui for kind in TYPES],
            names=names,
            implied=[[names.index(name) for name in kind.narrower if name in names] for kind in TYPES],
            cue_weights=cue_weights.astype(np.float32),
            tfidf=tfidf,
            word_weights=word_weights.astype(np.float32),
        )

    def scores(self, batch: Batch) -> Floats:
        """Each type's probability, which is at least that of any narrower type. Shape (documents, types)."""
        cues = sparse.csr_array(_cue_features(batch)[:, : len(self.cue_weights)])
        words = self.tfidf.vectors(word_terms(batch).distinct(), len(batch))
        scores = logistic(cues @ self.cue_weights + words @ self.word_weights).astype(np.float64)
        for column, narrower in enumerate(self.implied):
            scores[:, column] = scores[:, [column, *narrower]].max(axis=1)
        return scores.round(4)

    def predict(self, batch: Batch) -> Sequence[tuple[PredictedType, ...]]:
        """Each document's types, best first."""
        scores = self.scores(batch)
        found: list[list[PredictedType]] = [[] for _ in batch.documents]
        for row, column in np.argwhere(scores >= THRESHOLD).tolist():
            found[row].append(PredictedType(self.uis[column], self.names[column], scores.item(row, column)))
        return [tuple(sorted(types, key=lambda each: -each.score)) for types in found]


def _cue_features(batch: Batch) -> Floats:
    return np.column_stack([np.ones(len(batch), np.float32), find_cues(batch)])


def _priors() -> Floats:
    """The cue weights before any training."""
    columns = [
        [_PRIOR_BIAS, *(weight for cue in CUES for weight in kind.priors.get(cue, (0, 0)))] for kind in TYPES
    ]
    return np.array(columns).T
