"""The family `mesh-seq2seq`: a network that emits headings one by one, and its two phases of training."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from medkeys.families.interface import TrainingData
from medkeys.families.mesh.backbone.embeddings import EmbeddedWords, ScoredLabels
from medkeys.families.mesh.backbone.inputs import BatchTensors
from medkeys.families.mesh.backbone.inventory import Inventory
from medkeys.families.mesh.backbone.model import BackboneModel, training_phase
from medkeys.families.mesh.backbone.network import Backbone, PredictedLabels
from medkeys.families.mesh.seq2seq.architectures import ARCHITECTURES, Decoded, Memory
from medkeys.families.mesh.seq2seq.constraints import heading_scores, in_order, without_repeats
from medkeys.families.mesh.seq2seq.decoding import State, beam_search, log_probability, shift_right
from medkeys.families.mesh.seq2seq.reinforce import Targets, reinforce_loss
from medkeys.families.mesh.seq2seq.settings import Seq2seqSettings
from medkeys.families.neural.encoders import Encoder
from medkeys.families.neural.training import fit, with_max_records


class Seq2seq(Backbone[Seq2seqSettings]):
    """An encoder-decoder over the backbone. Its actions are a record's shortlisted headings, and the end."""

    def __init__(self, encoder: Encoder, inventory: Inventory, settings: Seq2seqSettings) -> None:
        super().__init__(encoder, inventory, settings)
        width, hidden = settings.width, settings.hidden
        self.word_input = nn.Sequential(nn.Linear(width, hidden), nn.LayerNorm(hidden))
        self.heading_input = nn.Sequential(nn.Linear(width, hidden), nn.LayerNorm(hidden))
        self.start_input = nn.Parameter(torch.zeros(hidden))
        self.body = ARCHITECTURES[settings.architecture](settings)
        # A vector to compare with the headings', and one number that speaks for the end.
        self.output = nn.Linear(2 * hidden, width + 1)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def policy(
        self, inputs: BatchTensors, targets: Tensor | None = None, freeze_backbone: bool = False
    ) -> "HeadingPolicy":
        """Encode a batch, and give the policy that decodes it."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and not freeze_backbone):
            words = self.embed(inputs)
            actions, vectors = self._actions(words, inputs, targets)
        states = self.body.encode(self.word_input(words.vectors) * words.mask[..., None], inputs.mask)
        memory = Memory(functional.dropout(states, self.settings.dropout, self.training), inputs.mask)
        return HeadingPolicy(self, words, memory, actions, vectors, end=actions.labels.shape[1])

    def _actions(
        self, words: EmbeddedWords, inputs: BatchTensors, targets: Tensor | None
    ) -> tuple[ScoredLabels, Tensor]:
        """The headings that may be emitted, and their vectors. As published, they are all that were seen."""
        if size := self.settings.shortlist:
            shortlist = self.shortlist(inputs, words, size, targets)
            return shortlist, self.headings.vectors(shortlist.labels)
        seen = self.headings.counts.nonzero().squeeze(1)
        labels, biases = (each.expand(len(words.mask), -1) for each in (seen, self.headings.biases()[seen]))
        return ScoredLabels(labels, biases, loss=biases.new_zeros(())), self.headings.vectors(seen)

    def cross_entropy(self, inputs: BatchTensors) -> Tensor:
        """The loss with teacher forcing, on the right headings in falling frequency."""
        targets = inputs.targets()
        policy = self.policy(inputs, targets)
        sequences = policy.among_actions(targets).sequences(self.settings.max_headings)
        return policy.actions.loss - log_probability(policy, sequences).mean()

    def reinforce(self, inputs: BatchTensors) -> Tensor:
        """REINFORCE's loss. A shortlist and the vectors that it rests on stay as cross-entropy left them."""
        settings, targets = self.settings, inputs.targets()
        policy = self.policy(inputs, targets, freeze_backbone=settings.shortlist is not None)
        return reinforce_loss(
            policy,
            policy.among_actions(targets),
            samples=settings.samples,
            max_steps=settings.max_headings,
            greedy_baseline=settings.baseline == "greedy",
        )

    def predict(self, inputs: BatchTensors) -> list[PredictedLabels]:
        policy = self.policy(inputs)
        sequences = beam_search(policy, self.settings.beam, self.settings.max_headings)
        log_probs, decoded = policy.decode(shift_right(sequences, policy.end), policy.start(1))
        scores = heading_scores(log_probs, sequences)[:, 0]
        emitted = sequences[:, 0].clamp(max=policy.end - 1)
        labels = policy.actions.labels.gather(1, emitted)
        # A step's attention serves every action, so a word counts as far as it is like the heading emitted.
        similarity = self.headings.vectors(labels) @ policy.words.vectors.mT
        evidence = decoded.attention[:, 0] * similarity.relu()
        strongest = evidence.amax(-1, keepdim=True).clamp(min=1e-9)
        evidence = torch.where(inputs.mentioned(labels), strongest, evidence)
        is_repeat = (emitted[:, :, None] == emitted[:, None]).tril(-1).any(-1)
        kept = (sequences[:, 0] != policy.end) & ~is_repeat
        return [
            PredictedLabels(labels[row, steps], scores[row, steps], evidence[row, steps])
            for row, steps in enumerate(kept)
        ]


