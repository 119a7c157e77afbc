#include "kws_smoother.h"

#include <limits.h>
#include <string.h>

void kws_smoother_init(kws_smoother_t *s)
{
    memset(s, 0, sizeof *s);
    s->held = s->fired = KWS_NO_KEYWORD;
}

uint16_t kws_smoother_sum(const kws_smoother_t *s, int keyword)
{
    int sum = 0;
    for (int row = 0; row < KWS_MEAN_TICKS; row++) sum += s->run[row][keyword];
    return (uint16_t)sum;
}

int kws_smoother_push(kws_smoother_t *s, uint64_t tick, const uint8_t *scores, bool talk)
{
    const int held_score = s->held == KWS_NO_KEYWORD ? INT_MAX : scores[s->held];
    if (held_score < KWS_RELEASE_SCORE || tick != s->last_tick + 1) {
        memset(s->run, 0, sizeof s->run); /* or the word just gone would fire again */
        s->held = KWS_NO_KEYWORD;
    }
    s->last_tick = tick;
    memcpy(s->run[s->next_row], scores, KWS_KEYWORDS);
    s->next_row = (s->next_row + 1) % KWS_MEAN_TICKS;
    if (tick < s->quiet_until_tick) return KWS_NO_KEYWORD;

    int best = 0;
    for (int k = 1; k < KWS_KEYWORDS; k++) {
        if (kws_smoother_sum(s, k) > kws_smoother_sum(s, best)) best = k;
    }
    const int repeat = best == s->fired && tick <= s->held_until_tick;
    const uint16_t needed = (talk ? kws_talk_sums : kws_calm_sums)[best];
    if (repeat || kws_smoother_sum(s, best) < needed) return KWS_NO_KEYWORD;
    s->held = s->fired = best;
    s->held_until_tick = tick + KWS_HOLD_TICKS;
    s->quiet_until_tick = tick + KWS_REFRACTORY_TICKS;
    return best;
}
