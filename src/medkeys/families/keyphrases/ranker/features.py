"""Features of candidate phrases: a few cheap ones for all, and many for the shortlist. Shapes: (phrases,).

Keyphraseness is the share of the training records with a phrase in their text that have it as a keyword.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medkeys.arrays.groups import expand_ranges, group_max, group_ranks
from medkeys.arrays.hashing import Table, combine, factorize
from medkeys.arrays.types import Array, Floats, Ints, Mask
from medkeys.families.keyphrases.ranker.candidates import MAX_WORDS, PhraseCandidates
from medkeys.families.keyphrases.ranker.statistics import KeywordStatistics, context_keys
from medkeys.families.ranking.trees import Features
from medkeys.text.batch import Batch
from medkeys.text.terms import Matches
from medkeys.text.tokens import Gap, PhraseTokens, Shape

NEGATIVE_SHARE = 0.1  # the first trees learn from this much of the candidates that no author chose
_FAR = 1e4  # more than any position that matters


@dataclass(frozen=True)
class TokenFeatures:
    """What is known of each token of a batch, from its document and from training. Shapes: (tokens,)."""

    batch: Batch
    statistics: KeywordStatistics

    @cached_property
    def roles(self) -> dict[str, Floats]:
        """How often the word began, ended or bordered a keyword."""
        return self.statistics.role_rates(self.batch)

    @cached_property
    def weights(self) -> Features:
        """Measures of the word's importance."""
        batch, counts = self.batch, self.statistics.of_words(self.batch)
        words, firsts = factorize(combine(batch.stems, batch.owners))
        count = np.bincount(words)[words]
        idf = np.log((self.statistics.records + 1) / (counts.in_text + 1))
        return {
            "count": count,
            "idf": idf,
            "tfidf": count * idf,
            "in_title": batch.in_title[firsts][words],
            "keyphraseness": (counts.present_keyword + 0.4) / (counts.in_text + 2),
            "keyword_rate": (counts.keyword + 0.2) / (counts.in_text + 1),
            "inside": self.roles["inside"],
        }


def cheap_features(candidates: PhraseCandidates, tokens: TokenFeatures) -> Features:
    """The features by which phrases are shortlisted."""
    batch, (first, last) = candidates.batch, candidates.bounds
    counts = tokens.statistics.of_phrases(candidates)
    delimited_before, delimited_after = candidates.is_delimited
    position = batch.positions[first] / batch.lengths[candidates.owners]
    gap_before, gap_after = batch.gaps_at(candidates.first), batch.gaps_at(candidates.last + 1)
    return {
        "count": candidates.counts,
        "length": last - first + 1,
        "position": np.where(batch.in_title[first], -1, position),
        "document_frequency": counts.in_text / (tokens.statistics.records + 1),
        "keyphraseness": (counts.present_keyword + 0.03) / (counts.in_text + 1),
        "keyword_count": counts.keyword,
        "delimited_rate": (counts.delimited + 0.4) / (counts.in_text + 1),
        "delimited_before": candidates.mean(delimited_before),
        "delimited_after": candidates.mean(delimited_after),
        "first_begins": tokens.roles["begins"][first],
        "last_ends": tokens.roles["ends"][last],
        "first_tfidf": tokens.weights["tfidf"][first],
        "last_tfidf": tokens.weights["tfidf"][last],
        "is_mid_word": candidates.mean((gap_before == int(Gap.JOINER)) | (gap_after == int(Gap.JOINER))),
    }


