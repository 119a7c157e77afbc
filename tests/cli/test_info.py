import json

from support import assert_refused, run_kws

from kws.phones.network import PhoneModel


def facts_of(*texts):
    return json.loads(run_kws("info", *(f"--keyword={text}" for text in texts), "--json").stdout)


def test_each_pronunciation_can_be_typed_back():
    facts = facts_of("Hey, Zorblax!", "read channel 5")
    guessed, known = facts["typed_keywords"]

    assert (guessed["label"], guessed["guessed"], known["guessed"]) == (
        "hey, zorblax!",
        True,
        False,
    )
    assert "/R IY D/ /CH AE N AH L/ /F AY V/" in known["pronunciations"][:2]
    assert any("guessed" in line and "zorblax" in line for line in facts["advice"])
    assert 0 < facts["phone_network"]["weight_bytes"] <= 1e6
    assert "labels" not in facts

    (again,) = facts_of(*(f"mine={way}" for way in guessed["pronunciations"]))["typed_keywords"]
    assert again == {"label": "mine", "pronunciations": guessed["pronunciations"], "guessed": False}


def test_the_text_has_the_advice_the_credits_and_any_model_asked_for():
    text = run_kws("info", "tiny", "--keyword=cat", "--keyword=bat").stdout

    for phrase in ("/K AE T/", "too alike", "MACs a second", "MACs a window"):
        assert phrase in text
    assert all(credit in text for credit in PhoneModel.load().credits)


def test_text_that_cannot_be_said_is_refused():
    assert_refused(run_kws("info", "--keyword=?!"), "nothing to pronounce")


def test_two_models_are_refused():
    assert_refused(run_kws("info", "tiny", "--model", "default"), "one model")
