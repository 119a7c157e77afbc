/* SPDX-License-Identifier: Apache-2.0 */
/* Viterbi search for a pronunciation that may start at any frame. A path's cost is zero when the
 * network heard exactly those phones. */
#ifndef KWS_TRELLIS_H
#define KWS_TRELLIS_H

#include "kws_frame_costs.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_MOST_PHONES 64
#define KWS_FIRST_OF_WORD 0x80

typedef struct {
    kws_cost_t bias;
    /* Where a word begins: a long keyword's limit would let a short word in it be anything, so each
     * has its own. */
    kws_cost_t word_limit;
} kws_phone_terms_t;

/* One way to say a keyword. Its filter says how each phone should sound in it: a frame's cost rises
 * by the phone's bias, and falls by the product of its weights with the frame's embedding. */
typedef struct {
    const kws_phone_terms_t *terms;
    const int8_t *weights; /* [count][embedding] */
    const uint8_t *phones; /* each one's number, plus KWS_FIRST_OF_WORD where a word begins */
    uint32_t count;
} kws_template_t;

static inline uint32_t kws_phone_number(uint8_t phone)
{
    return phone & (KWS_FIRST_OF_WORD - 1u);
}

/* The least costs of the paths that have reached one phone. */
typedef struct {
    kws_cost_t in_phone;
    kws_cost_t in_or_after; /* the phone, or the blanks that follow it */
} kws_paths_t;

/* How those paths came through one frame, with a bit for each phone. */
typedef struct {
    uint64_t stayed; /* in the phone, from the frame before */
    uint64_t after;  /* a path that has left the phone costs less than any in it */
} kws_moves_t;

/* The best path that ends in a given frame, and the room in which to find it. */
typedef struct {
    kws_moves_t *moves; /* one for each frame that is searched */
    kws_paths_t paths[KWS_MOST_PHONES];

    uint32_t frames; /* from the first phone to the last */
    kws_cost_t cost;
    kws_cost_t phone_costs[KWS_MOST_PHONES]; /* each with the blanks before it */
} kws_alignment_t;

/* `paths` has an entry for each phone. No cost is negative, so a path that costs more than `limit`
 * is given up at once, which spares most of the filters. */
void kws_trellis_reset(const kws_template_t *said, kws_paths_t *paths);
kws_moves_t kws_trellis_advance(const kws_template_t *said, kws_paths_t *paths,
                                const kws_frame_costs_t *costs, uint64_t frame, kws_cost_t limit);

/* Within the `frames` before frame `end`. False if none costs as little as `limit`. */
bool kws_align(kws_alignment_t *alignment, const kws_template_t *said,
               const kws_frame_costs_t *costs, uint64_t end, uint32_t frames, kws_cost_t limit);

#ifdef __cplusplus
}
#endif

#endif
