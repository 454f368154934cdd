"""A switch for every step of NamedKeys, and the paper's choices under one name."""

from typing import Any, Literal

from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from medkeys.families.keyphrases.namedkeys.spacy_pipelines import installed_scispacy
from medkeys.families.vectors.pmcvec import PMCVecSettings

_PUBLISHED = {
    "chunk_parts": False,
    "prior": False,
    "damping": 0.85,
    "clusters": "similarities",
    "redundancy": 0.75,
}


class NamedKeysSettings(PMCVecSettings):
    """The settings of `namedkeys`. PMCVec's own apply only when no vectors are given."""

    preset: Literal["default", "published"] = "default"  # where the settings that are not given come from

    mesh_terms: bool = True
    abbreviations: bool = True
    pipelines: tuple[str, ...] = Field(default_factory=installed_scispacy)  # spaCy's, by name or path
    chunks: bool = True
    chunk_parts: bool = True  # ours: the shorter runs within a chunk are candidates too

    centre: bool = False  # ours: take from each vector what all have in common
    similarity: bool = True
    quality: bool = True
    prior: bool = True  # ours: see prior.py
    damping: float = Field(0.0, ge=0, lt=1)  # PageRank's β; 0 ranks by the weights alone
    clusters: bool | Literal["similarities"] = False  # true clusters the vectors themselves
    redundancy: float | None = Field(None, gt=0, le=1)  # α: a candidate this like a chosen one is left out

    most_vectors: PositiveInt = 1_000_000  # read from a given file, since the model keeps a copy of them

    @field_validator("pipelines", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        is_published = isinstance(given, dict) and given.get("preset") == "published"
        return _PUBLISHED | given if is_published else given

    @field_validator("chunks")
    @classmethod
    def _leaves_candidates(cls, chunks: bool, info: ValidationInfo) -> bool:
        if not chunks and not any(map(info.data.get, ("mesh_terms", "abbreviations", "pipelines"))):
            raise ValueError("without chunks, candidates need mesh_terms, abbreviations or pipelines")
        return chunks

    def optional_inputs(self, has_start: bool) -> set[str]:
        return {"unlabelled", "vectors"}