def position_features(candidates: PhraseCandidates) -> Features:
    """Where in its document a phrase stands, and between what punctuation."""
    batch, first, last = candidates.batch, candidates.first, candidates.last
    titles, lengths = batch.title_lengths[candidates.owners], batch.lengths[candidates.owners]
    earliest, latest = batch.positions[candidates.bounds[0]], candidates.max(batch.positions[last])
    owners, in_title = batch.owners[first], batch.in_title[first]
    sentences = (batch.gaps == int(Gap.SENTENCE)).cumsum()
    from_end = sentences[(batch.offsets + batch.lengths - 1)[owners]] - sentences[first]
    in_abstract = np.where(in_title, _FAR, batch.positions[first] - batch.title_lengths[owners])
    is_delimited = np.logical_and(*candidates.is_delimited)
    gap_before, gap_after = batch.gaps[first], batch.gaps_at(last + 1)
    has_own_capital = batch.has(Shape.CAPITALIZED)[first] & ~in_title & (gap_before < int(Gap.OTHER))
    return {
        "document_length": lengths,
        "title_length": titles,
        "earliest": earliest,
        "latest": latest / lengths,
        "spread": (latest - earliest) / lengths,
        "density": candidates.counts / lengths,
        "title_position": np.where(earliest < titles, earliest / np.maximum(titles, 1), -1),
        "abstract_position": _FAR - candidates.max(_FAR - in_abstract),
        "sentences_from_end": _FAR - candidates.max(_FAR - from_end),
        "delimited_count": candidates.mean(is_delimited) * candidates.counts,
        "delimited_in_title": candidates.max(is_delimited & in_title),
        "ends_title": candidates.max(in_title & (gap_after == int(Gap.SENTENCE))),
        "starts_sentence": candidates.mean(gap_before == int(Gap.SENTENCE)),
        "in_list": candidates.mean((gap_before == int(Gap.COMMA)) | (gap_after == int(Gap.COMMA))),
        "in_brackets": candidates.mean(gap_before == int(Gap.OPEN)),
        "before_brackets": candidates.max(gap_after == int(Gap.OPEN)),
        "before_colon": candidates.max(gap_after == int(Gap.OTHER)),
        "capitalized": candidates.mean(has_own_capital),
    }


def word_features(candidates: PhraseCandidates, tokens: TokenFeatures) -> Features:
    """What a phrase's own words are like, and those on either side of it."""
    batch, roles, (first, last) = candidates.batch, tokens.roles, candidates.bounds
    lengths = last - first + 1
    words, phrases = expand_ranges(first, lengths)
    starts, is_inner = lengths.cumsum() - lengths, words > first[phrases]
    features: Features = {}
    for name, values in tokens.weights.items():
        inside = values[words].astype(np.float64)
        features[f"mean_{name}"] = np.bincount(phrases, inside, len(first)) / lengths
        features[f"min_{name}"] = np.minimum.reduceat(inside, starts)
        features[f"max_{name}"] = np.maximum.reduceat(inside, starts)
    for name in ("alone", "precedes", "after_break", "ending_begins"):
        features[f"first_{name}"] = roles[name][first]
    for name in ("alone", "follows", "before_break", "ending_ends"):
        features[f"last_{name}"] = roles[name][last]
    for shape in (Shape.STOP, Shape.ACRONYM, Shape.NUMBER, Shape.HAS_DIGIT):
        features[shape.name.lower()] = np.bincount(phrases, batch.has(shape)[words], len(first))
    for gap in (Gap.JOINER, Gap.SLASH):
        features[gap.name.lower()] = np.bincount(
            phrases, (batch.gaps[words] == int(gap)) & is_inner, len(first)
        )
    features["last_count_share"] = candidates.counts / tokens.weights["count"][last]
    features["first_count_share"] = candidates.counts / tokens.weights["count"][first]
    features["count_share"] = candidates.counts / features["min_count"]

    # The bond of two adjacent words is how often a keyword that had either of them had both.
    bigrams = tokens.statistics.of_bigrams(batch)
    bond = (bigrams.inside + 0.02) / (bigrams.inside + bigrams.begins + bigrams.ends + 0.1)
    features["weakest_bond"] = np.minimum.reduceat(np.where(is_inner, bond[words], 1), starts)
    sides = {"before": (candidates.first, -1, "precedes"), "after": (candidates.last + 1, 0, "follows")}
    for side, (edges, shift, role) in sides.items():
        is_open = batch.continues_clause(edges)
        for name in (role, "inside"):
            features[f"{side}_{name}"] = candidates.mean(
                is_open * roles[name].take(edges + shift, mode="wrap")
            )
        features[f"{side}_bond"] = candidates.mean(is_open * bond.take(edges, mode="wrap"))
        features[f"{side}_seen"] = candidates.mean(is_open * np.log1p(bigrams.total.take(edges, mode="wrap")))

    counts = tokens.statistics.of_phrases(candidates)
    idf = np.log((tokens.statistics.records + 1) / (counts.in_text + 1))
    return features | {
        "present_keyword_count": counts.present_keyword,
        "keyword_rate": (counts.keyword + 0.03) / (counts.in_text + 1),
        "tfidf": candidates.counts * idf,
        "cohesion": features["max_idf"] - idf,
        "characters": batch.ends[last] - batch.starts[first],
        "last_characters": batch.widths[last],
    }


