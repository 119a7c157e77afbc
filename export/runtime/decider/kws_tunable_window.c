/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_tunable_window.h"

#define SENSITIVITIES (KWS_MOST_SENSITIVE + 1)
#define MOST_CATCH_UP_TICKS 16

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static uint32_t keywords_of(const kws_tunable_window_t *w)
{
    return w->base.spec->smoother.keywords;
}

KWS_COLD
kws_error_t kws_tunable_window_check(kws_bytes_t section, const kws_frontend_spec_t *frontend)
{
    const kws_tunable_window_spec_t *spec = section.data;
    if (section.size < sizeof *spec || !kws_holds(section, spec->base.offset, spec->base.size, 1)) {
        return KWS_ERROR_DAMAGED;
    }
    const kws_bytes_t base = kws_section_bytes(spec, &spec->base);
    const kws_error_t error = kws_window_detector_check(base, frontend);
    if (error) return error;
    const uint32_t keywords = ((const kws_window_detector_spec_t *)base.data)->smoother.keywords;
    const bool valid =
        spec->catch_up_ticks <= MOST_CATCH_UP_TICKS &&
        kws_words_check(section, spec->words, keywords) &&
        kws_holds(section, spec->thresholds, 2 * SENSITIVITIES * (keywords + 1), sizeof(uint16_t));
    return valid ? KWS_OK : KWS_ERROR_DAMAGED;
}

KWS_COLD
uint32_t kws_tunable_window_place(kws_tunable_window_t *w, const kws_tunable_window_spec_t *spec,
                                  const kws_frontend_spec_t *frontend, kws_memory_t *memory)
{
    const kws_window_detector_spec_t *base = kws_at(spec, spec->base.offset);
    w->spec = spec;
    w->step_samples = frontend->step_samples;
    w->base.least_run_ticks = spec->catch_up_ticks + 1;
    w->history_frames = kws_window_detector_place(&w->base, base, frontend, memory);
    w->words = kws_take(memory, keywords_of(w) * sizeof *w->words);
    w->thresholds = kws_take(memory, keywords_of(w) * sizeof *w->thresholds);
    return w->history_frames;
}

KWS_COLD
void kws_tunable_window_load_words(kws_tunable_window_t *w, uint16_t index,
                                   kws_vocabulary_t *vocabulary)
{
    kws_vocabulary_load(vocabulary, index, w->words, w->spec, w->spec->words, keywords_of(w));
}

void kws_tunable_window_reset(kws_tunable_window_t *w)
{
    kws_window_detector_reset(&w->base);
    w->base.smoother.thresholds = w->thresholds;
    w->base.first_frame = w->wake_end_frame = 0;
    w->gap_known = true;
}

static kws_threshold_t threshold_of(const kws_tunable_window_t *w, uint32_t keyword, bool armed)
{
    const uint32_t keywords = keywords_of(w), sensitivity = w->words[keyword].tuning.sensitivity;
    const uint16_t *row = kws_at(w->spec, w->spec->thresholds);
    row += ((armed ? SENSITIVITIES : 0) + sensitivity) * (keywords + 1);
    return (kws_threshold_t){(uint16_t)smaller(row[keyword], row[keywords]), row[keyword]};
}

void kws_tunable_window_tune(kws_tunable_window_t *w)
{
    const kws_threshold_t never = {UINT16_MAX, UINT16_MAX};
    w->listening = w->armed = false;
    for (uint32_t k = 0; k < keywords_of(w); k++) {
        const kws_tuning_t tuning = w->words[k].tuning;
        w->thresholds[k] = tuning.admitted ? threshold_of(w, k, tuning.armed) : never;
        w->listening |= tuning.admitted;
        w->armed |= tuning.armed;
    }
}

void kws_tunable_window_listen_from(kws_tunable_window_t *w, int64_t start, uint64_t frame)
{
    kws_window_detector_go_back(&w->base, frame, w->spec->catch_up_ticks);
    const int64_t half_a_frame = w->step_samples / 2;
    const int64_t samples_ago = (int64_t)frame * w->step_samples - start + half_a_frame;
    w->wake_end_frame = (int64_t)frame - kws_divide_down(samples_ago, w->step_samples);
    w->gap_known = false;
}

/* The quietest near the wake word's end: its tail would hide a command, as would a cut. */
static int64_t gap_frame(kws_tunable_window_t *w, const kws_features_t *features)
{
    const int64_t newest = (int64_t)w->base.due_frame, oldest = newest - w->history_frames;
    const int64_t first = larger(w->wake_end_frame + w->spec->gap_frames[0], oldest);
    const int64_t end = smaller(w->wake_end_frame + w->spec->gap_frames[1], newest);
    int8_t *bands = kws_network_begin(&w->base.network); /* which is idle */
    int64_t quietest = w->wake_end_frame;
    int lowest = INT8_MAX + 1;
    for (int64_t frame = first; frame < end; frame++) {
        kws_features_read(features, (uint64_t)(frame + 1), 1, bands);
        int level = KWS_SILENT_FEATURE;
        for (uint32_t b = 0; b < features->spec->bands; b++) level = (int)larger(level, bands[b]);
        if (level < lowest) lowest = level, quietest = frame;
    }
    return quietest;
}

/* The word lies in every window of the run, though the first may lack its last tick. Only half a
 * window is claimed, or the word would take in the end of the one before it. */
static kws_sighting_t sighting_of(const kws_tunable_window_t *w, const kws_detection_t *found)
{
    const kws_window_detector_t *d = &w->base;
    const int64_t tick = (int64_t)d->smoother.last_tick, tick_frames = d->spec->tick_frames;
    const int64_t frames = d->spec->window_frames;
    const int64_t end = (tick + 2 - d->smoother.run_ticks) * tick_frames;
    const int64_t earliest = larger(tick * tick_frames - frames, w->wake_end_frame + 1);
    const int64_t start = larger(earliest, end - frames / 2);
    const kws_threshold_t usual = threshold_of(w, found->keyword, false);
    return (kws_sighting_t){
        .word = &w->words[found->keyword],
        .start = start * w->step_samples,
        .end = larger(end, start + 1) * w->step_samples,
        .keyword = found->keyword,
        .score = found->score,
        .full_score = found->full_score,
        .eased = found->score < (d->in_speech ? usual.in_speech : usual.in_quiet),
    };
}

bool kws_tunable_window_step(kws_tunable_window_t *w, const kws_features_t *features,
                             kws_sighting_t *sighting)
{
    if (!w->gap_known) w->base.first_frame = gap_frame(w, features), w->gap_known = true;
    if (!w->listening) {
        kws_window_detector_skip(&w->base);
        return false;
    }
    kws_detection_t found;
    w->base.every_tick = w->armed;
    if (!kws_window_detector_step(&w->base, features, &found)) return false;
    *sighting = sighting_of(w, &found);
    return true;
}
