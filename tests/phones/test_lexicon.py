import pytest
from hypothesis import given
from hypothesis import strategies as st

from kws import KwsError
from kws.phones.inventory import PHONES, written
from kws.phones.lexicon import Lexicon

LEXICON = Lexicon()


def ways(text):
    return LEXICON.pronounce(text, 8)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("  Hey,   TOASTER!  ", "hey toaster"),
        ("«hey» toaster…", "hey toaster"),
        ("don\u2019t stop", "don't stop"),
        ("'stop'", "stop"),
        ("Café", "cafe"),
        ("cafe\u0301", "cafe"),
        ("\uff48\uff45\uff59", "hey"),
        ("wake-up", "wake up"),
        ("smart_mirror", "smart mirror"),
        ("on/off", "on off"),
        ("channel 5", "channel five"),
        ("channel 42", "channel forty two"),
        ("room 101", "room one oh one"),
        ("room 101", "room one hundred and one"),
        ("play 1984", "play nineteen eighty four"),
        ("agent 007", "agent oh oh seven"),
        ("1,000 lights", "one thousand lights"),
        ("radio 98.5", "radio ninety eight point five"),
        ("the 21st floor", "the twenty first floor"),
        ("the 20th floor", "the twentieth floor"),
        ("dim to 50%", "dim to fifty percent"),
        ("salt & pepper", "salt and pepper"),
        ("hey K9", "hey kay nine"),
        ("R2D2", "are two dee two"),
        ("pvr", "pea vee are"),
        ("the U.K.", "the you kay"),
        ("hey /t ow1 s t er0/", "hey toaster"),
    ],
)
def test_text_as_people_type_it(typed, plain):
    assert ways(plain)[0] in ways(typed)


def test_a_word_has_each_of_its_pronunciations():
    assert [*map(written, ways("tomato"))] == ["/T AH M EY T OW/", "/T AH M AA T OW/"]


@pytest.mark.parametrize(
    ("word", "phones"), [("blorf", "/B L AO R F/"), ("snizzle", "/S N IH Z AH L/")]
)
def test_a_word_outside_the_dictionary_is_sounded_out(word, phones):
    assert LEXICON.look_up(word) == []
    assert written(ways(word)[0]) == phones


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "nothing"), ("?!", "nothing"), ("привет", "'п'"), ("hey 🍞", "🍞"), ("/XX/", "ARPAbet")],
)
def test_what_cannot_be_pronounced_is_refused(text, cause):
    with pytest.raises(KwsError, match=cause):
        ways(text)


@given(st.text(max_size=12) | st.text("ab'.,/ 019%sth", max_size=20))
def test_any_text_is_pronounced_or_refused(text):
    try:
        found = ways(text)
    except KwsError:
        return
    assert 1 <= len(found) <= 8
    assert all(word and set(word) <= set(PHONES) for way in found for word in way)
    assert found[0] == LEXICON.pronounce(text)[0]
