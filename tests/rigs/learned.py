"""Models with learned words, made from text so that their pronunciations are known."""

from kws import Model
from kws.model import load_window
from kws.phones.keywords import typed_keywords
from kws.phones.network import PhoneModel


def learned_model(*texts, keep=(), window="default"):
    phones = PhoneModel.load_whole()
    keywords = tuple(typed_keywords(texts))
    provenance = {"takes": {one.label: 5 for one in keywords}, "credits": ["Recorded at home"]}
    return Model(load_window(window) if keep else None, keep or None, phones, keywords, provenance)
