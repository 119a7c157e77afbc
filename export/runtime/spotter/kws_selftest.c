/* SPDX-License-Identifier: Apache-2.0 */
/* The inputs come from a generator that the exporter shares, so only the answers take flash. */
#include <string.h>

#include "kws_pipeline.h"

static int32_t next_noise(uint32_t *seed) /* as a 16-bit sample */
{
    *seed = *seed * 1664525u + 1013904223u;
    return (int32_t)(*seed >> 16) - 32768;
}

static bool frontend_is_right(kws_features_t *f)
{
    const kws_frontend_spec_t *spec = f->spec;
    const int8_t *known = kws_at(spec, spec->known_features);
    uint32_t seed = 0;
    for (uint32_t i = 0; i < spec->frame_samples; i++) f->samples[i] = (int16_t)next_noise(&seed);
    kws_frontend_encode(spec, f->samples, f->spectrum, f->ring);
    for (uint32_t b = 0; b < spec->bands; b++) {
        const int error = f->ring[b] - known[b];
        if (error < -1 || error > 1) return false; /* Python's floats may round the other way */
    }
    return true;
}

static bool network_is_right(kws_window_detector_t *d, uint32_t bands)
{
    const kws_window_detector_spec_t *spec = d->spec;
    uint32_t seed = spec->known_seed;
    int8_t *window = kws_network_begin(&d->network);
    for (uint32_t i = 0; i < spec->window_frames * bands; i++) {
        window[i] = (int8_t)(next_noise(&seed) >> 8);
    }
    const int8_t *scores;
    while (!(scores = kws_network_step(&d->network))) continue;
    return memcmp(scores, kws_at(spec, spec->known_scores), spec->smoother.keywords + 2u) == 0;
}

/* While the first keyword's score climbs a step a tick, it fires at known scores. */
static bool smoother_is_right(kws_window_detector_t *d)
{
    uint32_t events = 0, sum = 0;
    kws_smoother_reset(&d->smoother);
    memset(d->scores, 0, d->spec->smoother.keywords);
    for (uint32_t tick = 1; tick < 300; tick++) {
        d->scores[0] = (uint8_t)(tick < 255 ? tick : 255);
        if (kws_smoother_push(&d->smoother, tick, d->scores, false) != KWS_NO_KEYWORD) {
            events++;
            sum += kws_smoother_sum(&d->smoother, 0);
        }
    }
    return events == d->spec->known_events && sum == d->spec->known_sum;
}

static kws_selftest_t first_wrong_stage(kws_pipeline_t *p)
{
    if (!frontend_is_right(&p->features)) return KWS_SELFTEST_FRONTEND;
    for (uint32_t i = 0; i < p->detector_count; i++) {
        if (!network_is_right(&p->detectors[i], p->features.spec->bands)) return KWS_SELFTEST_NETWORK;
        if (!smoother_is_right(&p->detectors[i])) return KWS_SELFTEST_SMOOTHER;
    }
    return KWS_SELFTEST_PASSED;
}

KWS_COLD
kws_selftest_t kws_pipeline_selftest(kws_pipeline_t *p)
{
    const kws_selftest_t result = first_wrong_stage(p);
    kws_pipeline_reset(p);
    return result;
}
