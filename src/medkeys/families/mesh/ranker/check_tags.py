"""Features for check tags: a text's cues to its subjects' species, sex and age."""

from functools import cache

import numpy as np

from medkeys.arrays.hashing import Table
from medkeys.arrays.types import Floats
from medkeys.families.mesh.matching.pairs import Pairs
from medkeys.families.mesh.ranker.ages import AGE_GROUPS
from medkeys.families.mesh.ranker.evidence import TextEvidence
from medkeys.families.ranking.trees import Features
from medkeys.text.tokenizer import stem_index, tokenize_phrases
from medkeys.text.tokens import Shape

_SEXES = {
    "D008297": "male man men boy he his him son brother father gentleman prostate prostatic testis testes"
    " testicular sperm spermatozoa semen penis penile",
    "D005260": "female woman women girl she her lady daughter sister mother maternal pregnant pregnancy"
    " ovary ovarian uterus uterine vaginal breast menstrual postmenopausal",
}
_SPECIES = {
    "D006801": "human patient volunteer participant people person women men children respondent",
    "D000818": "animal rat mouse mice murine rabbit dog canine cat monkey pig sheep cattle bovine"
    " chick hamster",
}
_AGES = {
    "D007231": "newborn neonate neonatal preterm premature birth",
    "D007223": "infant infancy baby",
    "D002675": "preschool toddler children childhood pediatric paediatric",
    "D002648": "child children childhood pediatric paediatric boy girl schoolchildren",
    "D000293": "adolescent adolescence teenager youth juvenile",
    "D055815": "young student undergraduate",
    "D000328": "adult volunteer worker pregnant",
    "D008875": "postmenopausal middle",
    "D000368": "elderly geriatric older",
    "D000369": "octogenarian nonagenarian elderly oldest",
}
# Words of a study of people, whose indexers give sex and age although the abstract does not state them.
_CLINICAL = (
    "patient participant subject enrolled recruited underwent consecutive cohort randomized randomly "
    "retrospective"
    " retrospectively prospective prospectively admitted diagnosed questionnaire interview "
    "respondent baseline median"
)
_GROUPS = (_SEXES, _SPECIES, _AGES)
_TAGS = [ui for group in _GROUPS for ui in group]
_GROUP_OF = np.array([place for place, group in enumerate(_GROUPS) for _ in group])
_COMPETITORS = (_GROUP_OF[:, None] == _GROUP_OF) & ~np.eye(len(_TAGS), dtype=bool)
_AGE_PLACES = [_TAGS.index(ui) for ui in AGE_GROUPS]
_AGE_STEPS = np.abs(np.arange(len(AGE_GROUPS))[:, None] - np.arange(len(AGE_GROUPS)))


@cache
def _cue_words(version: int) -> Table:
    cues = tokenize_phrases((words for group in _GROUPS for words in group.values()), version)
    return Table.tally(cues.forms, np.repeat(np.eye(len(_TAGS)), cues.lengths, axis=0))


def check_tag_features(pairs: Pairs, evidence: TextEvidence) -> Features:
    """The cue words for each check tag and for the others of its group, or -1 for any other heading."""
    batch, labels = evidence.batch, evidence.thesaurus.labels
    places = np.full(len(evidence.thesaurus) + 1, -1)
    places[[labels.get(ui, -1) for ui in _TAGS]] = np.arange(len(_TAGS))
    cue_words = _cue_words(batch.version)
    rows = cue_words.index.rows(batch.forms)
    tokens = np.flatnonzero((rows >= 0) & ~batch.has(Shape.SHORT_FORM))
    cues, stated, steps = np.zeros((3, len(batch), len(_TAGS)))
    np.add.at(cues, batch.owners[tokens], cue_words.values[rows[tokens]] * (1 + batch.in_title[tokens, None]))
    stated[evidence.age_groups[0], places[evidence.age_groups[1]]] = 1
    steps[:, _AGE_PLACES] = np.where(stated[:, _AGE_PLACES, None] > 0, _AGE_STEPS, 20).min(axis=1)

    is_clinical = stem_index(_CLINICAL, batch.version).contains(batch.stems)

    def of_pairs(by_tag: Floats) -> Floats:
        return np.where(places[pairs.labels] < 0, -1, by_tag[pairs.owners, places[pairs.labels]])

    return {
        "tag": places[pairs.labels],
        "cues": of_pairs(cues),
        "competing_cues": of_pairs(cues @ _COMPETITORS),
        "cue_share": of_pairs((cues + 0.25) / (cues @ _COMPETITORS + cues + 0.5)),
        "steps_from_stated_age": of_pairs(steps),
        "stated_ages": stated.sum(axis=1)[pairs.owners],
        "clinical_words": np.bincount(batch.owners, is_clinical, len(batch))[pairs.owners],
        "human_cues": cues[pairs.owners, _TAGS.index("D006801")],
        "animal_cues": cues[pairs.owners, _TAGS.index("D000818")],
        "child_cues": cues[pairs.owners, _TAGS.index("D002648")] + cues[pairs.owners, _TAGS.index("D007231")],
        "subjects": evidence.sample_sizes[pairs.owners],
    }
