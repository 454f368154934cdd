"""Tagging with loaded models. The command line, the services and the library all come through here."""

import functools
import itertools
import logging
import operator
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypedDict, Unpack, overload

from medkeys import notebook
from medkeys.errors import InputError, ModelError
from medkeys.formats.objects import Frame, RecordLike, as_records, is_frame, is_one_record
from medkeys.models.absent import MAX_ABSENT, absent_keyphrases
from medkeys.models.cache import absolute, model_folders
from medkeys.models.exclusion import excluded_uis
from medkeys.models.manifest import Manifest
from medkeys.models.saved import SavedModel
from medkeys.records import TASKS, Keyphrase, PredictedHeading, Result, Task
from medkeys.system.home import default_folder
from medkeys.text.batch import in_batches
from medkeys.text.language import is_too_short, looks_foreign
from medkeys.text.tokens import Document, tokenize_all

logger = logging.getLogger(__name__)

DEFAULT_TOP = 15


class Options(TypedDict, total=False):
    """The options of `Tagger.tag`."""

    top: int
    limit: int | None
    threshold: float | None
    exclude: Iterable[str]
    absent: bool


class _Cutoff(NamedTuple):
    """The rule for which of a model's candidates go into a result."""

    threshold: float
    limit: int | None
    excluded: frozenset[str]

    def apply(self, candidates: Iterable[Any]) -> tuple[Any, ...]:
        kept: Iterable[Any] = itertools.takewhile(lambda each: each.score >= self.threshold, candidates)
        if self.excluded:
            kept = (each for each in kept if _ui(each) not in self.excluded)
        return tuple(itertools.islice(kept, None if self.limit is None else min(self.limit, sys.maxsize)))


class Tagger:
    """Loaded models, at most one for each task. Safe to call from several threads.

    A pickled tagger holds its models' paths or URLs and their versions, and a worker loads them from there.
    """

    def __init__(self, models: Iterable[SavedModel]) -> None:
        self.models: dict[Task, SavedModel] = {}
        for saved in sorted(models, key=lambda saved: saved.manifest.task):
            task = saved.manifest.task
            if task in self.models:
                raise InputError(
                    f"{self.models[task].folder} and {saved.folder} are both {task} models. Give one of them."
                )
            self.models[task] = saved
        self._locations = tuple(absolute(saved.folder) for saved in self.models.values())
        self._device = "cpu"
        self._excluded = functools.lru_cache(maxsize=32)(self._find_excluded)

    @classmethod
    def open(cls, folders: Sequence[str | os.PathLike[str]] = (), device: str = "cpu") -> Self:
        """Load the models in folders or archives, or else the default ones."""
        tagger = cls(SavedModel.open(folder, device) for folder in chosen_folders(folders))
        tagger._locations, tagger._device = tuple(map(absolute, folders)) or tagger._locations, device
        return tagger

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(saved.manifest.name for saved in self.models.values())

    def __repr__(self) -> str:
        return f"<Tagger {', '.join(self._names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._locations, self._device, self._names)

    @overload
    def tag(self, records: RecordLike, **options: Unpack[Options]) -> Result: ...  # type: ignore[overload-overlap]

    @overload
    def tag(self, records: Frame, **options: Unpack[Options]) -> Frame: ...

    @overload
    def tag(self, records: Iterable[RecordLike], **options: Unpack[Options]) -> list[Result]: ...

    def tag(self, records: Any, **options: Unpack[Options]) -> Any:
        """Tag one text, dict or Record, which gives a Result, or an iterable of them, which gives a list.

        A pandas DataFrame gives one with the same index and the columns `keyphrases` and `mesh`, whose cells
        are lists of dicts, as in `Result.to_dict`.

        top: the most keyphrases to keep; 15 unless told.
        limit: the most headings to keep.
        threshold: the lowest score to keep, in place of each model's own.
        exclude: headings to leave out, by name or UI, or subtrees, as "Neoplasms/*" or "C04".
        absent: also suggest up to five keyphrases that are not in the text, after the others.
        """
        if isinstance(records, str) and os.path.isfile(records):  # noqa: PTH113 - Path fails on a long text
            logger.warning(f"This tags the words '{records}'. `medkeys.read` gives the records of that file.")
        if is_one_record(records):
            return self.tag([records], **options)[0]
        cutoffs = self._cutoffs(**options)
        stream = as_records(records)
        if notebook.shows_progress():
            stream = notebook.with_progress(stream, "Tagging", operator.length_hint(records))
        results: list[Result] = []
        for batch in in_batches(stream):
            results += self._tag_batch(tokenize_all(batch), cutoffs, options.get("absent", False))
        return _as_frame(results, records.index) if is_frame(records) else results

    def _cutoffs(
        self,
        top: int = DEFAULT_TOP,
        limit: int | None = None,
        threshold: float | None = None,
        exclude: Iterable[str] = (),
        absent: bool = False,
    ) -> dict[Task, _Cutoff]:
        if top < 0 or (limit or 0) < 0 or not 0 <= (threshold or 0) <= 1:
            raise InputError("`top` and `limit` cannot be negative, and `threshold` lies in 0 to 1.")
        patterns = (exclude,) if isinstance(exclude, str) else tuple(exclude)
        excluded = self._excluded(patterns) if patterns else frozenset()
        limits = {"keyphrases": top, "mesh": limit}
        return {
            task: _Cutoff(
                saved.manifest.threshold if threshold is None else threshold, limits[task], excluded
            )
            for task, saved in self.models.items()
        }

    def _find_excluded(self, patterns: tuple[str, ...]) -> frozenset[str]:
        return excluded_uis(patterns, (self.models.get("mesh") or self.models["keyphrases"]).vocabulary)

    def _tag_batch(
        self, documents: list[Document], cutoffs: dict[Task, _Cutoff], absent: bool
    ) -> list[Result]:
        names = {task: saved.manifest.name for task, saved in self.models.items()}
        kept: list[dict[str, Any]] = [{} for _ in documents]
        with_text = [each for each in documents if len(each)]
        to_fill = [lists for lists, each in zip(kept, documents, strict=True) if len(each)]
        for task, saved in self.models.items() if with_text else ():
            for lists, candidates in zip(to_fill, saved.predict(with_text), strict=True):
                lists[task] = cutoffs[task].apply(candidates)
            if saved.supplement:
                for lists, further in zip(to_fill, saved.supplement.predict(with_text), strict=True):
                    lists.update(further)
        if absent and with_text and "keyphrases" in cutoffs:
            suggestions = self.models["keyphrases"].model.suggest_absent(with_text)
            cutoff = cutoffs["keyphrases"]._replace(limit=MAX_ABSENT)
            for lists, document, suggested in zip(to_fill, with_text, suggestions, strict=True):
                lists["keyphrases"] += cutoff.apply(
                    absent_keyphrases(document, suggested, lists.get("mesh", ()))
                )
        return [
            Result(
                each.record.id,
                each.record.title,
                **lists,
                models=dict(names),
                flags=_flags(each),
                abstract=each.record.abstract,
            )
            for each, lists in zip(documents, kept, strict=True)
        ]


