import numpy as np
import pytest
import torch

from medkeys.families.mesh.backbone.inputs import BatchTensors, batch_arrays
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.matches import TERM_FEATURES, THESAURUS_FEATURES
from medkeys.families.mesh.backbone.settings import BackboneSettings
from medkeys.families.neural.encoders import WordVectorEncoder
from medkeys.families.vectors.word_vectors import WordVectors
from medkeys.records import Record
from medkeys.text.tokens import tokenize
from tests import invented


@pytest.fixture(scope="module")
def inventory():
    return Inventory.count(invented.records(100), invented.vocabulary(), 1000)


def inputs_of(inventory, *records, **settings):
    encoder = WordVectorEncoder(WordVectors(["zinc"], np.ones((1, 2), np.float32)))
    arrays = batch_arrays(list(map(tokenize, records)), encoder, inventory, BackboneSettings(**settings))
    return BatchTensors(arrays, len(inventory), torch.device("cpu"))


def words(inputs, row, where):
    return [
        tokenize(inputs.pieces[row].record).words[place] for place in inputs.positions[row][where.numpy()]
    ]


def test_mentions_point_at_the_kept_words_of_each_record(inventory):
    first = Record(title="Zinc in the young", abstract="They all had a high pressure of the blood, and zinc.")
    inputs = inputs_of(inventory, Record(title="On the use of zinc"), first)
    labels = torch.tensor([inventory.labels[ui] for ui in ("D015032", "D006973")]).expand(2, -1)
    mentioned = inputs.mentioned(labels)
    assert words(inputs, 1, inputs.mask[1]) == ["Zinc", "young", "high", "pressure", "blood", "zinc"]
    assert [[words(inputs, row, where) for where in mentioned[row]] for row in (0, 1)] == [
        [["zinc"], []],
        [["Zinc", "zinc"], ["high", "pressure", "blood"]],
    ]
    assert inputs.matches.features.shape == (3, TERM_FEATURES + THESAURUS_FEATURES)
    assert inputs.features_of(labels).any(-1).tolist() == [[True, False], [True, True]]


def test_term_matches_can_be_switched_off(inventory):
    inputs = inputs_of(inventory, invented.record(1), term_matches=False)
    assert inputs.matches.features.shape == (0, TERM_FEATURES + THESAURUS_FEATURES)
    assert not inputs.mentioned(torch.arange(len(inventory))[None]).any()


def test_a_text_of_stop_words_keeps_one(inventory):
    inputs = inputs_of(inventory, Record(title="Zinc salts"), Record(abstract="It was not."))
    assert words(inputs, 1, inputs.mask[1]) == ["It"]


@pytest.mark.parametrize(("most", "kept"), [(2, ["Zinc", "salts"]), (4, ["Zinc", "salts", "help", "Rats"])])
def test_a_long_text_is_read_up_to_the_limit(inventory, most, kept):
    inputs = inputs_of(inventory, Record(title="Zinc salts help.", abstract="Rats grew."), max_words=most)
    assert tokenize(inputs.pieces[0].record).words == kept


def test_a_stem_is_counted_within_its_own_record(inventory):
    inputs = inputs_of(inventory, Record(title="Zinc salts", abstract="A salt."), Record(title="Salt"))
    assert inputs.repeats[inputs.mask].tolist() == [1, 2, 2, 1]


def test_only_a_journal_of_the_training_records_has_a_row(inventory):
    journals = ["Invented J Med", "INVENTED J MED", "Invented Clin Res", "Invented Other", ""]
    rows = inputs_of(inventory, *(Record(title="Zinc", journal=each) for each in journals)).journals.tolist()
    assert 0 != rows[0] == rows[1] != rows[2] != 0
    assert rows[3:] == [0, 0]
