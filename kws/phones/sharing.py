"""Which keywords can be searched for in the output of one network."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kws.errors import KwsError
from kws.phones.keywords import MOST_KEYWORDS, Keyword
from kws.phones.network import PhoneModel


class KeywordGroup(NamedTuple):
    model: PhoneModel
    keywords: Sequence[Keyword]  # those with one label are one word: the search reports the best


def by_network(groups: Iterable[KeywordGroup], backend: str) -> list[KeywordGroup]:
    """One group for each network, so that none runs twice."""
    merged: list[KeywordGroup] = []
    for group in groups:
        for index, (model, keywords) in enumerate(merged):
            if model.matches(group.model, backend):
                merged[index] = KeywordGroup(model, [*keywords, *group.keywords])
                break
        else:
            merged.append(group)
    count = len({keyword.label for group in merged for keyword in group.keywords})
    if count > MOST_KEYWORDS:
        raise KwsError(
            f"{count} learned and typed keywords are too many: give at most {MOST_KEYWORDS}"
        )
    return merged
