import numpy as np

from medkeys.families.mesh.backbone.evidence import attended_spans, naming_spans
from medkeys.families.mesh.matching.thesaurus import Thesaurus
from medkeys.records import Record
from medkeys.text.tokens import tokenize
from medkeys.vocabulary.concepts import Concepts
from medkeys.vocabulary.descriptors import Vocabulary
from tests import invented


def test_a_heading_is_named_by_its_longest_terms_and_by_its_concepts():
    thesaurus = Thesaurus.build(Vocabulary(invented.vocabulary(), concepts=Concepts.of(invented.CONCEPTS)))
    document = tokenize(Record(title="Non-smokers with bronchial asthma", abstract="Zorbutol beat zinc."))
    named = {ui: list(map(document.text, spans)) for ui, spans in naming_spans(document, thesaurus).items()}
    assert named == {
        "D001249": ["bronchial asthma"],
        "D001241": ["Zorbutol"],
        "D015032": ["Zorbutol", "zinc"],
    }
    assert naming_spans(tokenize(Record(title="Quokkas")), thesaurus) == {}


def test_attended_words_join_neighbours_but_not_across_punctuation_or_fields():
    document = tokenize(Record(title="Marsh fever", abstract="Quinine, zinc salts and rest."))
    weights = np.array([1, 0.9, 0.8, 0.7, 0.6, 0.1, 0])
    spans = attended_spans(document, np.array([0, 1, 2, 3, 4, 6, 0]), weights)
    assert [document.text(span) for span in spans] == ["Marsh fever", "Quinine", "zinc salts"]
    assert attended_spans(document, np.arange(7), np.zeros(7)) == ()
