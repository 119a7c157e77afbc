/* SPDX-License-Identifier: Apache-2.0 */
/* A keyword that is added while listening: its phones from text, and a template from those. It needs
 * no audio, only statistics of the network on speech. */
#ifndef KWS_ENROLMENT_H
#define KWS_ENROLMENT_H

#include "kws_trellis.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_PHONE_NAME_BYTES 4

/* What depends on a pronunciation's count of phones. */
typedef struct {
    uint32_t gain;         /* Q20: the length of all its weights, as one vector */
    kws_cost_t limit;      /* before the terms below */
    int32_t charge_weight; /* Q16 */
} kws_length_t;

/* A part of a phone detector's section. A phone's charge is what its filter makes of the contrast
 * between its usual embedding and the one expected among its neighbours. The limit is a linear fit
 * to the costs that random phrases reach. In the tables, `phones` stands for a phrase's edge. */
typedef struct {
    int32_t free_share;        /* Q16: so far along the contrast, a frame costs nothing */
    int32_t word_charge_share; /* Q16, of its phones' charges, in a word's limit */
    kws_cost_t word_cost, word_cost_per_phone;
    kws_cost_t least_limit; /* under this a clear voice would be missed */
    kws_cost_t word_weight, trigram_step;
    int32_t first_charge_weight, last_charge_weight; /* Q16 */
    kws_length_t lengths[KWS_MOST_PHONES];           /* for one phone, two phones and so on */
    uint32_t neighbours;
    /* Offsets of arrays. */
    uint32_t distances;       /* int8_t[neighbours], of the phones that move a phone's embedding */
    uint32_t names;           /* char[phones][KWS_PHONE_NAME_BYTES], capitals and then zeros */
    uint32_t means;           /* int16_t[phones][embedding], Q7 */
    uint32_t contexts;        /* int16_t[neighbours * (phones + 1) + KWS_POSITIONS][embedding], Q7 */
    uint32_t pair_weights;    /* kws_cost_t[phones + 1][phones + 1] */
    uint32_t trigram_weights; /* uint8_t[phones + 1][phones + 1][phones], in trigram steps */
} kws_enrolment_spec_t;

typedef struct {
    const kws_enrolment_spec_t *spec;
    const kws_frame_costs_spec_t *costs;
} kws_enrolment_t;

bool kws_enrolment_check(kws_bytes_t part, const kws_frame_costs_spec_t *costs);

/* Reads text such as "/HH EY/ /T OW S T ER/" into `phones`, which has room for KWS_MOST_PHONES.
 * Returns how many it has, or 0 if it is anything else. */
uint32_t kws_read_phones(kws_enrolment_t enrolment, const char *text, uint8_t *phones);

/* Given the template's phones, writes what will be its `terms` and `weights`. Returns the highest
 * cost at which it is heard, without leniency. */
kws_cost_t kws_enrol(kws_enrolment_t enrolment, const kws_template_t *said, kws_phone_terms_t *terms,
                     int8_t *weights);

/* By how many whole words `longer` goes on from `prefix`: 0 if it does not begin with it. */
uint32_t kws_words_beyond(const kws_template_t *prefix, const kws_template_t *longer);

/* How many phones more `longer` has: 0 if the two begin with different words. */
uint32_t kws_phones_beyond(const kws_template_t *said, const kws_template_t *longer);

#ifdef __cplusplus
}
#endif

#endif
