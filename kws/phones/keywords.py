"""What users type, as keywords: a label, and a template for each pronunciation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from kws.errors import KwsError
from kws.labels import normal_word
from kws.phones.enrolment import Enrolment
from kws.phones.inventory import Pronunciation, written
from kws.phones.lexicon import Lexicon
from kws.phones.templates import Template

MOST_KEYWORDS = 500
_LONGEST_TEXT, MOST_PHONES = 200, 40
MOST_PRONUNCIATIONS = 8  # of one text
LEAST_LIMIT = 3.0  # under this a clear voice would be missed, whatever the false accepts
STRICTEST_SHARE = 0.5  # of a limit is left at any sensitivity
RELIABLE_THRESHOLD = 3.0
_ADVISED_NAMES = 8


@dataclass(frozen=True)
class Keyword:
    label: str
    templates: tuple[Template, ...]
    guessed: bool = False  # it has a word that the dictionary lacks

    @property
    def pronunciations(self) -> list[Pronunciation]:
        return [template.pronunciation for template in self.templates]

    @property
    def too_short(self) -> bool:
        return self.templates[0].threshold < RELIABLE_THRESHOLD

    def limits(self, leniency: float) -> list[float]:
        """The highest cost at which each pronunciation is heard."""
        # Stricter settings take away a share, so that none is deaf to a short keyword.
        limits = (max(template.threshold, LEAST_LIMIT) for template in self.templates)
        return [max(limit + leniency, STRICTEST_SHARE * limit) for limit in limits]


def label_and_sound(text: str) -> tuple[str, str]:
    label, _, sound = text.partition("=")
    return normal_word(" ".join(label.split())), sound


def typed_keywords(texts: Sequence[str]) -> list[Keyword]:
    """A text is `LABEL` or `LABEL=HOW IT SOUNDS`. Texts with one label make one keyword."""
    if len(texts) > MOST_KEYWORDS:
        raise KwsError(f"{len(texts)} keywords are too many: give at most {MOST_KEYWORDS}")
    lexicon = Lexicon()
    ways: dict[str, dict[Pronunciation, None]] = {}
    guessed = set()
    for text in texts:
        if not isinstance(text, str):
            raise KwsError(f"a keyword is text, not {type(text).__name__}")
        label, spoken = label_and_sound(text)
        try:
            if len(text) > _LONGEST_TEXT:
                raise KwsError(f"it is longer than {_LONGEST_TEXT} characters: shorten it")
            if not label or not label.isprintable():
                raise KwsError("it needs a label of printable characters")
            found = lexicon.pronounce(spoken or label, MOST_PRONUNCIATIONS)
            if sum(map(len, found[0])) > MOST_PHONES:
                raise KwsError(f"it has more than {MOST_PHONES} sounds: use fewer words")
        except KwsError as error:
            raise KwsError(f"cannot listen for {text[:60]!r}: {error}") from None
        ways.setdefault(label, {}).update(dict.fromkeys(found))
        if any(word in guesses for guesses in lexicon.guesses.values() for word in found[0]):
            guessed.add(label)
    enrol = Enrolment.load().typed
    return [Keyword(label, tuple(map(enrol, own)), label in guessed) for label, own in ways.items()]


def advice(keywords: Sequence[Keyword], commands: Collection[str] = ()) -> Iterator[str]:
    """What their user should know about the keywords, a line at a time.

    `commands` are the labels that count only after a wake word, and so may be short.
    """
    if guesses := [f"{k.label!r} as {written(k.pronunciations[0])}" for k in keywords if k.guessed]:
        yield f"guessed the pronunciation of {_some(guesses)}: to correct it, type LABEL=SOUND"
    if short := [repr(k.label) for k in keywords if k.too_short and k.label not in commands]:
        yield (
            f"too short to be reliable without a wake word: {_some(short)}; "
            "three syllables or more work best"
        )
    if pairs := [f"{one!r} and {other!r}" for one, other in _alike(keywords)]:
        yield f"too alike to be told apart reliably: {_some(pairs)}; choose words that differ more"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _ADVISED_NAMES
    return ", ".join(names[:_ADVISED_NAMES]) + (f" and {more} more" if more > 0 else "")


def _alike(keywords: Sequence[Keyword]) -> list[tuple[str, str]]:
    """The pairs that may sound the same, or whose usual pronunciations differ in one phone."""
    owners: dict[tuple[str, ...], str] = {}
    pairs: dict[tuple[str, str], None] = {}
    for keyword in keywords:
        usual, *others = (sum(way, ()) for way in keyword.pronunciations)
        replaced = [(*usual[:at], "?", *usual[at + 1 :]) for at in range(len(usual))]
        inserted = [(*usual[:at], "?", *usual[at:]) for at in range(len(usual) + 1)]
        for pattern in (usual, *others, *replaced, *inserted):
            if (owner := owners.setdefault(pattern, keyword.label)) != keyword.label:
                pairs[owner, keyword.label] = None
    return list(pairs)
