"""F1 and speed of namedkeys: the default, the published configuration, and the paper's ablation.

None of these settings changes what training learns, so one trained model serves every row.
It exits 1 if the default misses a target.
"""

import argparse
import functools
import itertools
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from medkeys.evaluation.evaluation import timed
from medkeys.families.keyphrases.namedkeys.model import NamedKeys
from medkeys.families.keyphrases.namedkeys.phrases import RecordPhrases
from medkeys.families.keyphrases.namedkeys.settings import NamedKeysSettings
from medkeys.families.keyphrases.namedkeys.spacy_pipelines import SpacyPipelines
from medkeys.families.vectors.word_vectors import WordVectors, term_for
from medkeys.formats.reading import read
from medkeys.models.metrics.headline import headline_ratios
from medkeys.models.metrics.ratios import Ratio, paired_test
from medkeys.models.saved import SavedModel
from medkeys.models.tagger import Tagger
from medkeys.records import Record
from medkeys.system.progress import show_notices
from medkeys.text.tokens import tokenize

LEAST_F1_AT_10 = 0.27
LEAST_PER_SECOND = 60

PUBLISHED = {"preset": "published"}
UNCLUSTERED = PUBLISHED | {"clusters": False, "redundancy": None}
# The first row is the one that the others are compared with.
VARIANTS: dict[str, dict[str, Any]] = {
    "published": PUBLISHED,
    "published without clusters and redundancy": UNCLUSTERED,
    "default": {},
    "published, centred": PUBLISHED | {"centre": True},
    "published, centred, without clusters and redundancy": UNCLUSTERED | {"centre": True},
    "published, clustering the vectors": PUBLISHED | {"clusters": True},
    "published without clusters": PUBLISHED | {"clusters": False},
    "published without redundancy": PUBLISHED | {"redundancy": None},
    "no entities": PUBLISHED | {"mesh_terms": False, "abbreviations": False, "quality": False},
    "entities and vectors": PUBLISHED | {"chunks": False, "quality": False},
    "with chunks": PUBLISHED | {"quality": False},
    "default without the prior": {"prior": False},
}
MAIN_VARIANTS = 4  # these are run again with the pipeline
ENCODER_VARIANTS = 2


def with_pipeline(model: NamedKeys, name: str) -> NamedKeys:
    """The model with a spaCy pipeline. It reads each record once, so only its first row's speed is true."""
    pipelines = SpacyPipelines.for_science([name])
    annotate = pipelines.annotate
    kept = functools.cache(lambda record: annotate(tokenize(record)))
    pipelines.annotate = lambda document: [each.copy() for each in kept(document.record)]
    return replace(model, finder=replace(model.finder, pipelines=pipelines))


def with_encoder(model: NamedKeys, name: str, records: Sequence[Record]) -> NamedKeys:
    """The model with an encoder's vector for each published candidate, as its authors pool a sentence."""
    import torch

    from medkeys.families.neural.pretrained import PretrainedEncoder

    encoder, terms, settings = (
        PretrainedEncoder.named(name, None).eval(),
        set(),
        NamedKeysSettings(**PUBLISHED),
    )
    for document in map(tokenize, records):
        found = model.finder.find(RecordPhrases(document), settings)
        terms.update(term_for(document.words[a:b]) for a, b in zip(found.first, found.stop, strict=True))
    ids = {term: encoder.tokenizer.encode(term.replace("_", " ")).ids for term in sorted(terms)}
    ordered, vectors = sorted(ids, key=lambda term: len(ids[term])), []
    for _, same_length in itertools.groupby(map(ids.get, ordered), len):
        for batch in torch.tensor(list(same_length)).split(128):
            with torch.no_grad():
                states = encoder.model(input_ids=batch).last_hidden_state
            vectors.append(torch.nn.functional.normalize(states.mean(1)).numpy())
    return replace(model, vectors=WordVectors(ordered, np.concatenate(vectors)))


def measure(
    name: str, saved: SavedModel, records: Sequence[Record], base: Ratio | None
) -> tuple[Ratio, float]:
    """Print a row of the table, and return its F1@10 and speed."""
    tag = Tagger([saved]).tag
    tag(records[:5])  # imports and compiles
    results, speed = timed(tag, records)
    scores = headline_ratios("keyphrases", records, results)
    f1s = " | ".join(f"{scores[f'f1_at_{k}'].value:.3f}" for k in (5, 10, 15))
    score = scores["f1_at_10"]
    interval = "{:.3f} to {:.3f}".format(*score.interval())
    gain = "{0.value:+.3f} ({0.low:+.3f} to {0.high:+.3f})".format(paired_test(score, base)) if base else ""
    print(f"| {name} | {f1s} | {interval} | {gain} | {speed:.0f} |", flush=True)
    return score, speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="held-out records with author keywords")
    parser.add_argument("--model", type=Path, required=True, help="from `medkeys train namedkeys`")
    parser.add_argument("--pipeline", help="a spaCy pipeline to try, by name or path")
    parser.add_argument("--encoder", help="a Hugging Face encoder whose vectors to try in place of PMCVec's")
    parser.add_argument("--first", type=int, help="only so many records")
    parser.add_argument("--brief", action="store_true", help="leave out the ablation")
    options = parser.parse_args()
    saved = SavedModel.open(options.model)
    if not isinstance(model := saved.model, NamedKeys):
        sys.exit(f"{saved.folder} is not a namedkeys model.")
    records = [record for record in read(options.records) if isinstance(record, Record)][: options.first]
    print("| Configuration | F1@5 | F1@10 | F1@15 | Interval | Less published | Records a CPU second |")
    print("|---|---|---|---|---|---|---|")
    scores: dict[str, Ratio] = {}
    speeds: dict[str, float] = {}

    def rows(model: NamedKeys, suffix: str, count: int | None) -> None:
        for name, overrides in itertools.islice(VARIANTS.items(), count):
            variant = replace(saved, model=replace(model, settings=NamedKeysSettings(**overrides)))
            row = name + suffix
            scores[row], speeds[row] = measure(row, variant, records, scores.get("published"))

    rows(model, "", MAIN_VARIANTS if options.brief else None)
    if options.pipeline:
        rows(with_pipeline(model, options.pipeline), ", with the pipeline", MAIN_VARIANTS)
    if options.encoder:
        rows(with_encoder(model, options.encoder, records), ", with the encoder", ENCODER_VARIANTS)
    if scores["default"].value < LEAST_F1_AT_10 or speeds["default"] < LEAST_PER_SECOND:
        sys.exit(f"The default should reach F1@10 {LEAST_F1_AT_10} and {LEAST_PER_SECOND} records a second.")


if __name__ == "__main__":
    show_notices()
    main()
