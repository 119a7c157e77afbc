/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_search.h"

#define MOST_ALIGNED 256

KWS_COLD
bool kws_search_check(const kws_search_spec_t *spec)
{
    for (int bit = 0; bit < KWS_SCORE_BITS; bit++) {
        if (spec->score_factors[bit] > KWS_FULL_MATCH) return false;
    }
    return spec->longest_frames > 0 && spec->most_aligned <= MOST_ALIGNED &&
           spec->wait_frames_per_nat >= 0 &&
           kws_between(0, (uint32_t)spec->strictest_share, 1 << 16);
}

void kws_search_reset(kws_search_t *s, uint64_t frame)
{
    for (kws_chain_t *chain = s->chains; chain != s->chains + s->chain_count; chain++) {
        kws_trellis_reset(&chain->said, chain->paths);
    }
    s->frames = s->spent = frame;
    s->alignments_left = 0;
    s->waiting = false;
}

/* The highest cost at which it is heard. Strictness takes away a share at most, so that no setting
 * is deaf to a short keyword. */
static kws_cost_t limit_of(const kws_search_t *s, const kws_chain_t *chain, kws_cost_t leniency)
{
    const kws_cost_t least = (kws_cost_t)kws_weighed(chain->usual_limit, s->spec->strictest_share);
    return chain->usual_limit + leniency > least ? chain->usual_limit + leniency : least;
}

static kws_cost_t total_of(const kws_chain_t *chain)
{
    return chain->paths[chain->said.count - 1].in_phone;
}

static void take_frame(kws_search_t *s)
{
    for (kws_chain_t *chain = s->chains; chain != s->chains + s->chain_count; chain++) {
        chain->passing = false;
        if (s->leniencies[chain->keyword] == KWS_NOT_SOUGHT) continue;
        const kws_cost_t limit = limit_of(s, chain, s->leniency);
        kws_trellis_advance(&chain->said, chain->paths, s->costs, s->frames, limit);
        chain->passing = total_of(chain) <= limit;
        s->alignments_left += chain->passing && s->alignments_left < s->spec->most_aligned;
    }
    s->frames++;
}

/* The one that lies furthest under its limit. */
static kws_chain_t *best_passing(const kws_search_t *s)
{
    kws_chain_t *best = NULL;
    for (kws_chain_t *chain = s->chains; chain != s->chains + s->chain_count; chain++) {
        if (!chain->passing) continue;
        if (!best || total_of(chain) - chain->usual_limit < total_of(best) - best->usual_limit) {
            best = chain;
        }
    }
    return best;
}

/* How far the worst word of a phrase lies over its own limit. */
static int64_t word_excess(const kws_alignment_t *alignment, const kws_template_t *said)
{
    int64_t worst = INT64_MIN, cost = 0;
    uint32_t words = 0;
    for (uint32_t i = said->count; i--;) {
        cost += alignment->phone_costs[i];
        if (!(said->phones[i] & KWS_FIRST_OF_WORD)) continue;
        if (cost - said->terms[i].word_limit > worst) worst = cost - said->terms[i].word_limit;
        cost = 0;
        words++;
    }
    return words > 1 ? worst : INT64_MIN;
}

static uint32_t wait_frames(const kws_search_t *s, const kws_chain_t *chain, kws_cost_t margin)
{
    const kws_search_spec_t *spec = s->spec;
    const int64_t last_cost = s->alignment.phone_costs[chain->said.count - 1];
    const int64_t doubt = (last_cost * spec->wait_frames_per_nat + (INT64_C(1) << 31)) >> 32;
    uint32_t frames = chain->wait_frames;
    frames += doubt < spec->most_doubt_frames ? (uint32_t)doubt : spec->most_doubt_frames;
    frames += margin < 0 ? spec->weak_wait_frames : 0;
    return frames < spec->longest_wait_frames ? frames : spec->longest_wait_frames;
}

uint16_t kws_search_score(const kws_search_spec_t *spec, kws_cost_t cost, uint32_t phones)
{
    const uint32_t per_phone = cost > 0 ? (uint32_t)cost / phones : 0;
    uint32_t score = per_phone >> KWS_SCORE_BITS ? 0 : KWS_FULL_MATCH;
    for (int bit = 0; bit < KWS_SCORE_BITS; bit++) {
        if (!(per_phone >> bit & 1)) continue;
        score = (score * spec->score_factors[bit] + KWS_FULL_MATCH / 2) / KWS_FULL_MATCH;
    }
    return (uint16_t)score;
}

/* Aligns again, within the frames that are unspent, to hear each word in its own right. */
static bool matches(kws_search_t *s, const kws_chain_t *chain, kws_match_t *match)
{
    const kws_template_t *said = &chain->said;
    const uint64_t unspent = s->frames - s->spent;
    const uint32_t longest = s->spec->longest_frames;
    const uint32_t frames = unspent < longest ? (uint32_t)unspent : longest;
    const kws_cost_t limit = limit_of(s, chain, s->leniency);
    if (!kws_align(&s->alignment, said, s->costs, s->frames, frames, limit)) return false;
    const kws_cost_t cost = s->alignment.cost;
    const int64_t excess = word_excess(&s->alignment, said);
    if (excess > s->leniency) return false;

    const kws_cost_t own = s->leniencies[chain->keyword], margin = chain->usual_limit - cost;
    *match = (kws_match_t){
        .start = s->frames - s->alignment.frames,
        .end = s->frames,
        .due = s->frames + wait_frames(s, chain, margin),
        .margin = margin,
        .keyword = chain->keyword,
        .score = kws_search_score(s->spec, cost, said->count),
        .passed = cost <= limit_of(s, chain, own) && excess <= own,
    };
    return true;
}

static bool decide(kws_search_t *s, kws_match_t *decided)
{
    *decided = s->best;
    s->spent = s->best.end;
    s->waiting = false;
    return decided->passed;
}

/* Of matches that overlap, only the best is reported. */
static bool offer(kws_search_t *s, const kws_match_t *match, kws_match_t *earlier)
{
    const bool reported = s->waiting && match->start >= s->best.end && decide(s, earlier);
    if (!s->waiting || match->margin > s->best.margin) s->best = *match;
    s->waiting = true;
    return reported;
}

static bool best_is_due(const kws_search_t *s)
{
    return s->waiting && s->frames >= s->best.due;
}

bool kws_search_is_behind(const kws_search_t *s, uint64_t end)
{
    return s->frames < end || s->alignments_left || best_is_due(s);
}

bool kws_search_step(kws_search_t *s, kws_match_t *decided)
{
    if (s->alignments_left) {
        kws_chain_t *chain = best_passing(s);
        kws_match_t match;
        chain->passing = false;
        s->alignments_left--;
        if (!matches(s, chain, &match)) return false;
        s->alignments_left = 0;
        return offer(s, &match, decided);
    }
    if (best_is_due(s)) return decide(s, decided);
    take_frame(s);
    return false;
}
