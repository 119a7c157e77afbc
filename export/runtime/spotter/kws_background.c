/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_background.h"

static uint64_t fades_at(const kws_background_spec_t *spec, uint64_t tick, int level)
{
    return tick + (uint32_t)(level - KWS_SILENT_FEATURE) * spec->ticks_per_step;
}

void kws_background_measure(kws_background_t *b, const kws_features_t *features, uint64_t end,
                            uint32_t frames)
{
    const uint32_t newer = frames - frames / 2;
    const int8_t newer_peak = kws_features_peak(features, end, newer, 0);
    b->older_peak = kws_features_peak(features, end - newer, frames / 2, 0);
    b->peak = newer_peak > b->older_peak ? newer_peak : b->older_peak;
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
