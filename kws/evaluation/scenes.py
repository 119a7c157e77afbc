"""The situations in which recall is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from kws.arrays import Floats
from kws.data.corpus import Clip
from kws.evaluation import conditions, contexts, effects, streams
from kws.evaluation.conditions import Condition
from kws.evaluation.contexts import Context
from kws.evaluation.evaluation_set import EvaluationSet
from kws.evaluation.streams import Outcome, WordStream
from kws.spotter import Spotter

LOW_GAIN_DB, NOISY_SNR_DB, MUSIC_SNR_DB, SPEECH_SNR_DB = -25, 10, 5, 15
_GATED_GAIN_DB = -6.02  # takes a levelled word to an RMS of 0.05

TITLES = {
    "low_gain": f"recall at {LOW_GAIN_DB} dB gain",
    "clipped": "recall when clipped",
    "noisy": f"recall in noise at {NOISY_SNR_DB} dB",
    "over_music": f"recall over music at {MUSIC_SNR_DB} dB",
    "over_talk": f"recall over speech at {SPEECH_SNR_DB} dB",
    "room": "recall in rooms",
    "gated": "recall behind a noise gate",
    "high_pitch": f"recall at {effects.PITCH} times the pitch",
    "after_sentence": "recall after a sentence",
    "word_before": "recall with a word before",
    "word_after": "recall with a word after",
    "mid_sentence": "recall mid-sentence",
}


@dataclass(frozen=True)
class Scene:
    condition: Condition = conditions.quiet
    context: Context = contexts.as_recorded
    effect: str | None = None  # an ffmpeg filter graph
    apart: bool = False  # each word is heard afresh: the speech around one cannot deafen the next

    def recall(self, spotters: Sequence[Spotter], commands: Sequence[Clip]) -> list[Outcome]:
        """Of each spotter, on the same audio."""
        stream = WordStream(commands, self.condition, context=self.context)
        audio = effects.filtered(stream, self.effect) if self.effect else stream
        heard, _ = (streams.listen_apart if self.apart else streams.listen_all)(spotters, audio)
        return [streams.match(stream.spoken, detections) for detections in heard]


def harder(audio: EvaluationSet, talk: Sequence[Floats]) -> dict[str, Scene]:
    """Those of `TITLES` that can be made. `talk` is a sample of the running speech."""
    scenes = {"low_gain": Scene(conditions.gain(LOW_GAIN_DB)), "clipped": Scene(conditions.clipped)}
    if audio.noises:
        scenes["noisy"] = Scene(conditions.noisy(audio.noises, NOISY_SNR_DB))
    if audio.music:
        scenes["over_music"] = Scene(conditions.noisy(audio.music, MUSIC_SNR_DB))
    if audio.rooms:
        scenes["room"] = Scene(conditions.reverberant(audio.rooms))
    if effects.available():
        scenes["gated"] = Scene(conditions.gain(_GATED_GAIN_DB), contexts.alone, effects.GATE)
        scenes["high_pitch"] = Scene(context=contexts.alone, effect=effects.HIGHER)
    if talk:
        scenes["over_talk"] = Scene(conditions.over_speech(talk, SPEECH_SNR_DB))
        around = contexts.SpeechAround(talk)
        for context in (
            around.after_sentence,
            around.word_before,
            around.word_after,
            around.mid_sentence,
        ):
            scenes[context.__name__] = Scene(context=context, apart=True)
    return {name: scenes[name] for name in TITLES if name in scenes}
