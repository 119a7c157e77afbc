"""The sounds of English, in ARPAbet, and the outputs of the phone network that name them."""

from collections.abc import Sequence

PHONES = tuple(
    """
    AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y
    Z ZH
    """.split()  # noqa: SIM905
)

# The network gives two sets of logits a frame: a phone or CTC's blank, and the phone's position in
# its word. A position is the sum of these flags.
BLANK = len(PHONES)
STARTS_WORD, ENDS_WORD = 1, 2
POSITIONS = 4
OUTPUTS = BLANK + 1 + POSITIONS
EMBEDDING = 64  # values a frame, beside the logits, that tell a phone's contexts apart

type Word = tuple[str, ...]  # its phones
type Pronunciation = tuple[Word, ...]


def tokens(words: Sequence[Word]) -> list[tuple[int, int]]:
    """Each phone's number, and its position."""
    return [
        (PHONES.index(phone), STARTS_WORD * (at == 0) + ENDS_WORD * (at == len(word) - 1))
        for word in words
        for at, phone in enumerate(word)
    ]


def words_of(labels: Sequence[Sequence[int]]) -> Pronunciation:
    """The inverse of `tokens`."""
    words: list[Word] = []
    for phone, position in labels:
        if position & STARTS_WORD:
            words.append(())
        words[-1] += (PHONES[phone],)
    return tuple(words)


def written(pronunciation: Pronunciation) -> str:
    """As users type it."""
    return " ".join(f"/{' '.join(word)}/" for word in pronunciation)