def sentence_features(candidates: PhraseCandidates, tokens: TokenFeatures) -> Features:
    """How much of the title the abstract's sentences with a phrase repeat."""
    batch, first = candidates.batch, candidates.first
    sentences = (batch.gaps == int(Gap.SENTENCE)).cumsum()
    weights = tokens.weights["in_title"] * tokens.weights["idf"] * ~batch.has(Shape.STOP)
    whole = np.bincount(batch.owners, weights * batch.in_title)[batch.owners[first]]
    shares = np.bincount(sentences, weights * ~batch.in_title)[sentences[first]] / np.maximum(whole, 1)
    return {"mean_title_share": candidates.mean(shares), "max_title_share": candidates.max(shares)}


def context_features(candidates: PhraseCandidates, statistics: KeywordStatistics) -> Features:
    """How often phrases in the same contexts were keywords."""
    features = {}
    for name, keys in context_keys(candidates).items():
        seen, chosen = statistics.contexts[keys].T
        features[f"{name}_rate"] = candidates.mean((chosen + 0.15) / (seen + 2))
    return features


def overlap_features(
    candidates: PhraseCandidates, scores: Floats, kept: Mask, shortlist: PhraseCandidates
) -> Features:
    """How a shortlisted phrase compares with its document's candidates, above all those that overlap it."""
    own, owners, documents = scores[kept], shortlist.owners, len(shortlist.batch)
    longer, shorter = _nested_maxima(candidates, scores, shortlist)
    longer_count, shorter_count = _nested_maxima(candidates, candidates.counts, shortlist)
    return {
        "first_score": own,
        "first_rank": group_ranks(owners, own, len(own)),
        "share_of_best": own / group_max(owners, own, documents)[owners],
        "share_of_all": own / np.bincount(owners, own, documents)[owners],
        "best_longer": shortlist.max(longer) / own,
        "mean_longer": shortlist.mean(longer),
        "best_shorter": shortlist.max(shorter) / own,
        "longer_count": shortlist.max(longer_count) / shortlist.counts,
        "outside_longer": shortlist.mean(longer < own[shortlist.phrases]) * shortlist.counts,
        "shorter_count": shortlist.max(shorter_count) / shortlist.counts,
    }


def competition_features(candidates: PhraseCandidates, scores: Floats) -> Features:
    """How many keywords the first trees expect among a shortlist, and among those that share a word."""
    batch, owners, (first, last) = candidates.batch, candidates.owners, candidates.bounds
    chances = NEGATIVE_SHARE * scores / (1 - (1 - NEGATIVE_SHARE) * scores)
    tokens, phrases = expand_ranges(first, last - first + 1)

    def expected(words: Ints, users: Ints) -> Floats:
        groups = factorize(combine(batch.stems[words], owners[users]))[0]
        return np.asarray(np.bincount(groups, chances[users])[groups] - chances[users])

    rivals, everyone = group_max(phrases, expected(tokens, phrases), len(first)), np.arange(len(first))
    in_document = np.bincount(owners, chances)[owners]
    return {
        "expected_keywords": in_document,
        "expected_in_title": np.bincount(owners, chances * batch.in_title[first])[owners],
        "expected_with_a_word": rivals,
        "expected_with_first": expected(first, everyone),
        "expected_with_last": expected(last, everyone),
        "chance_in_document": chances / in_document,
        "chance_among_rivals": chances / (chances + rivals),
    }


