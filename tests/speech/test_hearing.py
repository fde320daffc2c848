"""What the listener makes of speech, and of what is not speech."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import lipwright
from lipwright.media import audio
from lipwright.model.phones import PHONES, VOWELS
from lipwright.speech import features, listener
from lipwright.speech.decode import decode

DATA = Path(__file__).parents[1] / "data"
RATE = 16_000
SPEECH = audio.load(DATA / "amiable.flac").samples


def hear(samples):
    return lipwright.align(samples, sample_rate=RATE)


def closures(timeline):
    return [phone for phone in timeline.phones if phone.viseme == "PP"]


def visemes_at(timeline, times):
    starts = [phone.start for phone in timeline.phones]
    return np.array([phone.viseme for phone in timeline.phones])[np.searchsorted(starts, times, "right") - 1]


def noise(seconds, low, high):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(int(seconds * RATE)))
    hertz = np.linspace(0, RATE / 2, len(spectrum))
    sound = np.fft.irfft(spectrum * (hertz > low) / (1 + (hertz / high) ** 2))
    return sound / sound.std()


def tune(seconds):
    t = np.arange(RATE // 2) / RATE
    keys = np.random.default_rng(0).choice([0, 3, 5, 7, 10], 2 * seconds)
    chords = [220 * 2 ** ((key + np.array([-12, 0, 4, 7])) / 12) for key in keys]
    notes = [sum(np.sin(2 * np.pi * n * f * t) / n**1.5 for f in chord for n in range(1, 9)) for chord in chords]
    return 0.04 * np.concatenate([note * np.exp(-4 * t) for note in notes])


def synthesiser(seconds):
    """One voice with a little vibrato, in a singer's range, and each note with a colour of its own."""
    rng, t, notes = np.random.default_rng(0), np.arange(RATE // 2) / RATE, []
    for key in rng.choice([0, 4, 7, 9], 2 * seconds):
        phase = 2 * np.pi * 262 * 2 ** (key / 12) * (t + 0.0002 * np.sin(2 * np.pi * 5 * t))
        note = sum(np.sin(n * phase) * rng.uniform(0.3, 1) / n**1.2 for n in range(1, 14))
        notes.append(note * np.clip(np.minimum(t, 0.42 - t) * 50, 0, 1))
    return 0.1 * np.concatenate(notes)


def aah(seconds, pitch=140):
    t = np.arange(seconds * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.012 * np.sin(2 * np.pi * 5.3 * t))) / RATE
    hertz = pitch * np.arange(1, 5000 // pitch)
    formants = ((750, 90), (1150, 100), (2600, 160), (3400, 250), (4400, 300))
    gains = np.prod([abs(f * f / (f * f - hertz**2 + 1j * hertz * width)) for f, width in formants], axis=0) / hertz
    sound = sum(gain * np.sin(n * phase) for n, gain in enumerate(gains, 1)) * np.minimum(
        np.minimum(t, t[::-1]) * 20, 1
    )
    return np.pad(0.1 * sound / sound.std(), RATE // 4) + 1e-4 * noise(seconds + 0.5, 0, 8000)


def test_closures_are_heard_without_the_text():
    written = closures(lipwright.align(DATA / "amiable.flac"))
    heard = closures(hear(SPEECH))
    assert len(written) == 6  # might, been, made, amiable (two), himself
    assert sum(any(h.start < w.end and w.start < h.end for h in heard) for w in written) >= 5
    assert len(heard) <= 7


BEFORE = {
    "room tone": 0.002 * noise(3, 20, 300),
    "breath": 0.004 * noise(1, 600, 2500) * np.hanning(RATE) + 0.0005 * noise(1, 20, 300),
    "music": tune(10),
    "a synthesiser's tune": synthesiser(4),
    "nothing": np.zeros(RATE),
}


@pytest.mark.parametrize("kind", BEFORE)
def test_the_mouth_stays_shut_before_the_first_word(kind):
    clip = lipwright.bake(np.r_[BEFORE[kind], SPEECH], sample_rate=RATE)
    waiting = clip.times < len(BEFORE[kind]) / RATE - 0.1
    assert clip.curves["jawOpen"][waiting].max() < 0.01
    assert clip.curves["jawOpen"][~waiting].max() > 0.1


@pytest.mark.parametrize("kind", BEFORE)
def test_no_voice_is_reported(kind):
    assert [note.kind for note in hear(BEFORE[kind]).notes] == ["no_speech"]


@pytest.mark.parametrize("pitch", [110, 220])
def test_a_long_aah_holds_still(pitch):
    clip = lipwright.bake(aah(3, pitch), sample_rate=RATE)
    held = clip.curves["jawOpen"][(clip.times > 0.6) & (clip.times < 2.9)]
    assert held.min() > 0.15
    assert np.ptp(held) < 0.15 * held.max()


@pytest.mark.parametrize("pitch", [130, 260, 390])
def test_a_note_with_a_singers_vibrato_is_one_sound(pitch):
    note = aah(2, pitch)
    t = np.arange(len(note)) / RATE
    swing = np.sin(2 * np.pi * 5.5 * t)
    sung = np.interp(t + 0.0016 * swing, t, note) * (1 + 0.4 * swing)
    held = {phone for phone in hear(np.r_[SPEECH, sung]).phones if phone.end > 3.8 and phone.start < 5.3}
    assert [phone.phoneme in VOWELS for phone in held] == [True]


def test_weak_flickers_in_a_long_note_go_and_a_clear_consonant_stays():
    def belief(frames, **chances):
        return np.tile([chances.get(phone, 0.001) for phone in PHONES], (frames, 1))

    swing = [belief(7, AA=0.55, AO=0.4), belief(7, AA=0.4, AO=0.5), belief(4, DX=0.55, AA=0.4)]
    spans = decode(np.concatenate([*swing * 6, belief(6, M=0.95), *swing * 6]).astype(np.float32))
    assert [PHONES[span.phone] for span in spans] == ["AA", "M", "AA"]


@pytest.mark.parametrize("pitch", [85, 140, 330, 600])
def test_pitch(pitch):
    measured = hear(aah(1, pitch)).prosody.pitch
    assert np.median(measured[40:110]) == pytest.approx(pitch, rel=0.03)
    assert not measured[:15].any()


def test_vowels_are_louder_than_pauses():
    timeline = hear(SPEECH)
    level = {p: timeline.prosody.loudness[round(p.start * 100) : round(p.end * 100)].mean() for p in timeline.phones}
    assert np.median([db for phone, db in level.items() if phone.phoneme in VOWELS]) > -12
    assert level[timeline.phones[0]] < -25


@pytest.mark.parametrize("gain", [1, 0.01])
def test_read_speech_takes_ordinary_effort_at_any_level(gain):
    effort = hear(np.pad(SPEECH, 2 * RATE) * gain).prosody.effort
    assert effort == pytest.approx(listener.ORDINARY_EFFORT, abs=0.08)  # in the pauses too


def test_a_whisper_takes_little_effort():
    """The line's own resonances, with breath in place of the voice."""
    frames = features.windows(SPEECH, 512, 128) * np.hanning(512)
    cepstra = np.fft.irfft(np.log(np.abs(np.fft.rfft(frames)) + 1e-6))
    cepstra[:, 36:-35] = 0
    hertz = np.fft.rfftfreq(512, 1 / RATE)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random((len(frames), len(hertz))))
    pieces = np.fft.irfft(np.exp(np.fft.rfft(cepstra).real) * phases * np.minimum(hertz / 2500, 1) ** 1.5)
    whisper = np.zeros(len(SPEECH))
    for number, piece in enumerate(pieces):
        whisper[number * 128 :][:512] += piece * np.hanning(512)
    assert np.median(hear(whisper).prosody.effort) < 0.4


@pytest.mark.parametrize("speed", [0.7, 1.5, 1.7])
def test_cartoons_and_giants_are_heard_as_well_as_people(speed):
    ordinary, odd = hear(SPEECH), lipwright.align(SPEECH, sample_rate=round(RATE * speed))
    times = np.arange(0.3, 2.9, 0.01)
    assert np.mean(visemes_at(odd, times / speed) == visemes_at(ordinary, times)) > 0.72
    assert len(closures(odd)) >= 5


def test_a_cartoon_beside_a_person_in_one_long_recording():
    cartoon = audio.Audio(SPEECH, round(RATE * 1.7)).resampled(RATE).samples
    heard = closures(hear(np.r_[np.tile(SPEECH, 6), np.tile(cartoon, 10)]))
    turn = 6 * len(SPEECH) / RATE
    assert sum(phone.start < turn for phone in heard) >= 5 * 6
    assert sum(phone.start > turn for phone in heard) >= 5 * 10


def test_pieces_of_a_long_recording_join_without_a_seam(monkeypatch):
    power = features.mel_power(np.tile(SPEECH, 3))
    whole = listener.hear(power).chances
    monkeypatch.setattr(listener, "_PIECE", 200)
    assert np.abs(listener.hear(power).chances - whole).sum(1).mean() < 0.02  # sums are rounded in another order


def test_any_probabilities_decode_to_phones_that_cover_the_frames():
    rng = np.random.default_rng(0)
    for _ in range(200):
        runs = rng.dirichlet(np.full(len(PHONES), rng.choice([0.02, 1])), rng.integers(1, 30))
        chances = np.repeat(runs, rng.integers(1, 6, len(runs)), axis=0).astype(np.float32)
        spans = decode(chances, 7)
        assert (spans[0].start, spans[-1].end) == (7, 7 + len(chances))
        assert all(a.start < a.end == b.start and a.phone != b.phone for a, b in pairwise(spans))


@pytest.mark.parametrize(("doubt", "moves"), [(0.3, True), (0.01, False)])
def test_a_grunt_that_the_listener_only_suspects_moves_the_jaw(monkeypatch, doubt, moves):
    belief = np.r_[1 - doubt, np.full(len(PHONES) - 1, doubt / (len(PHONES) - 1))].astype(np.float32)
    monkeypatch.setattr(
        listener, "hear", lambda power: listener.Guesses(np.tile(belief, (len(power), 1)), *np.zeros((2, len(power))))
    )
    assert (lipwright.bake(aah(0.25), sample_rate=RATE).curves["jawOpen"].max() > 0.1) == moves


def test_a_voice_far_below_the_speaker_moves_nothing():
    timeline = hear(np.r_[SPEECH, SPEECH[:32_000] / 400, SPEECH])
    # The far voice lasts from 3.29 to 5.29 s, and within 0.15 s of a louder sound nothing is hushed.
    assert {phone.phoneme for phone in timeline.phones if phone.end > 3.44 and phone.start < 5.14} == {"SIL"}
