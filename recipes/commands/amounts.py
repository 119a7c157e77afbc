"""How much the recipe makes and trains."""

from dataclasses import dataclass

from recipes.phones.dataset import PHRASES


@dataclass(frozen=True)
class Amounts:
    piper_voices: tuple[str, ...] = ("john", "ljspeech")  # beside espeak-ng; they are downloaded
    # For each voice:
    command_takes: int = 60
    phrase_takes: int = 3
    other_word_takes: int = 6
    near_word_takes: int = 1100  # in all

    phrases: int = PHRASES  # that the phone network's recipe synthesizes
    training_rooms: int = 100
    test_rooms: int = 20
    training_examples: int | None = None  # one epoch of so many, in place of the schedule's


FULL = Amounts()
# Every stage in about a minute, with nothing downloaded. Its models hear nothing.
MINIATURE = Amounts(
    piper_voices=(),
    command_takes=1,
    phrase_takes=0,
    other_word_takes=1,
    near_word_takes=2,
    phrases=4,
    training_rooms=1,
    test_rooms=1,
    training_examples=256,
)
