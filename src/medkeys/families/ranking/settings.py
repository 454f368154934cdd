"""The settings that both rankers have."""

from pydantic import Field

from medkeys.arrays.packed import MAX_COLUMNS
from medkeys.families.interface import Settings
from medkeys.families.ranking.trees import TreeSettings


class RankerSettings(Settings):
    """The size of the training sample, of the shortlist and of the final trees."""

    max_records: int = Field(default=2_000_000, ge=2, le=MAX_COLUMNS)  # a larger training set is sampled
    tree_records: int = Field(default=20_000, ge=2)  # the trees learn from this many, and all else from all
    shortlist: int = Field(default=40, ge=1)  # candidates that are scored in full, for each record
    trees: int = Field(default=150, ge=1)
    depth: int = Field(default=7, ge=1, le=12)
    learning_rate: float = Field(default=0.1, gt=0, le=1)

    def tree_settings(self, easy_below: float) -> TreeSettings:
        """The settings of the trees that score the shortlist."""
        return TreeSettings(
            self.trees, self.depth, self.learning_rate, column_share=0.2, easy_below=easy_below
        )
