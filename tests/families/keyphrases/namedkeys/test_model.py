from dataclasses import replace
from math import hypot, log

import numpy as np
import pytest

import medkeys
from medkeys.families.interface import TrainingData
from medkeys.families.keyphrases.namedkeys import model as namedkeys_model
from medkeys.families.keyphrases.namedkeys.model import MAX_RANKED, NamedKeys
from medkeys.families.keyphrases.namedkeys.settings import NamedKeysSettings
from medkeys.models.metrics.headline import headline_scores
from medkeys.models.training import train_model
from medkeys.records import Record, Span
from medkeys.text.tokens import tokenize
from tests import invented

DATA = TrainingData(invented.records(80), invented.records(10, first=92_000_000), invented.vocabulary())
PLAIN = {"chunk_parts": False, "prior": False}


@pytest.fixture
def small(tmp_path):
    """Trains on a few titles, with vectors that are easy to reckon with."""
    (tmp_path / "mine.txt").write_text("3 2\nasthma 1 0\nzinc 0 1\nwheeze 3 4\n")

    def train(titles=("Asthma",) * 3, **settings):
        records = [Record(title=title) for title in titles]
        data = replace(DATA, train=records, vectors=tmp_path / "mine.txt")
        return NamedKeys.train(NamedKeysSettings(**settings), data)

    return train


@pytest.fixture(scope="module")
def model():
    return NamedKeys.train(NamedKeysSettings(dimensions=16), DATA)


def keyphrases(model, title, abstract=""):
    return list(model.predict([tokenize(Record(title=title, abstract=abstract))])[0])


def scores(model, title, abstract=""):
    return {keyphrase.text: keyphrase.score for keyphrase in keyphrases(model, title, abstract)}


def shares_of_best(values):
    return pytest.approx({text: value / max(values.values()) for text, value in values.items()}, abs=1e-4)


# With the record itself there are four: asthma is in all, and zinc in one. Wheeze is no entity.
ASTHMA, ZINC = (idf / hypot(log(2), log(5)) for idf in (log(1 + 4 / 4), log(1 + 4 / 1)))
WHEEZE = 0.6 * ASTHMA + 0.8 * ZINC


def test_similarity_is_to_the_idf_weighted_entities(small):
    found = scores(small(**PLAIN, quality=False), "Asthma, zinc, wheeze")
    assert found == shares_of_best({"Asthma": ASTHMA, "zinc": ZINC, "wheeze": WHEEZE})


def test_centring_takes_out_what_all_vectors_share(small):
    """Less their mean of (4/3, 5/3), the vectors of asthma and wheeze point away from each other."""
    plain, centred = (
        scores(small(**PLAIN, quality=False, centre=centre), "Asthma, wheeze, unheard")
        for centre in (False, True)
    )
    assert plain == shares_of_best({"Asthma": 1, "wheeze": 0.6, "unheard": 0})
    assert centred == {"Asthma": 1, "wheeze": 0, "unheard": 0}


def test_clusters_are_of_unit_vectors_or_of_their_cosines(small, monkeypatch):
    clustered = []
    monkeypatch.setattr(
        namedkeys_model, "cluster", lambda points, _: clustered.append(points) or np.arange(2)
    )
    for clusters in True, "similarities":
        scores(small(**PLAIN, clusters=clusters), "Asthma, wheeze")
    np.testing.assert_allclose(clustered, [[[1, 0], [0.6, 0.8]], [[1, 0.6], [0.6, 1]]])


def test_without_entities_all_candidates_stand_for_the_record(small):
    found = scores(small(**PLAIN, quality=False, mesh_terms=False), "Asthma, zinc")
    assert found == shares_of_best({"Asthma": ASTHMA, "zinc": ZINC})


def test_pagerank_joins_the_candidates_of_a_sentence(small):
    # W is the mean of similarity and a quality of 1/2. Only zinc and wheeze meet, with a cosine of 0.8, so
    # with β = 1/2 each has S = W/2 + 0.4 S' = (W + 0.4 W') / 2 / 0.84.
    asthma, zinc, wheeze = ((each + 0.5) / 2 for each in (ASTHMA, ZINC, WHEEZE))
    assert scores(small(**PLAIN, damping=0.5), "Asthma", "zinc, wheeze") == shares_of_best(
        {"Asthma": asthma, "zinc": (zinc + 0.4 * wheeze) / 0.84, "wheeze": (wheeze + 0.4 * zinc) / 0.84}
    )


