import pytest

from medkeys.families.mesh.matching.concept_matches import ConceptMatcher
from medkeys.records import Record
from medkeys.text.batch import Batch
from medkeys.text.tokens import tokenize
from medkeys.vocabulary.concepts import Concept, Concepts
from medkeys.vocabulary.descriptors import Descriptor
from tests import invented


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Zorbutols were given", [(0, 1, 0, 1.0), (0, 1, 1, 1.0)]),
        ("The ZB 12 ester", [(1, 4, 0, 0.5), (1, 4, 1, 0.5)]),
        ("Loss of QRX4", [(2, 3, 2, 1.0)]),
        ("ZB 12, ester; ester ZB 12", []),
        ("", []),
    ],
)
def test_a_concept_matches_by_its_words_in_their_order(text, found):
    descriptors = [Descriptor(ui, ui) for ui in ("D001241", "D015032", "D012614")]
    matcher = ConceptMatcher.build(Concepts.of(invented.CONCEPTS), descriptors)
    first, stop, labels, _, shares = matcher.find(Batch([tokenize(Record(title=text))]))
    assert sorted(zip(first, stop, labels, shares, strict=True)) == found


@pytest.mark.parametrize(
    ("term", "tree", "text", "is_found"),
    [
        ("Night Nurse", "D02", "We asked night nurses", False),
        ("Night Nurse", "D02", "Night nurses were asked", False),
        ("Night Nurse", "D02", "They took Night Nurse", True),
        ("Pain-Free", "D02", "A pain-free birth", False),
        ("LIGHT protein, human", "D12", "Light sleep in bright light", False),
        ("LIGHT protein, human", "D12", "Levels of LIGHT", True),
        ("QRX4 protein, human", "D12", "Loss of qrx4", True),
        ("Zorbutol", "D02", "They took zorbutol", True),
        ("Peeling Skin Syndrome", "C17", "A child with peeling skin syndrome", True),
    ],
)
def test_a_brand_or_symbol_is_not_found_in_ordinary_words(term, tree, text, is_found):
    descriptors = [Descriptor("D1", "Its heading", tree_numbers=(tree,))]
    matcher = ConceptMatcher.build(Concepts.of([Concept([term], ["D1"])]), descriptors)
    assert matcher.find(Batch([tokenize(Record(title=text))])).labels.tolist() == [0] * is_found
