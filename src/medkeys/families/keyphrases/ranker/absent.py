"""Absent keyphrases: keywords of similar training records that the text does not contain."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from medkeys.arrays.groups import expand_ranges, group_max, group_ranks, has_entries, indicator_matrix
from medkeys.arrays.hashing import KeyIndex, combine, factorize
from medkeys.arrays.stored import Stored, file_names
from medkeys.arrays.types import Hashes, Ints
from medkeys.families.ranking.neighbours import NeighbourIndex
from medkeys.families.ranking.sample import Sample
from medkeys.families.ranking.tfidf import TfIdf, word_terms
from medkeys.families.ranking.trees import Features, Trees, TreeSettings, select
from medkeys.families.ranking.vectors import ShardTerms, TrainingVectors
from medkeys.records import Keyphrase
from medkeys.text.batch import Batch, phrase_hashes
from medkeys.text.tokenizer import tokenize_phrases

_NEIGHBOURS = 25
_RECORDS_COMPARED = 320  # among a million records, the usual 80 miss a quarter of the nearest ten
_MAX_SUGGESTED = 30
_MAX_SPELLINGS = 500_000  # the commonest keywords, as their authors wrote them
_TREE_RECORDS = 3_000
_TREES = TreeSettings(trees=40, depth=5, learning_rate=0.15, column_share=0.7)


class KeywordCandidates(NamedTuple):
    """Pairs of a document and a keyword of its neighbours. Shapes: (candidates,)."""

    owners: Ints
    keywords: Ints
    features: Features


@dataclass(frozen=True)
class ShardKeywords(Stored):
    """The author keywords of each record of a shard."""

    keywords: list[list[str]]

    FILES = file_names("keywords")


@dataclass(frozen=True)
class KeywordIndex(Stored):
    """The training records' vectors and keywords. Keywords with the same stems count as one."""

    tfidf: TfIdf
    index: NeighbourIndex
    keywords: sparse.csr_array  # (records, keywords)
    texts: list[str]  # each keyword's commonest spelling
    stems: Hashes  # the keywords' words, end to end
    lengths: Ints  # (keywords,): in words

    FILES = file_names("tfidf", "texts", "stems", "lengths", index="neighbours", keywords="listed")

    @classmethod
    def build(cls, terms: Iterable[ShardTerms], listed: Iterable[ShardKeywords], version: int) -> Self:
        """Index the training records, by shard. `version` is the tokenizer's."""
        vectors = TrainingVectors.fit(terms)
        counts = Counter(keyword for shard in listed for record in shard.keywords for keyword in record)
        spellings = [text for text, _ in counts.most_common(_MAX_SPELLINGS) if any(map(str.isalnum, text))]
        spelt = tokenize_phrases(spellings, version)
        numbers, firsts = factorize(phrase_hashes(spelt, spelt.stems))
        places = dict(zip(spellings, numbers.tolist(), strict=True))

        def matrix(shard: ShardKeywords) -> sparse.csr_array:
            rows = [[places[each] for each in record if each in places] for record in shard.keywords]
            return indicator_matrix(rows, len(firsts))

        words = expand_ranges((spelt.lengths.cumsum() - spelt.lengths)[firsts], spelt.lengths[firsts])[0]
        return cls(
            tfidf=vectors.tfidf,
            index=replace(vectors.index(), records_compared=_RECORDS_COMPARED),
            keywords=sparse.vstack(list(map(matrix, listed)), "csr"),
            texts=[spellings[at] for at in firsts],
            stems=spelt.stems[words],
            lengths=spelt.lengths[firsts],
        )

    @cached_property
    def _starts(self) -> Ints:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    def candidates(self, batch: Batch) -> KeywordCandidates:
        """The neighbours' keywords that have a word which the document lacks."""
        vectors = self.tfidf.vectors(word_terms(batch).distinct(), len(batch))
        votes, voted = self.index.find(batch, vectors, _NEIGHBOURS).votes(self.keywords)
        groups, firsts = factorize(combine(voted, votes.owners))
        owners, keywords, count = votes.owners[firsts], voted[firsts], len(firsts)
        lengths = self.lengths[keywords]
        words, rows = expand_ranges(self._starts[keywords], lengths)
        tokens = KeyIndex(combine(batch.stems, batch.owners)).rows(combine(self.stems[words], owners[rows]))
        in_text = np.bincount(rows, tokens >= 0, count)
        features = {
            "votes": np.bincount(groups, votes.similarities, count),
            "voters": np.bincount(groups, minlength=count),
            "nearest": group_max(groups, votes.similarities, count),
            "rank": votes.ranks[firsts],
            "length": lengths,
            "words_in_text": in_text / lengths,
            "words_in_title": np.bincount(rows, (tokens >= 0) & batch.in_title[tokens], count) / lengths,
        }
        is_absent = in_text < lengths
        return KeywordCandidates(owners[is_absent], keywords[is_absent], select(features, is_absent))


@dataclass(frozen=True)
class AbsentKeyphrases(Stored):
    """The index that proposes absent keyphrases, and the trees that score them."""

    index: KeywordIndex
    trees: Trees

    FILES = file_names("trees", index="library")

    @classmethod
    def train(cls, index: KeywordIndex, sample: Sample, seed: int) -> Self:
        """No folds are needed, because a record is never its own neighbour."""
        examples = []
        for rows, batch in sample.batches(np.arange(min(len(sample), _TREE_RECORDS))):
            owners, keywords, features = index.candidates(batch)
            examples.append((features, has_entries(index.keywords, rows[owners], keywords)))
        return cls(index, Trees.fit(examples, _TREES, seed))

    def suggest(self, batch: Batch) -> list[list[Keyphrase]]:
        """Each document's absent keyphrases, best first."""
        owners, keywords, features = self.index.candidates(batch)
        scores = self.trees.predict(features)
        ranks = group_ranks(owners, scores, _MAX_SUGGESTED)
        suggestions: list[list[Keyphrase]] = [[] for _ in batch.documents]
        for row in sorted(np.flatnonzero(ranks < _MAX_SUGGESTED), key=ranks.item):
            text = self.index.texts[keywords[row]]
            suggestions[owners[row]].append(Keyphrase(text, round(scores.item(row), 4), (), absent=True))
        return suggestions