def test_info_freq_folds_a_longer_phrase_from_the_left(small):
    titles = ["heart failure"] * 3 + ["heart rate variability"] * 2 + ["heart rate"] * 2
    found = scores(
        small(titles, **PLAIN, similarity=False), "heart failure, heart rate variability, odd pair"
    )
    # 23 words with the record's own: heart 9, failure 4, heart rate 5, variability 3. The odd pair has 0.
    failure, variability = log(4 * 23 / (9 * 4)) * log(4), log(3 * 23 / (5 * 3)) * log(3)
    expected = {"heart failure": failure, "heart rate variability": variability, "odd pair": 0}
    assert found == shares_of_best(expected)


def test_the_prior(small):
    found = scores(small(similarity=False, quality=False), "Asthma", "Dry air (DA), dry air.")
    title_rates = {"asthma": 4.5 / 7, "others": 0.5 / 4}
    asthma = log(2) ** 1.5 * (4.5 / 5) ** 0.7 * title_rates["asthma"] * 2 * 3  # known, and a MeSH term
    twice = 2 * log(5) ** 1.5 * 3 / 2 * title_rates["others"]
    assert found == shares_of_best(
        {
            "Asthma": asthma,
            "Dry air": twice * 1.1**-0.4 * (2.5 / 3) ** 0.7 * 8,  # abbreviated
            "Dry": twice * 1.1**-0.4 * (0.5 / 3) ** 0.7 * 0.5,  # nested
            "air": twice * 1.2**-0.4 * (0.5 / 3) ** 0.7 * 0.5,
            "DA": 1.3**-0.4 * log(5) ** 1.5 * (1.5 / 2) ** 0.7 * title_rates["others"],
        }
    )


def test_redundancy_leaves_out_the_lesser_of_two_like_candidates(small):
    # Wheeze has a cosine of 0.8 with zinc, and of 0.6 with asthma.
    assert list(scores(small(**PLAIN, redundancy=0.75), "Asthma, zinc, wheeze")) == ["wheeze", "Asthma"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"chunks": False, "abbreviations": False}, {"vitamin D"}),
        ({"chunks": False, "mesh_terms": False}, {"quality of life", "QoL"}),
        ({"mesh_terms": False, "abbreviations": False}, {"Oral vitamin D", "quality", "life", "QoL"}),
        (
            {"mesh_terms": False, "abbreviations": False, "chunk_parts": True},
            {"Oral vitamin D", "Oral vitamin", "vitamin D", "Oral", "vitamin", "quality", "life", "QoL"},
        ),
    ],
)
def test_each_source_of_candidates_has_a_switch(small, settings, expected):
    found = scores(small(**PLAIN | settings), "Oral vitamin D and quality of life (QoL) in 2020")
    assert set(found) == expected


def test_mentions_with_the_same_stems_are_one_keyphrase_with_all_its_spans(small):
    found = keyphrases(small(**PLAIN), "Night porters and NO", "No tired night porter")
    spans = {keyphrase.text: keyphrase.spans for keyphrase in found}
    assert spans == {
        "Night porters": (Span("title", 0, 13), Span("abstract", 9, 21)),
        "NO": (Span("title", 18, 20),),
        "tired night porter": (Span("abstract", 3, 21),),
    }


def test_the_default_finds_the_keywords_of_new_records(model):
    for record in DATA.dev:
        best = [text.casefold() for text in scores(model, record.title, record.abstract)][:6]
        assert {keyword.casefold() for keyword in record.keywords} <= set(best)


@pytest.mark.parametrize("preset", ["default", "published"])
def test_any_text_gets_scores_from_0_to_1_best_first(model, preset):
    model = replace(model, settings=NamedKeysSettings(preset=preset))
    long = " ".join(f"Gene{number} binds protein{number}." for number in range(MAX_RANKED + 20))
    assert scores(model, "Of the 12") == {}
    assert scores(model, "Unheard") == {"Unheard": 1}
    for text in (DATA.dev[0].abstract, "Zwölf Boxkämpfer, 高血圧の治療", long):
        found = list(scores(model, "", text).values())
        assert 0 < len(found) <= MAX_RANKED
        assert found == sorted(found, reverse=True)
        assert 0 <= found[-1] <= found[0] == 1


def test_training_reads_no_labels(model, tmp_path):
    def files(trained, folder):
        folder.mkdir()
        trained.save(folder)
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    bare = [Record(title=record.title, abstract=record.abstract) for record in DATA.train]
    data = replace(DATA, train=bare[:30], unlabelled=bare[30:], dev=None)
    assert files(NamedKeys.train(model.settings, data), tmp_path / "bare") == files(model, tmp_path / "full")


def test_a_saved_published_model_scores_as_it_did_in_training(tmp_path):
    manifest = train_model("namedkeys", {"preset": "published", "dimensions": 16}, DATA, tmp_path / "model")
    results = medkeys.load(tmp_path / "model").tag(DATA.dev)
    assert headline_scores("keyphrases", DATA.dev, results) == manifest.dev_scores
