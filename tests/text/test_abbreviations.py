import pytest

from medkeys.records import Record
from medkeys.text.abbreviations import find_abbreviations
from medkeys.text.tokens import tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We used magnetic resonance imaging (MRI) twice", [("magnetic resonance imaging", "MRI")]),
        ("Serum interleukin 6 (IL-6) rose", [("interleukin 6", "IL 6")]),
        ("A proton pump inhibitor (PPI) helped", [("proton pump inhibitor", "PPI")]),
        ("In multiple myeloma (MM) cells", [("multiple myeloma", "MM")]),
        ("Of protein phosphatase 2A (PP2A) alone", [("protein phosphatase 2A", "PP2A")]),
        ("Their limits of detection (LODs) fell", [("limits of detection", "LODs")]),
        ("After ischemia/reperfusion (I/R) injury", [("ischemia reperfusion", "I R")]),
        ("By tandem mass spectrometry (MS/MS)", [("mass spectrometry", "MS MS")]),
        ("With silver nanoparticles (AgNPs) added", [("silver nanoparticles", "AgNPs")]),
        ("The epithelial sodium channel (ENaC)", [("epithelial sodium channel", "ENaC")]),
        ("In sodium dodecyl sulfate (SDS)", [("sodium dodecyl sulfate", "SDS")]),
        ("They breathed nitrous oxide (N2O)", [("nitrous oxide", "N2O")]),
        ("The national output (NO2) rose", []),
        ("Ten porters (USA) slept", []),
        ("(MRI) came first", []),
    ],
)
def test_abbreviations_are_found_with_their_long_forms(text, expected):
    document = tokenize(Record(title=text))
    assert [
        (" ".join(document.words[long:short]), " ".join(document.words[short:stop]))
        for long, short, stop in find_abbreviations(document)
    ] == expected
