"""The settings of `mesh-seq2seq`, and the dissertation's choices under one name."""

from typing import Any, Literal

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from medkeys.families.mesh.backbone.settings import BackboneSettings

_PUBLISHED = {
    "shortlist": None,
    "term_matches": False,
    "stop_words": True,
    "in_order": False,
    "mask_repeats": False,
    "baseline": "none",
    "samples": 1,
    # The paper gives no rate. One sample without a baseline is so noisy that ours would lower the reward.
    "reinforce_learning_rate": 1e-4,
}
_REINFORCE_SETTINGS = ("reinforce_steps", "reinforce_learning_rate", "baseline", "samples")


class Seq2seqSettings(BackboneSettings):
    """The architecture, the decoding and REINFORCE. The defaults are the sample size, for two cores."""

    preset: Literal["default", "published"] = "default"  # where the settings that are not given come from
    encoder_layers: NonNegativeInt | None = 0

    architecture: Literal["lstm", "transformer"] = "lstm"
    heads: PositiveInt = 4  # of the Transformer
    hidden: int = Field(128, ge=2, multiple_of=2, validate_default=True)
    layers: PositiveInt = 1  # of the encoder, and of a Transformer decoder

    in_order: bool = True  # ours: a heading may only follow more frequent ones, so none comes twice
    mask_repeats: bool = True  # ours, and needed only without `in_order`
    beam: PositiveInt = 1  # 1 is greedy decoding
    max_headings: PositiveInt = 40

    reinforce_steps: NonNegativeInt = 100
    reinforce_learning_rate: PositiveFloat = 1e-3
    baseline: Literal["greedy", "none"] = "greedy"  # ours: what a sample's reward is compared with
    samples: PositiveInt = 4  # for each record

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: Any) -> Any:
        return _PUBLISHED | given if isinstance(given, dict) and given.get("preset") == "published" else given

    @field_validator("hidden")
    @classmethod
    def _fits_heads(cls, hidden: int, info: ValidationInfo) -> int:
        if info.data.get("architecture") == "transformer" and hidden % info.data.get("heads", 1):
            raise ValueError("it must be a multiple of heads")
        return hidden

    def for_cross_entropy(self) -> BackboneSettings:
        """The first phase's settings. REINFORCE's are reset, so that one checkpoint serves any of them."""
        defaults = type(self)()
        return self.model_copy(update={name: getattr(defaults, name) for name in _REINFORCE_SETTINGS})
