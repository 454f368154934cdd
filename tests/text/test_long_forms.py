import pytest

from medkeys.records import Record
from medkeys.text.long_forms import Definitions, with_long_forms
from medkeys.text.tokenizer import Tokenizer


def read_out(*records):
    batch = Tokenizer(2).tokenize(records)
    return with_long_forms(batch, Definitions.find(batch)).documents


@pytest.mark.parametrize(
    "definition",
    [
        "obstructive sleep apnea (OSA)",
        "OSA (obstructive sleep apnea)",
        "snoring (obstructive sleep apnea [OSA])",
        "snoring (obstructive sleep apnea, OSA)",
        "obstructive sleep apnea, or OSA,",
        "obstructive sleep apnea (OSA; n = 4)",
    ],
)
def test_an_abbreviation_is_read_as_its_long_form_at_its_own_offsets(definition):
    (expanded,) = read_out(Record(title="OSAs hurt", abstract=f"We saw {definition} twice."))
    assert expanded.words[: expanded.title_length] == ["obstructive", "sleep", "apnea", "hurt"]
    assert expanded.text(expanded.span(0, 3)) == "OSAs"
    assert "OSA" not in expanded.words


def test_a_definition_holds_in_its_own_record_and_for_its_whole_abbreviation():
    texts = ["IL-6 rose", "Interleukin 6 (IL-6), not IL-8 or IL", "", "6 of them"]
    assert [" ".join(each.words) for each in read_out(*(Record(title=text) for text in texts))] == [
        "IL 6 rose",
        "Interleukin 6 Interleukin 6 not IL 8 or IL",
        "",
        "6 of them",
    ]
