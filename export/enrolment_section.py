"""The tables with which firmware makes a template from phones: a kws_enrolment_spec_t."""

import math

import numpy as np

from kws.export.blob import Packer, Section, SectionKind, q16
from kws.phones import enrolment
from kws.phones.enrolment import CONTEXT, EDGE, FREE_SHARE, PAIRS, Enrolment
from kws.phones.inventory import BLANK, PHONES
from kws.phones.keywords import LEAST_LIMIT
from kws.phones.templates import NATS_PER_STEP

_MOST_PHONES, _TABLE_ONE, _GAIN_ONE = 64, 2**7, 2**20  # as in the C


def enrolment_section(tables: Enrolment) -> Section:
    """`Enrolment.predictors` go in multiplied by their weights.

    A typed filter charges a phone's usual embedding FREE_SHARE of what it makes of the contrast,
    and the expected one FREE_SHARE - 1 of it, so that one number a phone gives all of the charges.
    """
    pairs, singles, others = np.split(
        tables.threshold_weights.astype(float), [PAIRS, PAIRS + BLANK]
    )
    usual, usual_by_root, expected, expected_by_root, first, last, *others = others.tolist()
    per_surprise, per_word, per_root, constant = others
    pairs = pairs.reshape(EDGE + 1, -1) + np.append(singles, 0)  # a pair counts its second phone
    surprise_step = float(tables.trigram_costs.max()) / 255
    gain = enrolment.TYPED_STRENGTH / (float(tables.deviation) * NATS_PER_STEP)

    def of_length(root: float) -> tuple[int, int, int]:
        charge = FREE_SHARE * (usual + usual_by_root / root)
        charge += (FREE_SHARE - 1) * (expected + expected_by_root / root)
        return round(gain * root * _GAIN_ONE), q16(constant + per_root * root), q16(charge)

    packer = Packer(f"9i{'I2i' * _MOST_PHONES}7I")
    content = packer.pack(
        q16(FREE_SHARE),
        q16(FREE_SHARE * enrolment.WORD_FILTER_SHARE),
        q16(enrolment.WORD_COST),
        q16(enrolment.WORD_COST_PER_PHONE),
        q16(LEAST_LIMIT),
        q16(per_word),
        q16(per_surprise * surprise_step),
        q16(FREE_SHARE * first),
        q16(FREE_SHARE * last),
        *(field for count in range(_MOST_PHONES) for field in of_length(math.sqrt(count + 1))),
        len(CONTEXT),
        packer.add_array("i1", CONTEXT),
        packer.add_array("S4", PHONES),
        packer.add_array("i2", np.rint(tables.phone_means * _TABLE_ONE)),
        packer.add_array("i2", np.rint(tables.contexts * _TABLE_ONE)),
        packer.add_array("i4", np.rint(pairs * q16(1))),
        packer.add_array("u1", np.rint(tables.trigram_costs / surprise_step)),
    )
    return Section(SectionKind.PHONE_DETECTOR, content, 0)
