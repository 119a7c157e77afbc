/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_enrolment.h"

#include <string.h>

#define MOST_NEIGHBOURS 7
#define TABLE_FRACTION_BITS 7

KWS_COLD
bool kws_enrolment_check(kws_bytes_t part, const kws_frame_costs_spec_t *costs)
{
    const kws_enrolment_spec_t *spec = part.data;
    if (part.size < sizeof *spec || spec->neighbours > MOST_NEIGHBOURS) return false;
    const uint32_t phones = costs->phones, pairs = (phones + 1) * (phones + 1);
    const uint32_t row_bytes = costs->embedding * (uint32_t)sizeof(int16_t);
    const uint32_t context_rows = spec->neighbours * (phones + 1) + KWS_POSITIONS;
    return kws_cost_is_valid(spec->least_limit) &&
           kws_holds(part, spec->distances, spec->neighbours, 1) &&
           kws_holds(part, spec->names, phones, KWS_PHONE_NAME_BYTES) &&
           kws_holds(part, spec->means, phones, row_bytes) &&
           kws_holds(part, spec->contexts, context_rows, row_bytes) &&
           kws_holds(part, spec->pair_weights, pairs, sizeof(kws_cost_t)) &&
           kws_holds(part, spec->trigram_weights, pairs, phones);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static char capital(char c)
{
    return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
}

/* Moves `text` past a phone's name and any mark of stress. Returns its number, if it has one. */
static uint32_t read_phone(kws_enrolment_t e, const char **text)
{
    char name[KWS_PHONE_NAME_BYTES] = {0};
    const char *c = *text;
    for (size_t i = 0; i < sizeof name && capital(*c) >= 'A' && capital(*c) <= 'Z'; i++) {
        name[i] = capital(*c++);
    }
    if (*c >= '0' && *c <= '2') c++;
    if (*c && *c != '/' && !is_space(*c)) return UINT32_MAX;
    *text = c;

    const char *names = kws_at(e.spec, e.spec->names);
    for (uint32_t number = 0; number < e.costs->phones; number++) {
        if (memcmp(names + number * sizeof name, name, sizeof name) == 0) return number;
    }
    return UINT32_MAX;
}

uint32_t kws_read_phones(kws_enrolment_t e, const char *text, uint8_t *phones)
{
    uint32_t count = 0, flag = KWS_FIRST_OF_WORD;
    while (*text) {
        if (*text == '/' || is_space(*text)) {
            if (*text++ == '/') flag = KWS_FIRST_OF_WORD;
            continue;
        }
        const uint32_t number = read_phone(e, &text);
        if (number == UINT32_MAX || count == KWS_MOST_PHONES) return 0;
        phones[count++] = (uint8_t)(number | flag);
        flag = 0;
    }
    return count;
}

/* Beyond either end it is the edge. */
static uint32_t phone_at(kws_enrolment_t e, const kws_template_t *said, int32_t index)
{
    return (uint32_t)index < said->count ? kws_phone_number(said->phones[index]) : e.costs->phones;
}

static bool starts_word(const kws_template_t *said, uint32_t index)
{
    return index == said->count || said->phones[index] & KWS_FIRST_OF_WORD;
}

/* How far its neighbours and its position move one value of a phone's embedding. */
static int32_t contrast(kws_enrolment_t e, const kws_template_t *said, uint32_t index,
                        uint32_t value)
{
    const int8_t *distances = kws_at(e.spec, e.spec->distances);
    const int16_t *rows = kws_at(e.spec, e.spec->contexts);
    const uint32_t width = e.costs->embedding;
    int32_t sum = 0;
    for (uint32_t n = 0; n < e.spec->neighbours; n++, rows += (e.costs->phones + 1) * width) {
        sum += rows[phone_at(e, said, (int32_t)index + distances[n]) * width + value];
    }
    const uint32_t position = (starts_word(said, index) ? KWS_STARTS_WORD : 0u) +
                              (starts_word(said, index + 1) ? KWS_ENDS_WORD : 0u);
    return sum + rows[position * width + value];
}

static uint32_t square_root(uint64_t square)
{
    uint32_t root = 0;
    for (uint32_t bit = UINT32_C(1) << 31; bit; bit >>= 1) {
        if ((uint64_t)(root | bit) * (root | bit) <= square) root |= bit;
    }
    return root;
}

/* Q20, from a contrast to a weight. */
static uint32_t gain_of(kws_enrolment_t e, const kws_template_t *said)
{
    uint64_t square = 1;
    for (uint32_t i = 0; i < said->count; i++) {
        for (uint32_t value = 0; value < e.costs->embedding; value++) {
            const int64_t part = contrast(e, said, i, value);
            square += (uint64_t)(part * part);
        }
    }
    return e.spec->lengths[said->count - 1].gain / square_root(square);
}

static int32_t clipped(int64_t value, int32_t most)
{
    return value < -most ? -most : value > most ? most : (int32_t)value;
}

/* Of a sum of weights times values from the tables. */
static kws_cost_t in_nats(kws_enrolment_t e, int64_t product)
{
    return clipped(product * e.costs->filter_step >> (16 + TABLE_FRACTION_BITS), KWS_LARGEST_LIMIT);
}

/* The embedding is white, so the best direction is simply the contrast's. Returns the charge. */
static kws_cost_t make_filter(kws_enrolment_t e, const kws_template_t *said, uint32_t index,
                              uint32_t gain, kws_phone_terms_t *terms, int8_t *weights)
{
    const int16_t *mean = kws_at(e.spec, e.spec->means);
    mean += phone_at(e, said, (int32_t)index) * e.costs->embedding;
    int64_t at_mean = 0, along = 0;
    for (uint32_t value = 0; value < e.costs->embedding; value++) {
        const int64_t part = contrast(e, said, index, value);
        weights[value] = (int8_t)clipped((part * gain + (1 << 19)) >> 20, INT8_MAX);
        at_mean += weights[value] * mean[value];
        along += weights[value] * part;
    }
    const kws_cost_t charge = in_nats(e, along);
    const int64_t bias = in_nats(e, at_mean) + kws_weighed(charge, e.spec->free_share);
    terms->bias = clipped(bias, KWS_UNREACHED);
    return charge;
}

/* The part of the limit that is for this phone's following the two before it. */
static int64_t order_term(kws_enrolment_t e, const kws_template_t *said, int32_t index)
{
    const kws_cost_t *pairs = kws_at(e.spec, e.spec->pair_weights);
    const uint8_t *trigrams = kws_at(e.spec, e.spec->trigram_weights);
    const uint32_t edge = e.costs->phones, side = edge + 1, first = phone_at(e, said, index - 2);
    const uint32_t second = phone_at(e, said, index - 1), third = phone_at(e, said, index);
    const int64_t surprise = third == edge ? 0 : trigrams[(first * side + second) * edge + third];
    return pairs[second * side + third] + surprise * e.spec->trigram_step;
}

kws_cost_t kws_enrol(kws_enrolment_t e, const kws_template_t *said, kws_phone_terms_t *terms,
                     int8_t *weights)
{
    const kws_enrolment_spec_t *spec = e.spec;
    const kws_length_t *length = &spec->lengths[said->count - 1];
    const uint32_t gain = gain_of(e, said);
    int64_t limit = length->limit + order_term(e, said, (int32_t)said->count);
    int64_t word_limit = spec->word_cost;
    for (uint32_t i = said->count; i--;) {
        int8_t *row = weights + i * e.costs->embedding;
        const kws_cost_t charge = make_filter(e, said, i, gain, &terms[i], row);
        limit += order_term(e, said, (int32_t)i) + kws_weighed(charge, length->charge_weight);
        if (i == 0) limit += kws_weighed(charge, spec->first_charge_weight);
        if (i == said->count - 1) limit += kws_weighed(charge, spec->last_charge_weight);

        word_limit += spec->word_cost_per_phone + kws_weighed(charge, spec->word_charge_share);
        terms[i].word_limit = clipped(word_limit, KWS_LARGEST_LIMIT);
        if (starts_word(said, i)) limit += spec->word_weight, word_limit = spec->word_cost;
    }
    return limit < spec->least_limit ? spec->least_limit : clipped(limit, KWS_LARGEST_LIMIT);
}

/* Whether `longer` is longer, and begins with the words in the first `count` phones of `said`. */
static bool goes_on_from(const kws_template_t *said, uint32_t count, const kws_template_t *longer)
{
    return longer->count > said->count && starts_word(longer, count) &&
           memcmp(said->phones, longer->phones, count) == 0;
}

uint32_t kws_phones_beyond(const kws_template_t *said, const kws_template_t *longer)
{
    uint32_t first_word = 1;
    while (!starts_word(said, first_word)) first_word++;
    return goes_on_from(said, first_word, longer) ? longer->count - said->count : 0;
}

uint32_t kws_words_beyond(const kws_template_t *prefix, const kws_template_t *longer)
{
    if (!goes_on_from(prefix, prefix->count, longer)) return 0;
    uint32_t words = 0;
    for (uint32_t i = prefix->count; i < longer->count; i++) words += starts_word(longer, i);
    return words;
}