def _nested_maxima(
    candidates: PhraseCandidates, values: Array, shortlist: PhraseCandidates
) -> tuple[Floats, Floats]:
    """For each occurrence in the shortlist, the highest value among phrases around it, and within it."""
    grid = np.zeros((MAX_WORDS, len(candidates.batch.stems)), np.float32)  # by length and first token
    grid[candidates.last - candidates.first, candidates.first] = values[candidates.phrases]
    around, within = np.zeros_like(grid), np.zeros_like(grid)
    for size in range(1, MAX_WORDS):
        below = np.maximum(within[size - 1], grid[size - 1])
        within[size, :-1] = np.maximum(below[:-1], below[1:])
        above = np.maximum(around[-size], grid[-size])
        around[-size - 1] = np.maximum(above, np.r_[0, above[:-1]])
    places = shortlist.last - shortlist.first, shortlist.first
    return around[places], within[places]


def term_features(candidates: PhraseCandidates, matches: Matches, categories: Ints) -> Features:
    """Whether a phrase is a MeSH term, or lies in or around one. `categories`: (descriptors,)."""
    tokens, (first, last) = len(candidates.batch.stems), candidates.bounds
    rows = matches.rows_at(first, last + 1)
    longest_from, longest_to = (
        group_max(each, matches.stop - matches.first, tokens) for each in (matches.first, matches.stop - 1)
    )
    is_inside, is_covered = np.zeros((2, tokens), bool)
    is_inside[expand_ranges(matches.first + 1, matches.stop - matches.first - 1)[0]] = True
    is_covered[expand_ranges(matches.first, matches.stop - matches.first)[0]] = True
    covered = np.r_[0, is_covered.cumsum()]
    return {
        "is_term": np.r_[1 + matches.is_exact + 2 * matches.is_name, 0][rows],
        "term_origin": np.r_[matches.origins, 9][rows],
        "cuts_term": is_inside[first].astype(int) + 2 * is_inside.take(last + 1, mode="wrap"),
        "term_cover": (covered[last + 1] - covered[first]) / (last - first + 1),
        "term_category": np.r_[categories[matches.descriptors], 0][rows],
        "term_from_first": longest_from[first] / (last - first + 1),
        "term_to_last": longest_to[last] / (last - first + 1),
        "last_category": group_max(matches.stop - 1, categories[matches.descriptors], tokens)[last],
    }


def lexicon_features(candidates: PhraseCandidates, lexicon: Table) -> Features:
    """How often the vocabulary's terms begin and end as the phrase does, and join its words and its edges."""
    batch, (first, last) = candidates.batch, candidates.bounds
    total, begins, ends = lexicon[batch.forms].T
    joined = lexicon[combine(np.roll(batch.forms, 1), batch.forms)][:, 0] * (batch.gaps < int(Gap.COMMA))
    links = np.r_[0, (joined > 0).cumsum()]
    return {
        "first_in_terms": total[first],
        "last_in_terms": total[last],
        "first_begins_terms": ((begins + 0.5) / (total + 1))[first],
        "last_ends_terms": ((ends + 0.5) / (total + 1))[last],
        "links_in_terms": (links[last + 1] - links[first + 1] + 0.01) / (last - first + 0.02),
        "last_link_in_terms": joined[last] * (last > first),
        "before_link_in_terms": candidates.mean(joined[candidates.first] > 0),
        "after_link_in_terms": candidates.mean(joined.take(candidates.last + 1, mode="wrap") > 0),
    }


def term_lexicon(terms: PhraseTokens) -> Table:
    """For each word and bigram of the terms: its count, and how often it begins and ends a term."""
    begins, ends = np.zeros((2, len(terms.forms)), bool)
    stops = terms.lengths.cumsum()[terms.lengths > 0]
    ends[stops - 1] = begins[stops - terms.lengths[terms.lengths > 0]] = True
    counts = np.column_stack([np.ones_like(begins), begins, ends])
    bigrams = combine(np.roll(terms.forms, 1), terms.forms)
    return Table.tally(np.r_[terms.forms, bigrams[~begins]], np.r_[counts, counts[~begins]])
