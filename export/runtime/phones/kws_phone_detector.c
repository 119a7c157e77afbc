/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_phone_detector.h"

#include <string.h>

static uint64_t due_rows(const kws_phone_detector_t *d)
{
    return d->due_blocks * kws_block_rows(d->spec);
}

/* As if a long silence had come before that block. */
static void restart_network(kws_phone_detector_t *d, uint64_t block)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    int8_t *state = kws_network_outputs(&d->network) + kws_state_offset(spec);
    memcpy(state, kws_at(spec, spec->silent_state), spec->state_bytes);
    kws_frame_costs_reset(&d->costs);
    d->made_blocks = block;
    d->running = false;
}

void kws_phone_detector_reset(kws_phone_detector_t *d)
{
    restart_network(d, 0);
    kws_search_reset(&d->search, 0);
    d->frame = 0;
    d->due_blocks = 1;
}

uint32_t kws_phone_detector_pace(const kws_phone_detector_t *d)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    const uint32_t searching = kws_block_rows(spec) * (spec->search.most_aligned + 2);
    const uint32_t per_block = kws_network_steps(d->network.spec) + searching + 1;
    return (per_block + spec->block_frames - 1) / spec->block_frames;
}

void kws_phone_detector_tune(kws_phone_detector_t *d)
{
    kws_search_t *search = &d->search;
    search->leniency = KWS_NOT_SOUGHT;
    for (uint32_t k = 0; k < d->word_count; k++) {
        const kws_tuning_t tuning = d->words[k].tuning;
        const kws_cost_t leniency =
            d->spec->leniencies[tuning.sensitivity] + (tuning.armed ? d->armed_leniencies[k] : 0);
        search->leniencies[k] = tuning.admitted ? leniency : KWS_NOT_SOUGHT;
        if (search->leniencies[k] > search->leniency) search->leniency = search->leniencies[k];
    }
    d->listening = search->leniency != KWS_NOT_SOUGHT;
}

/* The network's outputs are kept, so only the search goes back. */
void kws_phone_detector_listen_from(kws_phone_detector_t *d, int64_t start)
{
    const uint64_t end = due_rows(d);
    const uint32_t most = d->spec->catch_up_blocks * kws_block_rows(d->spec);
    const int64_t samples = (int64_t)(end * d->frame_samples) - start - d->spec->lag_samples;
    const int32_t since = kws_divide_down(samples, d->frame_samples);
    const uint32_t rows = since < 1 ? 1 : (uint32_t)since < most ? (uint32_t)since : most;
    kws_search_reset(&d->search, rows < end ? end - rows : 0);
}

static void step_network(kws_phone_detector_t *d, const kws_features_t *features)
{
    const kws_phone_detector_spec_t *spec = d->spec;
    if (d->made_blocks + spec->catch_up_blocks < d->due_blocks) { /* it has been resting */
        restart_network(d, d->due_blocks - spec->catch_up_blocks);
    }
    if (!d->running) {
        const uint64_t end = (d->made_blocks + 1) * spec->block_frames;
        kws_features_read(features, end, spec->block_frames, kws_network_begin(&d->network));
    }
    d->running = !kws_network_step(&d->network);
    if (d->running) return;

    const uint32_t rows = kws_block_rows(spec);
    const int8_t *logits = kws_network_outputs(&d->network);
    const int8_t *embeddings = logits + kws_state_offset(spec) + spec->state_bytes;
    for (uint32_t row = 0; row < rows; row++) {
        kws_frame_costs_put(&d->costs, d->made_blocks * rows + row,
                            logits + row * spec->costs.logits,
                            embeddings + row * spec->costs.embedding);
    }
    d->made_blocks++;
}

static kws_sighting_t sighting_of(const kws_phone_detector_t *d, const kws_match_t *match)
{
    const kws_word_t *word = &d->words[match->keyword];
    const int64_t lag = d->spec->lag_samples;
    return (kws_sighting_t){
        .word = word,
        .start = (int64_t)(match->start * d->frame_samples) - lag,
        .end = (int64_t)(match->end * d->frame_samples) - lag + d->spec->last_phone_samples,
        .keyword = match->keyword,
        .score = match->score,
        .full_score = KWS_FULL_MATCH,
        .eased = match->margin < 0 && word->tuning.armed,
    };
}

bool kws_phone_detector_step(kws_phone_detector_t *d, const kws_features_t *features,
                             kws_sighting_t *sighting)
{
    d->frame = kws_phone_detector_due_frame(d);
    if (d->listening && d->made_blocks < d->due_blocks) {
        step_network(d, features);
    } else if (d->listening && kws_search_is_behind(&d->search, due_rows(d))) {
        kws_match_t match;
        if (!kws_search_step(&d->search, &match)) return false;
        *sighting = sighting_of(d, &match);
        return true;
    } else {
        d->due_blocks++;
    }
    return false;
}
