/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_smoother.h"

#include <string.h>

static void clear_run(kws_smoother_t *s)
{
    memset(s->run, 0, (size_t)s->spec->mean_ticks * s->spec->keywords);
    s->held = KWS_NO_KEYWORD;
#if KWS_WITH_DECIDER
    s->run_ticks = 0;
#endif
}

void kws_smoother_reset(kws_smoother_t *s)
{
    clear_run(s);
    s->last_tick = s->refractory_until_tick = s->held_until_tick = s->next_row = 0;
    s->fired = KWS_NO_KEYWORD;
}

#if KWS_WITH_DECIDER
void kws_smoother_restart(kws_smoother_t *s)
{
    const int held = s->held;
    clear_run(s);
    s->held = held;
    s->refractory_until_tick = 0;
}
#endif

uint16_t kws_smoother_sum(const kws_smoother_t *s, int keyword)
{
    int sum = 0;
    for (int row = 0; row < s->spec->mean_ticks; row++) {
        sum += s->run[row * s->spec->keywords + keyword];
    }
    return (uint16_t)sum;
}

int kws_smoother_push(kws_smoother_t *s, uint64_t tick, const uint8_t *scores, bool in_speech,
                      int prominence)
{
    const kws_smoother_spec_t *spec = s->spec;
    const bool fallen = s->held != KWS_NO_KEYWORD && scores[s->held] < spec->release_score;
    if (fallen || tick != s->last_tick + 1) clear_run(s); /* or the word just gone fires again */
    s->last_tick = tick;
    memcpy(s->run + s->next_row * spec->keywords, scores, spec->keywords);
    if (++s->next_row == spec->mean_ticks) s->next_row = 0;
#if KWS_WITH_DECIDER
    if (s->run_ticks < spec->mean_ticks) s->run_ticks++;
#endif
    if (tick < s->refractory_until_tick) return KWS_NO_KEYWORD;

    int best = 0;
    for (int k = 1; k < spec->keywords; k++) {
        if (kws_smoother_sum(s, k) > kws_smoother_sum(s, best)) best = k;
    }
    const bool repeat = best == s->fired && tick <= s->held_until_tick;
    const kws_threshold_t *threshold = &s->thresholds[best];
    const uint16_t needed = in_speech ? threshold->in_speech : threshold->in_quiet;
    /* The doubt that the threshold allows shrinks with the word's prominence. */
    const int32_t most = (KWS_SCORE_STEPS - 1) * spec->mean_ticks;
    const int32_t doubt = (most - kws_smoother_sum(s, best)) * KWS_FULL_PROMINENCE;
    if (repeat || doubt > (most - needed) * prominence) return KWS_NO_KEYWORD;
    s->held = s->fired = best;
    s->held_until_tick = tick + spec->hold_ticks;
    s->refractory_until_tick = tick + spec->refractory_ticks;
    return best;
}
