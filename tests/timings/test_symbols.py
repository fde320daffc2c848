import pytest

from lipwright.model.phones import PHONES
from lipwright.model.symbols import from_ipa, split_ipa

CHART = "pbtdʈɖcɟkɡqɢʔmɱnɳɲŋɴʙrʀⱱɾɽɸβfvθðszʃʒʂʐçʝxɣχʁħʕhɦɬɮʋɹɻjɰlɭʎʟʘǀǃǂǁɓɗʄɠʛʍwɥʜʢʡɕʑɺɧiyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒ"


def test_every_letter_of_the_chart_has_one_look():
    assert split_ipa(CHART.replace("", " ")) == list(CHART)
    assert all(len(from_ipa(letter)) == 1 and from_ipa(letter)[0] in PHONES for letter in CHART)


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("ˈtʃɜːtʃ", "CH ER CH"),
        ("bɔ̃ʒuʁ", "B AO ZH UW HH"),
        ("t͡sʰaɪ̯t", "T S AY T"),
        ("ˈpe.rːo", "P EH DX AO"),
        ("dø ty lə", "D OE T UE L AX"),
        ("k͡pá˥˩", "P AA"),  # the lips close, whatever the tongue does
        ("bɹ̩d ɚ ə˞", "B ER D ER ER"),
        ("ai a͡i", "AA IY AY"),
        ("ˈ?12", ""),
    ],
)
def test_text_is_read_by_look(text, phones):
    assert [phone for sound in split_ipa(text) for phone in from_ipa(sound)] == phones.split()


def test_diacritics_stay_with_their_letter():
    assert split_ipa("ˈkʷʰaːd͡ʒ") == ["kʷʰ", "aː", "d͡ʒ"]