@dataclass
class HeadingPolicy:
    """The network's `Policy` for one encoded batch. Its state is the actions so far, then the decoder's."""

    network: Seq2seq
    words: EmbeddedWords
    memory: Memory
    actions: ScoredLabels
    vectors: Tensor  # [records, actions, width], or [actions, width] if all records have the same
    end: int

    def among_actions(self, targets: Tensor) -> Targets:
        """The right headings, given as [records, labels], in terms of each record's actions."""
        return Targets(targets.gather(1, self.actions.labels), targets.sum(1))

    def start(self, copies: int) -> State:
        emitted = self.actions.labels.new_zeros(len(self.actions.labels), copies, 0)
        return emitted, *self.network.body.start(self.memory, copies)

    def step(self, previous: Tensor, state: State) -> tuple[Tensor, State]:
        log_probs, decoded = self.decode(previous, state)
        return log_probs, (torch.cat([state[0], previous], -1), *decoded.state)

    def decode(self, previous: Tensor, state: State) -> tuple[Tensor, Decoded]:
        """The log-probabilities of the actions that follow `previous`, and the decoder's output."""
        network, settings = self.network, self.network.settings
        rows = previous.flatten(1).clamp(max=self.end - 1)
        if self.vectors.dim() == 3:
            rows = rows + self.end * torch.arange(len(rows), device=rows.device)[:, None]
        inputs = network.heading_input(
            functional.embedding(rows.view_as(previous), self.vectors.flatten(0, -2))
        )
        inputs = torch.where((previous == self.end)[..., None], network.start_input, inputs)
        decoded = network.body.decode(inputs, state[1:], self.memory)
        outputs = network.output(decoded.outputs.flatten(1, 2))
        logits = self.actions.logits[:, None] + outputs[..., :-1] @ self.vectors.mT - outputs[..., -1:]
        logits = logits.float().view(*previous.shape, -1)
        if settings.in_order:
            return in_order(logits, previous), decoded
        if settings.mask_repeats:
            logits = without_repeats(logits, state[0], previous)
        return functional.pad(logits, (0, 1)).log_softmax(-1), decoded


class MeshSeq2seq(BackboneModel[Seq2seqSettings]):
    """A `Seq2seq` network. REINFORCE's weights are kept only if they beat cross-entropy's on dev."""

    settings_type = Seq2seqSettings
    network_type = Seq2seq

    @classmethod
    def train(cls, settings: Seq2seqSettings, data: TrainingData) -> Self:
        data = with_max_records(data, settings)
        network: Seq2seq = cls.untrained_network(settings, data)
        phase = training_phase("cross_entropy", network, network.cross_entropy, data)
        fit(network, phase, settings.for_cross_entropy(), data)
        if settings.reinforce_steps:
            phase = training_phase("reinforce", network, network.reinforce, data)
            tuning = settings.for_steps(settings.reinforce_steps, settings.reinforce_learning_rate)
            fit(network, replace(phase, may_keep_start=True), tuning, data)
        return cls(network)
