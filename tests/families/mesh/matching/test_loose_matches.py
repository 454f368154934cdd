import random

import numpy as np
import pytest

from medkeys.families.mesh.matching.loose_matches import LooseMatcher
from medkeys.records import Record
from medkeys.text.batch import Batch
from medkeys.text.tokens import tokenize
from medkeys.text.wordings import official_wordings
from medkeys.vocabulary.descriptors import Descriptor


def built(descriptors):
    return LooseMatcher.build(official_wordings(descriptors), version=1)


@pytest.mark.parametrize(
    ("text", "found"),
    [("Tumours of the nose and nasopharynx", [0]), ("The nasopharynx. Tumours are rare", [])],
)
def test_a_loose_match_needs_all_roots_in_one_sentence(text, found):
    matcher = built([Descriptor("D1", "Nasopharyngeal Neoplasms", ("Nasopharyngeal Tumor",))])
    assert matcher.find(Batch([tokenize(Record(title=text))])).labels.tolist() == found


def test_a_word_that_the_vocabulary_often_exchanges_matches_loosely_in_other_terms():
    nouns = ["stones", "failure", "cysts", "tubules", "pelvis"]
    descriptors = [Descriptor(noun, f"Kidney {noun}", (f"Renal {noun}",)) for noun in nouns]
    batch, graft = Batch([tokenize(Record(title="Renal grafts"))]), Descriptor("D1", "Kidney Graft")
    assert built([graft, *descriptors]).find(batch).labels.tolist() == [0]
    assert built([graft, *descriptors[1:]]).find(batch).labels.tolist() == []


def test_loose_matches_are_those_of_a_plain_search():
    generator, words = random.Random(0), [f"w{number}" for number in range(12)]
    terms = sorted({tuple(sorted(generator.sample(words, generator.randint(1, 3)))) for _ in range(30)})
    sentences = [generator.sample(words, generator.randint(1, 7)) for _ in range(40)]
    matcher = built([Descriptor(f"D{at}", " ".join(term)) for at, term in enumerate(terms)])
    batch = Batch([tokenize(Record(title=" ".join(sentence))) for sentence in sentences])
    found = matcher.find(batch)
    assert sorted(zip(batch.owners[found.tokens], found.labels, found.widths, strict=True)) == [
        (owner, label, np.ptp([sentence.index(word) for word in term]) + 1 - len(term))
        for owner, sentence in enumerate(sentences)
        for label, term in enumerate(terms)
        if set(term) <= set(sentence)
    ]
