#include "kws_talk.h"

#include "kws_frontend.h"

static int8_t highest(const int8_t *codes, int count, int8_t peak)
{
    for (int i = 0; i < count; i++) {
        if (codes[i] > peak) peak = codes[i];
    }
    return peak;
}

static uint64_t fades_at(uint64_t tick, int code)
{
    return tick + (uint32_t)(code - KWS_SILENT_CODE) * KWS_TALK_TICKS_PER_CODE;
}

void kws_talk_measure(kws_talk_t *t, const int8_t *window)
{
    const int older = KWS_WINDOW_FRAMES / 2 * KWS_BANDS;
    t->older_peak = highest(window, older, KWS_SILENT_CODE);
    t->peak = highest(window + older, KWS_WINDOW_FRAMES * KWS_BANDS - older, t->older_peak);
}

bool kws_talk_hear(kws_talk_t *t, uint64_t tick, int unknown_score)
{
    if (unknown_score < KWS_TALK_SCORE) {
        t->since_tick = 0;
    } else if (!t->since_tick) {
        t->since_tick = tick;
    } else if (tick - t->since_tick >= KWS_TALK_LEAST_TICKS) {
        /* The newer half may hold the start of a keyword, which would then drown itself. */
        const uint64_t faded_tick = fades_at(tick, t->older_peak + KWS_TALK_MARGIN_CODES);
        if (faded_tick > t->forgotten_tick) t->forgotten_tick = faded_tick;
    }
    return fades_at(tick, t->peak) < t->forgotten_tick;
}
