"""The words that writers, language models and speech services use for emotions, and the expression that each means."""

import re
from typing import NamedTuple

from lipwright.model.timeline import NEUTRAL


class Meaning(NamedTuple):
    expression: str  # one of `motion.EXPRESSIONS`
    intensity: float


# An expression, an intensity, and their words. A word that ends in "!" is a sound or a moment: it passes by itself.
# The intensities are chosen.
_TABLE = """
neutral  1   neutral normal default plain flat deadpan monotone narration newscast chat conversational
smile    1   smile smiles smiling grin grins happy happiness joy joyful cheerful excited excitement delighted elated
smile    1   ecstatic thrilled enthusiastic euphoric triumphant overjoyed jubilant beaming gleeful merry upbeat
smile    .6  friendly warm kind pleased glad amused playful affectionate loving grateful hopeful proud confident
smile    .6  flirty flirtatious encouraging optimistic satisfied eager cheery bright
relaxed  1   relaxed fun calm content peaceful serene relieved relief gentle tender soothing reassuring empathetic
frown    1   frown frowns frowning upset unhappy displeased grumpy sulking pout pouts unfriendly bitter jealous envious
frown    .5  serious stern grim cold determined focused firm solemn grave disapproving
scowl    1   scowl scowls angry anger mad furious fury rage enraged outraged livid hostile aggressive threatening
scowl    1   menacing glare glares snarl snarls growl growls hateful
scowl    .55 annoyed irritated frustrated frustration impatient disgruntled agitated indignant exasperated snaps
surprise 1   surprise surprised shocked shock amazed astonished astounded stunned startled awe gasp! gasps!
surprise .5  curious interested impressed intrigued wonder
sadness  1   sadness sad sorrow sorrowful depressed miserable heartbroken grief grieving despair devastated tearful
sadness  1   cry cries crying sob sobs sobbing weep weeps whimper! whimpers!
sadness  .6  disappointed dejected melancholy melancholic gloomy lonely hurt sorry apologetic regretful guilty ashamed
sadness  .4  wistful nostalgic sympathetic pleading sniff! sniffs! sniffle! sniffles!
fear     1   fear fearful afraid scared frightened terrified horrified panic panicked alarmed frantic desperate
fear     .5  nervous anxious worried concerned uneasy tense embarrassed shy timid insecure awkward gulp! gulps!
disgust  1   disgust disgusted revolted repulsed sickened nauseated gag! gags!
contempt 1   contempt contemptuous disdain disdainful scornful sneer sneers mocking scoff! scoffs! snort! snorts!
contempt .7  smug sarcastic smirks smirking mischievous sly wry arrogant teasing dismissive ironic
doubt    1   doubt doubtful confused confusion puzzled skeptical sceptical suspicious unsure uncertain
doubt    .6  thinking thoughtful pensive contemplative hesitant hesitates! questioning
tired    1   tired exhausted sleepy weary drowsy yawn! yawns!
tired    .6  bored resigned indifferent sigh! sighs! sighing! exhale! exhales!
pain     1   pain pained agony strained wince! winces! grimace! grimaces! groan! groans! grunt! grunts!
laugh    1   laugh! laughs! laughing! laughter! cackle! cackles! guffaws!
laugh    .7  chuckle! chuckles! giggle! giggles! snicker! snickers! snigger! sniggers!
whisper  1   whisper whispers whispering whispered hushed
whisper  .5  quiet soft murmur murmurs mutter mutters
shout    1   shout shouts shouting shouted yell yells yelling scream screams screaming roar roars shriek shrieks bellows
shout    .5  loud urgent
"""
_ROWS = [row.split() for row in _TABLE.strip().splitlines()]
WORDS = {word.rstrip("!"): Meaning(name, float(intensity)) for name, intensity, *words in _ROWS for word in words}
BRIEF = frozenset(word[:-1] for row in _ROWS for word in row if word.endswith("!"))

_LESS = frozenset({"slight", "slightly", "little", "bit", "mild", "mildly", "faint", "faintly", "somewhat", "half"})
_MORE = frozenset({"very", "extremely", "really", "deeply", "utterly", "super", "big"})
_FILLERS = frozenset({"a", "an", "and", "but", "in", "with", "voice", "tone", "still", "now", "starts", "speaking"})
_NEGATIONS = frozenset({"not", "no", "never", "without", "stop", "stops"})
_ENDINGS = (("ily", "y"), ("ically", "ic"), ("ly", ""), ("ly", "le"), ("ing", ""), ("ing", "e"), ("s", ""))
_WORD = re.compile(r"[^\W\d_]+")


def words_in(phrase: str, *, wholly: bool = False) -> dict[str, float]:
    """The words of WORDS in a phrase such as "laughs a little nervously", each with the gain that the phrase gives it.

    With `wholly`, there are none unless every word is understood.
    """
    found, gain, most = [], 1.0, False
    for written in _WORD.findall(phrase.lower()):
        if written in _NEGATIONS:
            return {NEUTRAL: 1.0} if written.startswith("stop") and not wholly else {}
        if word := _known_form(written):
            found.append(word)
        elif written in _LESS:
            gain = 0.5
        elif written in _MORE:
            most = True
        elif wholly and written not in _FILLERS:
            return {}
    return {word: gain / (WORDS[word].intensity if most else 1) for word in found}


def _known_form(word: str) -> str | None:
    stems = (word.removesuffix(ending) + rest for ending, rest in _ENDINGS if word.endswith(ending))
    return next((form for form in (word, *stems) if form in WORDS), None)
