"""The ensemble families. The members have seen the training labels, so their weights are fitted on dev."""

import json
import logging
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from medkeys.arrays.types import Floats
from medkeys.errors import InputError
from medkeys.families.interface import AnyModel, Model, Settings, TrainingData
from medkeys.families.table import family_named
from medkeys.models.ensemble.stacking import (
    MemberScores,
    align_scores,
    candidate_key,
    fit_weights,
    stacked_scores,
)
from medkeys.models.saved import SavedModel
from medkeys.records import Keyphrase, Record, Task
from medkeys.system.progress import track
from medkeys.text.batch import in_batches
from medkeys.text.tokens import Document, stem_hashes, tokenize_all

logger = logging.getLogger(__name__)

_MEMBERS = "members.json"


class EnsembleSettings(Settings):
    """The settings of each member."""

    ranker: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies defaults
    # Other families to train, each with its settings. A model to start from joins them as it is.
    partners: dict[str, dict[str, Any]] = {}  # noqa: RUF012

    def optional_inputs(self, has_start: bool) -> set[str]:
        partners = (family_named(name).settings(overrides) for name, overrides in self.partners.items())
        return {"start_from"}.union(*(each.optional_inputs(has_start=False) for each in partners))


class Member(NamedTuple):
    """A model within an ensemble."""

    family: str
    settings: dict[str, Any]
    model: AnyModel


@dataclass(frozen=True)
class Ensemble(Model[EnsembleSettings, Any]):
    """A ranker and its partners, whose scores are stacked."""

    settings_type = EnsembleSettings
    task: ClassVar[Task]
    ranker: ClassVar[str]
    default_partner: ClassVar[str]

    members: list[Member]
    weights: Floats  # [members + 1]: the last is a bias

    @classmethod
    def train(cls, settings: EnsembleSettings, data: TrainingData) -> Self:
        members = cls._train_members(settings, data)
        log_odds, is_right = [], []
        for records in track(in_batches(data.dev), "Weighing the members on dev"):
            for record, aligned in zip(records, _member_scores(members, tokenize_all(records)), strict=True):
                gold = cls._gold_keys(record)
                log_odds.append(aligned.log_odds)
                is_right += [candidate_key(each) in gold for each in aligned.candidates]
        weights = fit_weights(np.concatenate(log_odds), np.array(is_right, bool))
        data.log({f"weight_{each.family}": weight for each, weight in zip(members, weights, strict=False)}, 0)
        return cls(members, weights)

    @classmethod
    def _train_members(cls, settings: EnsembleSettings, data: TrainingData) -> list[Member]:
        given = [SavedModel.open(data.start_from)] if data.start_from else []
        partners = settings.partners or ({} if given else {cls.default_partner: {}})
        for name in (*partners, *(each.manifest.family for each in given)):
            if family_named(name).task != cls.task:
                raise InputError(f"{name} cannot join this ensemble, whose task is {cls.task}.")
        # All settings are checked before the first long training.
        plans = [
            (name, family_named(name).settings({"seed": settings.seed} | overrides))
            for name, overrides in ((cls.ranker, settings.ranker), *partners.items())
        ]
        members = []
        for name, member_settings in plans:
            logger.info(f"Training the member {name}")
            own = replace(data, start_from=None, checkpoints=data.checkpoints and data.checkpoints / name)
            model = family_named(name).model_type().train(member_settings, own)
            members.append(Member(name, member_settings.model_dump(mode="json"), model))
        return members + [Member(each.manifest.family, each.manifest.settings, each.model) for each in given]

    @classmethod
    def _gold_keys(cls, record: Record) -> set[Hashable]:
        if cls.task == "mesh":
            return {heading.ui for heading in record.mesh}
        return {tuple(stem_hashes(keyword)) for keyword in record.keywords}

    def predict(self, documents: Sequence[Document]) -> list[Iterator[Any]]:
        return [self._ranked(aligned) for aligned in _member_scores(self.members, documents)]

    def _ranked(self, aligned: MemberScores[Any]) -> Iterator[Any]:
        scores = stacked_scores(aligned.log_odds, self.weights)
        for row in np.argsort(-scores, kind="stable"):
            yield replace(aligned.candidates[row], score=round(scores.item(row), 4))

    def suggest_absent(self, documents: Sequence[Document]) -> list[list[Keyphrase]]:
        return self.members[0].model.suggest_absent(documents)

    def save(self, folder: Path) -> None:
        for index, member in enumerate(self.members):
            (folder / str(index)).mkdir()
            member.model.save(folder / str(index))
        content = {"members": [member[:2] for member in self.members], "weights": self.weights.tolist()}
        (folder / _MEMBERS).write_text(json.dumps(content))

    @classmethod
    def load(cls, folder: Path, settings: EnsembleSettings, device: str) -> Self:
        content, members = json.loads((folder / _MEMBERS).read_bytes()), []
        for index, (name, member_settings) in enumerate(content["members"]):
            family = family_named(name)
            model = family.model_type().load(folder / str(index), family.settings(member_settings), device)
            members.append(Member(name, member_settings, model))
        return cls(members, np.array(content["weights"]))


def _member_scores(members: Sequence[Member], documents: Sequence[Document]) -> Iterator[MemberScores[Any]]:
    return map(align_scores, zip(*(member.model.predict(documents) for member in members), strict=True))


class KeyphraseEnsemble(Ensemble):
    """The family `keyphrase-ensemble`."""

    task, ranker, default_partner = "keyphrases", "keyphrase-ranker", "centrality-crf"


class MeshEnsemble(Ensemble):
    """The family `mesh-ensemble`."""

    task, ranker, default_partner = "mesh", "mesh-ranker", "mesh-transformer"
