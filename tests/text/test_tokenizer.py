import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medkeys.records import Record
from medkeys.text.tokenizer import Tokenizer, mended, tokenize_phrases
from medkeys.text.tokens import tokenize

TOKENIZER = Tokenizer.fit([], ["Rheumatoid Arthritis", "placebo controlled", "ligand", "pre"])


def tokens(text):
    return TOKENIZER.tokenize([Record(abstract=text)]).documents[0]


@settings(derandomize=True, deadline=None)
@given(
    *[
        st.lists(
            st.text(max_size=4) | st.sampled_from(["non-", "ab- cd", "E. coli", "\x01", "et al", "İ"])
        ).map("".join)
    ]
    * 2
)
def test_each_token_stands_at_its_offsets(title, abstract):
    document = TOKENIZER.tokenize([Record(title=title, abstract=abstract)]).documents[0]
    for at, word in enumerate(document.words):
        written = document.text(document.span(at, at + 1))
        assert all(ours in ("\x01", theirs) for ours, theirs in zip(word, written, strict=True))


def test_hashes_stay_as_saved_models_hold_them():
    document = tokens("Tumours")
    hashes = [each.item() for each in (document.stems, document.roots, document.forms, document.lemmas)]
    assert hashes == [64068823356188661] * 4


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("Rheuma- toid arthritis", "Rheumatoid arthritis"),
        ("metho-\ntrexate", "methotrexate"),
        ("a lig-\nand", "a ligand"),
        ("pre- and postoperative", "pre- and postoperative"),
        ("placebo- controlled", "placebo- controlled"),
    ],
)
def test_a_word_that_a_line_break_split_is_joined(text, whole):
    document = tokens(text)
    assert document.lemmas.tolist() == tokens(whole.replace("- ", " ")).lemmas.tolist()
    assert mended(document, document.span(0, len(document))) == whole


@pytest.mark.parametrize("text", ["non-Hodgkin", "non smokers", "E. coli", "S.aureus"])
def test_a_compound_whose_half_would_mislead_is_one_token_in_texts_and_in_terms(text):
    assert tokens(text).lemmas.tolist() == tokenize_phrases([text], 2).lemmas.tolist()
    assert len(tokens(text)) == 1


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("shifts lead to errors", 1),
        ("a decision tree", 2),
        ("the gold standard", 1),
        ("a tree or decision tree or regression tree", 1),
        ("it may bear fruit", 2),
    ],
)
def test_a_word_in_an_everyday_sense_is_another_word(text, place):
    document, alone = tokens(text), tokens(text.split()[place])
    for name in ("stems", "roots", "forms", "lemmas"):
        assert getattr(document, name)[place] != getattr(alone, name)[0]


def test_a_title_in_capitals_keeps_only_its_acronyms():
    shouted = TOKENIZER.tokenize(
        [Record(title="WALKING AIDS FOR RAT DNA IN COPD", abstract="It was COPD.")]
    ).documents[0]
    assert shouted.lemmas[:7].tolist() == tokens("walking aids for rat DNA in COPD").lemmas.tolist()


def test_a_text_that_is_all_asides_keeps_its_words():
    assert tokens("Snapp et al.").words == ["Snapp", "et", "al"]


def test_two_models_share_a_documents_tokens_unless_they_mend_it_differently():
    documents = [tokenize(Record(title=title)) for title in ("Zinc in asthma", "A placebo- controlled trial")]
    ours, theirs = TOKENIZER.batch(documents).documents, Tokenizer(2).batch(documents).documents
    assert ours[0] is theirs[0]
    assert (len(ours[1]), len(theirs[1])) == (4, 3)
