"""A saved model's `manifest.json`: what the model is, and the checksum of each of its files."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from medkeys.errors import ModelError
from medkeys.records import TASKS, Task
from medkeys.system.files import sha256
from medkeys.system.home import champion_folder, setup_folder

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CORRECTIONS = "corrections.json.gz"
SUPPLEMENT = "supplement"

_HASHING_THREADS = 4


class TrainingSet(BaseModel):
    """A description of the records that a model learnt from."""

    fingerprint: str
    records: int
    first_year: int | None
    last_year: int | None
    bulk_year: int | None = None  # nine in ten of the dated records are no newer


class Manifest(BaseModel):
    """A model's family, settings, data and scores, and the checksums that make its version."""

    model_config = ConfigDict(frozen=True)

    format_version: int = 1
    family: str
    task: Task
    settings: dict[str, Any]
    data: TrainingSet
    mesh_year: int | None
    tokenizer_version: int
    threshold: float  # candidates that score lower are left out
    dev_scores: dict[str, float]
    files: dict[str, str] = {}  # SHA-256 by path within the folder
    version: str = ""  # a hash of everything above, and so of the whole folder

    @property
    def name(self) -> str:
        """How a result names the model that gave it."""
        return f"{self.family}:{self.version}"

    @property
    def description(self) -> str:
        """The name and what the model learnt from, in one line."""
        data = self.data
        years = f" of {data.first_year} to {data.last_year}" if data.last_year else ""
        mesh = f", MeSH {self.mesh_year}" if self.mesh_year else ""
        learnt = ", and from corrections" * self.has_learnt
        limit = self.settings.get("max_records") or data.records
        sampled = f"{limit:,} of " * (limit < data.records)
        return f"{self.name}, from {sampled}{data.records:,} records{years}{mesh}{learnt}"

    @property
    def has_learnt(self) -> bool:
        """Whether `medkeys learn` has adapted the model."""
        return CORRECTIONS in self.files

    def seal(self, folder: Path) -> Self:
        """Write the manifest of a finished folder, with its checksums and version filled in."""
        paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
        files = {path.relative_to(folder).as_posix(): sha256(path) for path in paths}
        content = self.model_dump(mode="json") | {"files": files}
        content["version"] = _version_of(content)
        (folder / MANIFEST).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
        return self.model_validate(content)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The manifest in a model folder. Raises ModelError if it is missing, changed or too new."""
        if not folder.is_dir():
            raise ModelError(f"The model {folder} is missing. Give a model folder, an archive or its URL.")
        try:
            content = json.loads((folder / MANIFEST).read_bytes())
            if content["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"The model in {folder} has the newer format {content['format_version']}, and this "
                    f"medkeys reads up to {FORMAT_VERSION}. Upgrade medkeys."
                )
            manifest = cls.model_validate(content)
        except FileNotFoundError:
            if folder.resolve() in _cures():
                raise _damaged(folder, f"{MANIFEST} is missing") from None
            raise ModelError(f"{folder} is not a model folder: its {MANIFEST} is missing.") from None
        except (ValueError, KeyError, TypeError):
            raise _damaged(folder, f"{MANIFEST} cannot be read") from None
        if manifest.version != _version_of(content):
            raise _damaged(folder, f"{MANIFEST} has been changed")
        return manifest

    def verify(self, folder: Path) -> None:
        """Raise ModelError unless every file is there and matches its checksum."""
        if missing := next((name for name in self.files if not (folder / name).is_file()), None):
            raise _damaged(folder, f"{missing} is missing")
        with ThreadPoolExecutor(_HASHING_THREADS) as pool:
            checksums = pool.map(sha256, (folder / name for name in self.files))
            for name, checksum in zip(self.files, checksums, strict=True):
                if checksum != self.files[name]:
                    raise _damaged(folder, f"{name} does not match its checksum")


def _version_of(content: dict[str, Any]) -> str:
    described = {key: value for key, value in content.items() if key != "version"}
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:12]


def _cures() -> dict[Path, str]:
    """How to restore each of the default models."""
    cures = {champion_folder(task).resolve(): "Run `medkeys promote` to restore it." for task in TASKS}
    return cures | {setup_folder(task).resolve(): "Run `medkeys setup` again." for task in TASKS}


def _damaged(folder: Path, cause: str) -> ModelError:
    cure = _cures().get(folder.resolve(), "Copy or train it again.")
    return ModelError(f"The model in {folder} is damaged: {cause}. {cure}")
