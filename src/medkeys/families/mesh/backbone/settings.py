"""The settings that `mesh-seq2seq` and `mesh-transformer` share."""

from pydantic import Field, PositiveFloat, PositiveInt

from medkeys.families.neural.settings import NeuralSettings


class BackboneSettings(NeuralSettings):
    """The sizes of the embeddings and the shortlist, and which words are read."""

    width: int = Field(256, ge=2, le=4096)  # of the vectors of words and headings
    shortlist: PositiveInt | None = 64  # the headings that get attention, for each record
    term_matches: bool = True  # tell the network where names and entry terms stand in the text
    stop_words: bool = False  # keep them after the encoder has read them
    max_words: PositiveInt = 1000  # the rest of a longer text is not read
    max_stems: PositiveInt = 200_000  # the most frequent ones learn a vector of their own
    dropout: float = Field(0.2, ge=0, lt=1)
    word_dropout: float = Field(0.2, ge=0, lt=1)

    epochs: PositiveInt = 2
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 3e-3
