/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_trellis.h"

static kws_cost_t least(kws_cost_t a, kws_cost_t b)
{
    return a < b ? a : b;
}

static int32_t dot(const int8_t *a, const int8_t *b, uint32_t count)
{
    int32_t sum = 0;
    for (const int8_t *const end = a + count; a != end; a += 4, b += 4) {
        sum += a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    }
    return sum;
}

/* Boundaries within a keyword are ignored, since the network cannot know how a name divides. */
static kws_cost_t phone_cost(const kws_template_t *said, uint32_t index, const kws_frame_t *frame,
                             const kws_frame_costs_spec_t *spec)
{
    const int8_t *embedding = kws_frame_embedding(frame), *logits = embedding + spec->embedding;
    const int8_t *weights = said->weights + index * spec->embedding;
    const int64_t likeness = dot(weights, embedding, spec->embedding);
    const int8_t logit = logits[kws_phone_number(said->phones[index])];
    int64_t cost = frame->likeliest - logit * spec->logit_step;
    if (index == 0) cost += frame->starts;
    if (index == said->count - 1) cost += frame->ends;
    cost += said->terms[index].bias - (likeness * spec->filter_step >> 16);
    return cost < 0 ? 0 : cost < KWS_UNREACHED ? (kws_cost_t)cost : KWS_UNREACHED;
}

void kws_trellis_reset(const kws_template_t *said, kws_paths_t *paths)
{
    const kws_paths_t none = {KWS_UNREACHED, KWS_UNREACHED};
    for (uint32_t i = 0; i < said->count; i++) paths[i] = none;
}

kws_moves_t kws_trellis_advance(const kws_template_t *said, kws_paths_t *paths,
                                const kws_frame_costs_t *costs, uint64_t number, kws_cost_t limit)
{
    const kws_frame_t *frame = kws_frame_at(costs, number);
    kws_moves_t moves = {0, 0};
    kws_cost_t entering = 0; /* the first phone is always open */
    uint64_t bit = 1;
    for (uint32_t i = 0; i < said->count; i++, bit <<= 1) {
        const kws_paths_t before = paths[i];
        const kws_cost_t reached = least(before.in_phone, entering);
        kws_cost_t in = KWS_UNREACHED;
        if (reached <= limit) in = least(in, reached + phone_cost(said, i, frame, costs->spec));
        const kws_cost_t after = before.in_or_after + frame->between_phones;
        paths[i] = (kws_paths_t){in, least(in, after)};
        if (before.in_phone < entering) moves.stayed |= bit;
        if (after < in) moves.after |= bit;
        entering = before.in_or_after;
    }
    return moves;
}

/* Follows the moves back from the last phone in the last frame. */
static void trace_back(kws_alignment_t *a, const kws_template_t *said,
                       const kws_frame_costs_t *costs, uint64_t first, uint32_t frames)
{
    uint64_t bit = 1;
    for (uint32_t i = 1; i < said->count; i++) bit <<= 1;
    uint32_t left = frames;
    for (uint32_t i = said->count; i--; bit >>= 1) {
        a->phone_costs[i] = 0;
        do {
            const kws_frame_t *frame = kws_frame_at(costs, first + --left);
            a->phone_costs[i] += phone_cost(said, i, frame, costs->spec);
        } while (a->moves[left].stayed & bit);
        while (i && (a->moves[left - 1].after & bit >> 1)) {
            a->phone_costs[i] += kws_frame_at(costs, first + --left)->between_phones;
        }
    }
    a->frames = frames - left;
}

bool kws_align(kws_alignment_t *a, const kws_template_t *said, const kws_frame_costs_t *costs,
               uint64_t end, uint32_t frames, kws_cost_t limit)
{
    const uint64_t first = end - frames;
    kws_trellis_reset(said, a->paths);
    for (uint32_t i = 0; i < frames; i++) {
        a->moves[i] = kws_trellis_advance(said, a->paths, costs, first + i, limit);
    }
    a->cost = a->paths[said->count - 1].in_phone;
    if (a->cost > limit) return false;
    trace_back(a, said, costs, first, frames);
    return true;
}
