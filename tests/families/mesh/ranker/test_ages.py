import pytest

from medkeys.families.mesh.ranker.ages import age_groups

NEWBORN, INFANT, PRESCHOOL, CHILD, MIDDLE_AGED, AGED = [
    "D007231",
    "D007223",
    "D002675",
    "D002648",
    "D008875",
    "D000368",
]


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("a 58-year-old man", {MIDDLE_AGED}),
        ("aged 6 months to 7 years", {INFANT, PRESCHOOL, CHILD}),
        ("The mean age was 67.2 years", {AGED}),
        ("3 days of age", {NEWBORN}),
        ("a 4-fold rise at stage 3", set()),
        ("age explained 50% of it", set()),
    ],
)
def test_stated_ages_become_age_groups(text, groups):
    assert age_groups(text) == groups


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("median age 58 years (range 46-70)", {MIDDLE_AGED, AGED}),
        ("mean age 60.1 ± 8.2 years", {MIDDLE_AGED, AGED}),
        ("mean age 55 years (2-3 doses)", {MIDDLE_AGED}),
        ("women 50 years and above", {MIDDLE_AGED, AGED}),
        ("women 50 years or older", {MIDDLE_AGED, AGED}),
    ],
)
def test_a_range_a_deviation_or_a_limit_widens_the_ages(text, groups):
    assert age_groups(text, with_spreads=True) == groups
