"""The sounds that Lipwright tells apart, and the look of each."""

SILENCE = "SIL"
VOICE = "VOC"  # a voice that is not speech: a laugh, a scream, a grunt

# ARPAbet with its schwa (AX) and tap (DX), and two front rounded vowels: UE as in French "tu", OE as in "deux".
_PHONES_OF_VISEME = {
    "sil": "SIL",
    "PP": "P B M",
    "FF": "F V",
    "TH": "TH DH",
    "DD": "T D DX",
    "kk": "K G NG HH",
    "CH": "CH JH SH ZH",
    "SS": "S Z",
    "nn": "N L",
    "RR": "R ER",
    "aa": "AA AH AE AY AW VOC",
    "E": "EH EY AX",
    "I": "IY IH Y",
    "O": "OW AO OY OE",
    "U": "UW UH W UE",
}
VISEMES = tuple(_PHONES_OF_VISEME)
VISEME_OF = {phone: viseme for viseme, phones in _PHONES_OF_VISEME.items() for phone in phones.split()}
PHONES = tuple(VISEME_OF)  # in the order of the listener's outputs
PHONE_INDEX = {phone: index for index, phone in enumerate(PHONES)}
VOWELS = frozenset(
    {"AA", "AE", "AH", "AO", "AW", "AX", "AY", "EH", "ER", "EY", "IH", "IY", "OE", "OW", "OY", "UE", "UH", "UW"}
)
