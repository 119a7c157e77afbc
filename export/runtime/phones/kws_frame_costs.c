/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_frame_costs.h"

#include <string.h>

#define MOST_PHONES 127
#define LONGEST_EMBEDDING 1024
#define MOST_KEPT_FRAMES 1024
#define LARGEST_STEP (16 * KWS_NAT)

static bool is_at_most(kws_cost_t cost, kws_cost_t most)
{
    return cost >= 0 && cost <= most;
}

KWS_COLD
bool kws_frame_costs_check(const kws_frame_costs_spec_t *s)
{
    return kws_between(1, s->phones, MOST_PHONES) &&
           s->logits == s->phones + 1 + KWS_POSITIONS &&
           s->embedding <= LONGEST_EMBEDDING && s->embedding % 4 == 0 &&
           kws_between(1, s->kept_frames, MOST_KEPT_FRAMES) &&
           !(s->kept_frames & (s->kept_frames - 1)) &&
           is_at_most(s->logit_step, LARGEST_STEP / 4) && is_at_most(s->start_step, LARGEST_STEP) &&
           is_at_most(s->end_step, LARGEST_STEP) && is_at_most(s->extra_phone_weight, 4 * KWS_NAT) &&
           is_at_most(s->gap_cost, KWS_LARGEST_COST) && kws_cost_is_valid(s->blank_handicap) &&
           is_at_most(s->filter_step, INT32_C(1) << 26) &&
           is_at_most(s->mid_speech_cost, KWS_LARGEST_COST);
}

KWS_COLD
void kws_frame_costs_place(kws_frame_costs_t *c, const kws_frame_costs_spec_t *spec,
                           kws_memory_t *memory)
{
    c->spec = spec;
    c->frame_bytes = (uint32_t)sizeof(kws_frame_t) + spec->embedding + (spec->logits + 3) / 4 * 4;
    c->ring = kws_take(memory, spec->kept_frames * c->frame_bytes);
}

void kws_frame_costs_reset(kws_frame_costs_t *c)
{
    c->pause_frames = c->spec->pause_frames;
}

static int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static int32_t highest(const int8_t *logits, uint32_t count)
{
    int32_t most = INT8_MIN;
    for (uint32_t i = 0; i < count; i++) most = larger(most, logits[i]);
    return most;
}

void kws_frame_costs_put(kws_frame_costs_t *c, uint64_t number, const int8_t *logits,
                         const int8_t *embedding)
{
    const kws_frame_costs_spec_t *spec = c->spec;
    kws_frame_t *frame = kws_frame_at(c, number);
    memcpy(frame + 1, embedding, spec->embedding);
    memcpy((int8_t *)(frame + 1) + spec->embedding, logits, spec->logits);

    const kws_cost_t blank = logits[spec->phones] * spec->logit_step - spec->blank_handicap;
    frame->likeliest = larger(highest(logits, spec->phones) * spec->logit_step, blank);
    const kws_cost_t blank_cost = frame->likeliest - blank;
    frame->between_phones =
        (kws_cost_t)kws_weighed(blank_cost, spec->extra_phone_weight) + spec->gap_cost;

    const int8_t *position = logits + spec->phones + 1;
    const int32_t best = highest(position, KWS_POSITIONS), whole = position[KWS_WHOLE_WORD];
    frame->starts = (best - larger(position[KWS_STARTS_WORD], whole)) * spec->start_step;
    frame->ends = (best - larger(position[KWS_ENDS_WORD], whole)) * spec->end_step;

    const bool mid_speech = c->pause_frames < spec->pause_frames;
    if (mid_speech) frame->starts += spec->mid_speech_cost;
    c->pause_frames = blank_cost > spec->faint_phone ? 0 : c->pause_frames + mid_speech;
}
