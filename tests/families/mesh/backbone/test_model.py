"""What both families must do beyond the conformance suite."""

from dataclasses import replace

import pytest
import torch

from medkeys.errors import InputError
from medkeys.records import Heading, Record
from medkeys.text.tokens import tokenize
from medkeys.vocabulary.descriptors import Descriptor, Vocabulary
from tests import invented
from tests.families.mesh.backbone.small import (
    DATA,
    FAMILIES,
    TEST,
    UNMOVED,
    candidates,
    train,
)

MIGRAINE, ZINC, CAFFEINE = "D008881", "D015032", "D002110"
PATTERN = next(
    each for each in invented.records(999, 94_000_000) if each.keywords[:2] == ("psoriasis", "zinc")
)


def saved(model, folder):
    (folder / "weights").mkdir()
    model.save(folder / "weights")
    return folder


def about(disease):
    """A record on zinc, with other words in place of its disease."""
    title, abstract = (text.replace("psoriasis", disease) for text in (PATTERN.title, PATTERN.abstract))
    return Record(title=title, abstract=abstract)


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def model(family):
    return train(family)


def test_a_wording_that_is_no_entry_term_is_learnt_and_shown_as_the_reason(model):
    record = about("visual aura")
    found = candidates(model, record)
    assert found[MIGRAINE].score > 0.5
    for ui, word in (MIGRAINE, "aura"), (ZINC, "zinc"):
        assert any(tokenize(record).text(span).endswith(word) for span in found[ui].spans)


def test_the_reason_for_a_heading_that_the_text_names_is_that_whole_name(model):
    record = about("high blood pressure")
    assert {tokenize(record).text(span) for span in candidates(model, record)["D006973"].spans} == {
        "high blood pressure"
    }


def test_a_descriptor_without_examples_is_found_by_its_entry_term(model):
    assert invented.UNSEEN.ui in list(candidates(model, about("hypoascorbemia")))[:4]
    assert invented.UNSEEN.ui not in list(candidates(model, about("malaria")))[:4]


def test_a_journal_speaks_for_the_headings_that_its_records_have(family):
    """The texts do not name the heading."""
    records = [
        replace(each, mesh=(*each.mesh, Heading(invented.UNSEEN.ui, ""))) if "Clin" in each.journal else each
        for each in DATA.train
    ]
    model = train(family, replace(DATA, train=records, dev=records[:30]))
    clinical, other = (
        candidates(model, replace(TEST[0], journal=each)) for each in ("Invented Clin Res", "Invented J Med")
    )
    assert clinical[invented.UNSEEN.ui].score > 0.5
    assert invented.UNSEEN.ui not in {ui for ui, each in other.items() if each.score > 0.5}


def test_a_padded_batch_gives_the_answers_of_single_documents(model):
    """Checks on dev run this way, and so does tagging on a GPU."""
    network, documents = model.network, [tokenize(each) for each in (Record(title="Zinc"), *TEST[:5])]
    with torch.no_grad():
        for document, together in zip(documents, network.predict(network.inputs(documents)), strict=True):
            (alone,) = network.predict(network.inputs([document]))
            assert together.labels.tolist() == alone.labels.tolist()
            assert together.scores.tolist() == pytest.approx(alone.scores.tolist(), abs=1e-4)


def test_a_warm_start_follows_headings_into_a_changed_vocabulary(family, model, tmp_path):
    successor, novelty = (
        Descriptor("D999001", "Hemicrania", ("Migraine Disorders",)),
        Descriptor("D000001", "Quokkas"),
    )
    kept = [each for each in invented.vocabulary() if each.ui not in (MIGRAINE, CAFFEINE)]
    vocabulary = Vocabulary([*kept, successor, novelty], 2025, {MIGRAINE: successor.ui})
    # Other frequencies and other stems, so that every row moves.
    records = [Record(title=f"Numbat {n % 9}", mesh=(Heading("D014807", ""),)) for n in range(200)]
    data = replace(DATA, train=records, vocabulary=vocabulary, start_from=saved(model, tmp_path))
    later = train(family, data, encoder="not/needed", **UNMOVED)
    assert later.network.inventory.uis[:2] != model.network.inventory.uis[:2]
    assert {successor.ui, ZINC} <= set(list(candidates(later, about("visual aura")))[:4])
    assert novelty.ui in list(candidates(later, about("quokkas")))[:5]
    assert not {MIGRAINE, CAFFEINE} & set(later.network.inventory.uis)
    assert later.network.headings.name_vectors.norm(dim=1).tolist() == pytest.approx([1] * len(vocabulary))


def test_a_warm_start_on_the_same_data_begins_where_the_model_ended(family, model, tmp_path):
    later = train(family, replace(DATA, start_from=saved(model, tmp_path)), **UNMOVED)
    before, after = ({ui: each.score for ui, each in candidates(m, TEST[0]).items()} for m in (model, later))
    assert after == pytest.approx(before, abs=1e-3)


def test_a_warm_start_needs_the_same_shape_and_kind(family, model, tmp_path):
    with pytest.raises(InputError, match="no model of this family"):
        train(family, replace(DATA, start_from=tmp_path))
    with pytest.raises(InputError, match="keep the settings that give it its shape"):
        train(family, replace(DATA, start_from=saved(model, tmp_path)), width=10)


def test_one_record_is_enough_to_train(family):
    model = train(family, replace(DATA, train=TEST[:1]), epochs=2)
    assert all(0 <= heading.score <= 1 for heading in candidates(model, TEST[1]).values())


def test_mixed_precision_trains(family):
    variants = [
        {"reinforce_steps": 1},
        {"reinforce_steps": 1, "architecture": "transformer", "in_order": False},
    ]
    for settings in variants if family == "mesh-seq2seq" else [{}]:
        assert ZINC in candidates(train(family, precision="bf16", max_steps=2, **settings), about("asthma"))
