"""Which words are commands by their sound, and which only come close."""

from functools import cache

from kws.data.corpus import COMMANDS
from kws.phones.inventory import Word
from kws.phones.lexicon import Lexicon

_LONGEST_CONTAINING = 6  # phones


@cache
def commands_by_sound() -> dict[Word, str]:
    """So "know" is "no": a homophone as another word could only teach confusion."""
    lexicon = Lexicon()
    return {sound: command for command in COMMANDS for sound in lexicon.look_up(command)}


@cache
def is_near(word: Word) -> bool:
    """A short word with a command, or most of one, inside it; or one that is a phone away."""
    if word in commands_by_sound() or len(word) > _LONGEST_CONTAINING:
        return False
    return any(
        _contains(word, command)
        or (len(word) <= len(command) + 1 and _shortened(word) & _shortened(command))
        for command in commands_by_sound()
    )


def _contains(word: Word, part: Word) -> bool:
    return any(word[at : at + len(part)] == part for at in range(len(word)))


def _shortened(word: Word) -> set[Word]:
    """The word, and the word without any one of its phones."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}
