"""What a MeSH model of any family gives besides headings: publication types and supplementary concepts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypedDict

from medkeys.arrays.stored import Stored, file_names
from medkeys.families.interface import TrainingData
from medkeys.models.concepts.scoring import predict_concepts
from medkeys.models.concepts.terms import ConceptTerms
from medkeys.models.publication_types.classifier import TypeClassifier
from medkeys.records import PredictedConcept, PredictedType
from medkeys.system.garbage import rare_collections
from medkeys.text.batch import Batch
from medkeys.text.tokens import Document

logger = logging.getLogger(__name__)


class SupplementaryLists(TypedDict):
    """The fields of a `Result` that a `Supplement` fills."""

    publication_types: tuple[PredictedType, ...]
    concepts: tuple[PredictedConcept, ...]


@dataclass(frozen=True)
class Supplement(Stored):
    """A classifier of publication types and an index of concepts. Each is None if there was no data."""

    types: TypeClassifier | None = None
    concepts: ConceptTerms | None = None

    FILES = file_names("types", "concepts")

    def __bool__(self) -> bool:
        return bool(self.types or self.concepts)

    @classmethod
    @rare_collections()
    def train(cls, data: TrainingData) -> Self:
        """Learn types from the records' own, those of the unlabelled pool too, and index the concepts."""
        concepts = data.vocabulary.concepts
        if concepts and not concepts.uis:
            logger.warning(
                "This MeSH was stored without its supplementary concepts' UIs, so results will list none.\n"
                "To get them, store it again with `medkeys sync --vocabulary FILE`, or run `medkeys setup`."
            )
        return cls(
            types=TypeClassifier.train(data.train, data.unlabelled or ()),
            concepts=ConceptTerms.build(data.vocabulary) if concepts.uis else None,
        )

    def predict(self, documents: Sequence[Document]) -> list[SupplementaryLists]:
        """Each document's publication types and concepts, best first."""
        batch, none = Batch(documents), [()] * len(documents)
        types = self.types.predict(batch) if self.types else none
        concepts = predict_concepts(self.concepts, batch) if self.concepts else none
        return [
            {"publication_types": one, "concepts": other} for one, other in zip(types, concepts, strict=True)
        ]