def _as_frame(results: list[Result], index: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(map(Result.to_dict, results), index=index, columns=list(TASKS), dtype=object)


def _ui(candidate: Keyphrase | PredictedHeading) -> str | None:
    return candidate.descriptor if isinstance(candidate, Keyphrase) else candidate.ui


def chosen_folders(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The model folders that paths and URLs lead to, or without any, those of the default models."""
    folders = model_folders(paths) or [folder for folder in map(default_folder, TASKS) if folder.exists()]
    if not folders:
        raise ModelError("There are no models here yet. Run `medkeys setup`, or name one with --model.")
    return folders


def folders_by_task(model: str | os.PathLike[str] | Tagger | None) -> dict[Task, Path]:
    """The folders of the models at a path or URL, or in a tagger, or else of the default ones."""
    if isinstance(model, Tagger):
        return {task: saved.folder for task, saved in model.models.items()}
    return {Manifest.read(folder).task: folder for folder in chosen_folders([model] if model else [])}


@functools.lru_cache(maxsize=4)
def _unpickle(locations: tuple[str, ...], device: str, names: tuple[str, ...]) -> Tagger:
    """Cached, because a worker gets the tagger again with each task."""
    tagger = Tagger.open(locations, device)
    if tagger._names != names:
        raise ModelError(
            f"The models have changed since this tagger was pickled, from {' and '.join(names)} "
            f"to {' and '.join(tagger._names)}. Load and send it again."
        )
    return tagger


def _flags(document: Document) -> tuple[str, ...]:
    record = document.record
    flags = {
        "no-text": not len(document),
        "title-only": 0 < len(document) == document.title_length,
        "too-short": is_too_short(document),
        "not-english": record.language not in ("", "eng") or looks_foreign(document),
        "retracted": record.retracted,
    }
    return tuple(flag for flag, raised in flags.items() if raised)
