"""Telling English from other languages in Latin letters, by their commonest words.

The English lexicon cannot do it: among its names and loans are "il", "ce", "beaucoup", "der" and "casa".
"""

from collections.abc import Sequence

_ENGLISH = frozenset(
    """the and of to that it you he she they we with for was were is are be been have has had this these those not but
    or at by from his her him their them our your my what which who when where why how there here will would can could
    should shall did does don't can't won't isn't it's i'm i'll i've you're that's let's if out up down about into than
    then just now all some any more very too get got go going come know like see say said yes please hello thanks thank
    good well one two three time way back over off again never only us""".split()
)
# Words that English shares with them ("a", "no", "me", "die", "in") are no sign of either.
_OTHERS = {
    "fr": """il elle ils elles je tu nous vous le la les un une des du de ce cet cette ces et est sont suis que qui
        ne pas dans sur avec au aux mais ou où très mon ma mes votre ça à été être c'est j'ai n'est qu'il oui merci
        bonjour en se ici bien tout moi toi beaucoup""",
    "es": """el la los las un una de del que qué y en es está están por para con se su sus lo al como cómo más pero
        muy yo tú mi esto esta este fue sí gracias hola dónde aquí te tengo bien buenos soy""",
    "pt": """o os um uma de da dos das que e é em na não para com se seu sua por mais eu você ele ela está são foi isso
        muito ao meu minha obrigado olá bom""",
    "it": """il lo la le gli un una di del della che e è non per con si sono ha ho io tu mi ti ma più questo questa nel
        alla da anche cosa grazie ciao sei molto""",
    "de": """der das ein eine einen und ist sind nicht ich du er sie es wir ihr mit von zu auf für dem im aus auch wie
        wo wer nach bei sich mir mich dich habe wird ja nein danke bitte guten noch hier""",
    "nl": """de het een en van ik je jij hij zij ze wij dat dit niet op te zijn voor maar wat er ook naar zo als heb
        heeft nog wel mijn geen hier deze kan ja nee""",
    "pl": "nie się na w z że jest jak co ale po tak czy od za ja ty mnie jestem już tylko dla był dzień",
    "cs": "se na v že je jsem ale jak co z za tak ne ano už jsme pro ten ta si mi",
    "sv": "och det att jag är en ett på som inte med han hon vi du har av för til og er ikke jeg der",
    "tr": "bir ve bu için ne çok değil mi sen var yok daha ama gibi ile da de evet",
}
_FOREIGN = [frozenset(words.split()) for words in _OTHERS.values()]


def are_foreign(words: Sequence[str], unknown: int) -> bool:
    """For lower-case words, of which the English lexicon lacks `unknown`. "Rio de Janeiro" is not enough."""
    different = set(words)
    foreign = max(len(different & its) for its in _FOREIGN)
    lead = foreign - 2 * len(different & _ENGLISH)
    return lead >= 2 or (lead == 1 and unknown >= 1 and len(words) >= 4)
