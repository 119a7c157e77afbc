/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_background.h"

#include "kws_frontend.h"

static int8_t highest(const int8_t *features, uint32_t count, int8_t peak)
{
    for (uint32_t i = 0; i < count; i++) {
        if (features[i] > peak) peak = features[i];
    }
    return peak;
}

static uint64_t fades_at(const kws_background_spec_t *spec, uint64_t tick, int level)
{
    return tick + (uint32_t)(level - KWS_SILENT_FEATURE) * spec->ticks_per_step;
}

void kws_background_measure(kws_background_t *b, const int8_t *window, uint32_t frames,
                            uint32_t bands)
{
    const uint32_t older = frames / 2 * bands;
    b->older_peak = highest(window, older, KWS_SILENT_FEATURE);
    b->peak = highest(window + older, frames * bands - older, b->older_peak);
}

bool kws_background_update(kws_background_t *b, const kws_background_spec_t *spec, uint64_t tick,
                           int unknown_score)
{
    if (unknown_score < spec->speech_score) {
        b->since_tick = 0;
    } else if (!b->since_tick) {
        b->since_tick = tick;
    } else if (tick - b->since_tick >= spec->least_ticks) {
        /* The newer half may hold the start of a keyword, which would then drown itself. */
        const uint64_t faded_tick = fades_at(spec, tick, b->older_peak + spec->margin_steps);
        if (faded_tick > b->forgotten_tick) b->forgotten_tick = faded_tick;
    }
    return fades_at(spec, tick, b->peak) < b->forgotten_tick;
}
