import pytest

from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.matches import TERM_FEATURES, THESAURUS_FEATURES, match_features
from medkeys.records import Record
from medkeys.text.batch import Batch
from medkeys.text.tokens import tokenize
from medkeys.vocabulary.concepts import Concepts
from medkeys.vocabulary.descriptors import Descriptor, Vocabulary
from tests import invented

DESCRIPTORS = [
    Descriptor("D009369", "Neoplasms", (), ("C04",)),
    Descriptor("D007680", "Kidney Neoplasms", (), ("C04.588",)),
    *invented.vocabulary(),
]


@pytest.fixture(scope="module")
def inventory():
    vocabulary, records = (
        Vocabulary(DESCRIPTORS, concepts=Concepts.of(invented.CONCEPTS)),
        invented.records(50),
    )
    return Inventory.count(records, vocabulary, 1000).with_thesaurus(records, vocabulary)


def matched(inventory, text):
    """For each heading of the batch's second text: whether it has a term's features, and the thesaurus's."""
    batch = Batch([tokenize(Record(title=each)) for each in ("Malaria", text)])
    found = match_features(batch, inventory.matcher.find(batch), inventory)
    assert found.features.shape[1] == TERM_FEATURES + THESAURUS_FEATURES
    return {
        inventory.names[label]: (features[:TERM_FEATURES].any(), features[TERM_FEATURES:].any())
        for row, label, features in zip(*found, strict=True)
        if row == 1
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zinc", {"Zinc": (True, True)}),
        ("Renal cancer", {"Kidney Neoplasms": (False, True), "Neoplasms": (False, True)}),
        ("Therapy by means of daily exercise", {"Exercise Therapy": (False, True)}),
        ("Zorbutol", {"Aspirin": (False, True), "Zinc": (False, True)}),
        ("Quokkas", {}),
    ],
)
def test_the_thesaurus_reaches_headings_whose_own_terms_are_not_in_the_text(inventory, text, expected):
    assert matched(inventory, text) == expected


def test_an_inventory_without_a_thesaurus_has_the_terms_alone():
    inventory = Inventory.count(invented.records(50), Vocabulary(DESCRIPTORS), 1000)
    assert matched(inventory, "Zinc in renal cancer") == {"Zinc": (True, False)}
