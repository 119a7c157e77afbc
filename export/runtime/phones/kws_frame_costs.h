/* SPDX-License-Identifier: Apache-2.0 */
/* The phone network's outputs, as the cost of each sound in each of the latest frames.
 *
 * A cost is how far, in nats, an output lies below the frame's likeliest. A frame here is one row
 * of logits, which spans several frames of features.
 */
#ifndef KWS_FRAME_COSTS_H
#define KWS_FRAME_COSTS_H

#include "kws_blob.h"
#include "kws_memory.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t kws_cost_t; /* nats, Q16 */

#define KWS_NAT (INT32_C(1) << 16)

/* The most that a setting, a keyword's limit and a path can be. Their sums cannot overflow. */
#define KWS_LARGEST_COST (256 * KWS_NAT)
#define KWS_LARGEST_LIMIT (4096 * KWS_NAT)
#define KWS_UNREACHED (8192 * KWS_NAT)

/* The logits are the phones, CTC's blank, and then the phone's position in its word. */
enum { KWS_WITHIN_WORD, KWS_STARTS_WORD, KWS_ENDS_WORD, KWS_WHOLE_WORD, KWS_POSITIONS };

typedef struct {
    uint32_t phones;
    uint32_t logits, embedding; /* how many of each a frame has; the second is a multiple of 4 */
    uint32_t kept_frames;       /* a power of two */
    kws_cost_t logit_step;      /* of the int8 outputs */
    int32_t filter_step;        /* nats, Q32: of the product of a filter with the embedding */
    kws_cost_t blank_handicap;  /* CTC says blank whenever it is unsure */
    int32_t extra_phone_weight; /* Q16: a sound too many tells less than one that is missing */
    kws_cost_t gap_cost;        /* of a frame between two phones */
    kws_cost_t start_step;      /* a step of the logit that says that a word starts */
    kws_cost_t end_step;        /* or ends */
    kws_cost_t mid_speech_cost; /* of starting without a pause */
    uint32_t pause_frames;
    kws_cost_t faint_phone; /* a pause goes on while the blank costs no more */
} kws_frame_costs_spec_t;

/* Its embedding follows it, and then its logits. */
typedef struct {
    kws_cost_t likeliest;      /* the highest logit of a phone or the blank */
    kws_cost_t starts, ends;   /* added for a keyword's first phone, and its last */
    kws_cost_t between_phones;
} kws_frame_t;

typedef struct {
    const kws_frame_costs_spec_t *spec;
    void *ring;
    uint32_t frame_bytes;
    uint32_t pause_frames; /* since the last phone */
} kws_frame_costs_t;

/* By a Q16 weight. */
static inline int64_t kws_weighed(kws_cost_t cost, int32_t weight)
{
    return (int64_t)cost * weight >> 16;
}

static inline bool kws_cost_is_valid(kws_cost_t cost)
{
    return cost >= -KWS_LARGEST_COST && cost <= KWS_LARGEST_COST;
}

bool kws_frame_costs_check(const kws_frame_costs_spec_t *spec);
void kws_frame_costs_place(kws_frame_costs_t *costs, const kws_frame_costs_spec_t *spec,
                           kws_memory_t *memory);

/* As after a pause. */
void kws_frame_costs_reset(kws_frame_costs_t *costs);

/* Takes the outputs of the frame that has this number. */
void kws_frame_costs_put(kws_frame_costs_t *costs, uint64_t frame, const int8_t *logits,
                         const int8_t *embedding);

static inline kws_frame_t *kws_frame_at(const kws_frame_costs_t *costs, uint64_t frame)
{
    const uint32_t row = (uint32_t)frame & (costs->spec->kept_frames - 1);
    return (kws_frame_t *)((char *)costs->ring + row * costs->frame_bytes);
}

static inline const int8_t *kws_frame_embedding(const kws_frame_t *frame)
{
    return (const int8_t *)(frame + 1);
}

#ifdef __cplusplus
}
#endif

#endif
