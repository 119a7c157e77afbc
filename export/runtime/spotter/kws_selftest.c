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
    if (KWS_WITH_DECIDER) d->smoother.thresholds = kws_at(d->spec, d->spec->thresholds);
    memset(d->scores, 0, d->spec->smoother.keywords);
    for (uint32_t tick = 1; tick < 300; tick++) {
        d->scores[0] = (uint8_t)(tick < 255 ? tick : 255);
        const int fired =
            kws_smoother_push(&d->smoother, tick, d->scores, false, KWS_FULL_PROMINENCE);
        if (fired != KWS_NO_KEYWORD) {
            events++;
            sum += kws_smoother_sum(&d->smoother, 0);
        }
    }
    return events == d->spec->known_events && sum == d->spec->known_sum;
}

#if KWS_WITH_PHONES
/* The second block shows that the state is carried. */
static bool phone_network_is_right(kws_phone_detector_t *d, uint32_t bands)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    uint32_t seed = 0, checksum = 0;
    kws_phone_detector_reset(d);
    for (int block = 0; block < 2; block++) {
        int8_t *features = kws_network_begin(&d->network);
        for (uint32_t i = 0; i < spec->block_frames * bands; i++) {
            features[i] = (int8_t)(next_noise(&seed) >> 8);
        }
        while (!kws_network_step(&d->network)) continue;
    }
    const int8_t *outputs = kws_network_outputs(&d->network);
    for (uint32_t i = 0; i < kws_output_bytes(spec); i++) {
        checksum = checksum * 31 + (uint8_t)outputs[i];
    }
    return checksum == spec->known_checksum;
}

/* The first keyword's best path through faint noise has a known cost, as far as Python's floats
 * and these integers agree. */
static bool search_is_right(kws_phone_detector_t *d)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    const kws_template_t *said = &d->search.chains[0].said;
    int8_t *outputs = kws_network_outputs(&d->network);
    uint32_t seed = 0;
    kws_frame_costs_reset(&d->costs);
    for (uint32_t frame = 0; frame < spec->known_frames; frame++) {
        for (uint32_t i = 0; i < spec->costs.logits + spec->costs.embedding; i++) {
            outputs[i] = (int8_t)((next_noise(&seed) >> 12) * (i < spec->costs.logits ? 1 : 8));
        }
        kws_frame_costs_put(&d->costs, frame, outputs, outputs + spec->costs.logits);
    }
    kws_alignment_t *path = &d->search.alignment;
    const uint32_t frames = spec->known_frames;
    if (!kws_align(path, said, &d->costs, frames, frames, KWS_LARGEST_LIMIT)) return false;
    int64_t cost_error = -(int64_t)spec->known_cost;
    for (uint32_t i = 0; i < said->count; i++) cost_error += path->phone_costs[i];
    const int64_t score = kws_search_score(&spec->search, path->cost, said->count);
    return cost_error > -KWS_NAT / 16 && cost_error < KWS_NAT / 16 &&
           score > (int64_t)spec->known_score - KWS_FULL_MATCH / 256 &&
           score < (int64_t)spec->known_score + KWS_FULL_MATCH / 256;
}
#endif

static kws_selftest_t first_wrong_stage(kws_pipeline_t *p)
{
    if (!frontend_is_right(&p->features)) return KWS_SELFTEST_FRONTEND;
    for (uint32_t i = 0; i < p->detector_count; i++) {
        const uint32_t bands = p->features.spec->bands;
#if KWS_WITH_PHONES
        if (p->detectors[i].kind == KWS_SECTION_PHONE_DETECTOR) {
            kws_phone_detector_t *phones = &p->detectors[i].as.phones;
            if (!phone_network_is_right(phones, bands)) return KWS_SELFTEST_NETWORK;
            if (!search_is_right(phones)) return KWS_SELFTEST_SEARCH;
            continue;
        }
#endif
        kws_window_detector_t *window = kws_detector_window(&p->detectors[i]);
        if (!network_is_right(window, bands)) return KWS_SELFTEST_NETWORK;
        if (!smoother_is_right(window)) return KWS_SELFTEST_SMOOTHER;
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
