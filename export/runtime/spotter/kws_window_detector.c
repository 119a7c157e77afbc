/* SPDX-License-Identifier: Apache-2.0 */
/* Windows end on ticks, about 0.1 s apart, and one is scored per hop. When it is a candidate, the
 * ticks before it are scored from the history, and those after it as they arrive, until the scores
 * fall again. A quiet window starts no run, and is not scored.
 */
#include "kws_window_detector.h"

#include <string.h>

static uint32_t ticks_in(uint32_t samples, uint32_t tick_samples)
{
    return (samples + tick_samples - 1) / tick_samples;
}

static bool labels_are_valid(kws_bytes_t section, uint32_t offset, uint32_t count)
{
    if (!kws_holds(section, offset, count, sizeof(uint32_t))) return false;
    const uint32_t *starts = kws_at(section.data, offset);
    const size_t end = kws_text_end(section);
    for (uint32_t i = 0; i < count; i++) {
        if (starts[i] >= end) return false;
    }
    return true;
}

static bool grid_is_valid(const kws_window_detector_spec_t *spec,
                          const kws_frontend_spec_t *frontend)
{
    const uint32_t backlog = kws_backlog_frames(frontend);
    if (!kws_between(1, spec->window_frames, 1024) ||
        !kws_between(1, spec->tick_frames, (int32_t)backlog) ||
        spec->prominence.side_frames > backlog ||
        !kws_between(1, spec->hop_samples, KWS_RATE_HZ)) {
        return false;
    }
    const uint32_t ticks = ticks_in(spec->hop_samples, spec->tick_frames * frontend->step_samples);
    return ticks * spec->tick_frames <= backlog;
}

KWS_COLD
kws_error_t kws_window_detector_check(kws_bytes_t section, const kws_frontend_spec_t *frontend)
{
    const kws_window_detector_spec_t *spec = section.data;
    if (section.size < sizeof *spec) return KWS_ERROR_DAMAGED;
    const uint32_t keywords = spec->smoother.keywords, labels = keywords + 2;
    if (!keywords || !grid_is_valid(spec, frontend) ||
        !kws_between(1, spec->smoother.mean_ticks, UINT16_MAX / KWS_SCORE_STEPS) ||
        !labels_are_valid(section, spec->labels, labels) ||
        !kws_holds(section, spec->thresholds, keywords, sizeof(kws_threshold_t)) ||
        !kws_holds(section, spec->known_scores, labels, 1) ||
        !kws_holds(section, spec->network.offset, spec->network.size, 1)) {
        return KWS_ERROR_DAMAGED;
    }
    return kws_network_check(spec->network.kind, kws_section_bytes(spec, &spec->network),
                             spec->window_frames * frontend->bands, labels);
}

KWS_COLD
uint32_t kws_window_detector_place(kws_window_detector_t *d, const kws_window_detector_spec_t *spec,
                                   const kws_frontend_spec_t *frontend, kws_memory_t *memory)
{
    d->spec = spec;
    d->tick_samples = spec->tick_frames * frontend->step_samples;
    uint32_t run_ticks = ticks_in(spec->hop_samples, d->tick_samples);
#if KWS_WITH_DECIDER
    if (run_ticks < d->least_run_ticks) run_ticks = d->least_run_ticks;
#endif
    const uint32_t keywords = spec->smoother.keywords;
    d->scores = kws_take(memory, run_ticks * keywords);
    d->smoother.spec = &spec->smoother;
    d->smoother.thresholds = kws_at(spec, spec->thresholds);
    d->smoother.run = kws_take(memory, spec->smoother.mean_ticks * keywords);
    d->network.spec = kws_at(spec, spec->network.offset);
    d->network.memory = kws_take(memory, kws_network_bytes(d->network.spec));
    const uint32_t run = (run_ticks - 1) * spec->tick_frames;
    const uint32_t lead = kws_prominence_lead(&spec->prominence);
    return spec->window_frames + (run > lead ? run : lead);
}

KWS_COLD
uint32_t kws_window_detector_pace(const kws_window_detector_t *d)
{
    const uint32_t per_tick = kws_network_steps(d->network.spec) + 1; /* and one to smooth */
    return (per_tick + d->spec->tick_frames - 1) / d->spec->tick_frames;
}

static uint32_t ticks_to_next_hop(const kws_window_detector_t *d)
{
    return ticks_in(d->spec->hop_samples - d->hop_phase, d->tick_samples);
}

static void wait_for_ticks_due(kws_window_detector_t *d)
{
    d->due_frame = d->frame + d->ticks_due * d->spec->tick_frames;
}

static void move_to_due_tick(kws_window_detector_t *d)
{
    d->frame = d->due_frame;
    d->tick += d->ticks_due;
    d->hop_phase = (d->hop_phase + d->ticks_due * d->tick_samples) % d->spec->hop_samples;
}

KWS_COLD
void kws_window_detector_reset(kws_window_detector_t *d)
{
    kws_smoother_reset(&d->smoother);
    memset(&d->background, 0, sizeof d->background);
    d->tick = d->frame = d->hop_phase = d->candidates = 0;
    d->scoring = d->in_run = d->in_speech = false;
    d->ticks_due = ticks_to_next_hop(d);
    wait_for_ticks_due(d);
}

static void stop_scoring(kws_window_detector_t *d)
{
    d->scoring = false;
    d->in_run = d->candidates > 0;
    d->ticks_due = d->in_run ? 1 : ticks_to_next_hop(d);
#if KWS_WITH_DECIDER
    if (d->every_tick) d->ticks_due = 1;
#endif
}

/* The window that ends one tick before the oldest candidate so far. */
static void begin_window(kws_window_detector_t *d, const kws_features_t *features)
{
    const uint32_t frames = d->spec->window_frames, bands = features->spec->bands;
    int8_t *window = kws_network_begin(&d->network);
    const uint64_t end = d->frame - d->candidates * d->spec->tick_frames;
    kws_features_read(features, end, frames, window);
    if (!d->candidates) {
        kws_background_measure(&d->background, features, end, frames);
        if (!d->in_run && kws_is_quiet(&d->spec->quiet, window, frames, bands, d->background.peak)) {
            kws_background_update(&d->background, &d->spec->background, d->tick, 0);
            stop_scoring(d);
            return;
        }
    }
#if KWS_WITH_DECIDER
    /* The network knows words on their own, so a wake word is replaced with silence. */
    const int64_t early = d->first_frame - ((int64_t)end - frames);
    const size_t silenced = early < 0 ? 0 : early < frames ? (size_t)early : frames;
    memset(window, KWS_SILENT_FEATURE, silenced * bands);
#endif
    d->scoring = true;
}

static int prominence_of(const kws_window_detector_t *d, const kws_features_t *features)
{
#if KWS_WITH_DECIDER
    if (d->every_tick) return KWS_FULL_PROMINENCE; /* an expected command need not stand out */
#endif
    return kws_prominence(&d->spec->prominence, features, d->frame, d->spec->window_frames);
}

static void end_window(kws_window_detector_t *d, const kws_features_t *features,
                       const int8_t *scores)
{
    const uint32_t keywords = d->spec->smoother.keywords;
    if (!d->candidates) {
        const int unknown = scores[keywords] + 128;
        d->in_speech = kws_background_update(&d->background, &d->spec->background, d->tick, unknown);
    }
    uint8_t *row = d->scores + d->candidates * keywords;
    bool candidate = false;
    for (uint32_t k = 0; k < keywords; k++) {
        row[k] = (uint8_t)(scores[k] + 128);
        candidate |= row[k] >= d->spec->smoother.gate_score;
    }
    if (candidate && !d->candidates) d->prominence = (uint16_t)prominence_of(d, features);
    if (candidate && ++d->candidates < d->ticks_due) {
        begin_window(d, features);
    } else {
        stop_scoring(d);
    }
}

static bool smooth_oldest_candidate(kws_window_detector_t *d, kws_detection_t *detection)
{
    const kws_window_detector_spec_t *spec = d->spec;
    const uint32_t back = --d->candidates;
    const uint8_t *scores = d->scores + back * spec->smoother.keywords;
    const int keyword =
        kws_smoother_push(&d->smoother, d->tick - back, scores, d->in_speech, d->prominence);
    if (keyword == KWS_NO_KEYWORD) return false;

    const uint32_t *labels = kws_at(spec, spec->labels);
    detection->label = kws_at(spec, labels[keyword]);
    detection->sample = d->tick * d->tick_samples;
    detection->keyword = (uint16_t)keyword;
    detection->score = kws_smoother_sum(&d->smoother, keyword);
    detection->full_score = (uint16_t)(KWS_SCORE_STEPS * spec->smoother.mean_ticks);
    return true;
}

bool kws_window_detector_step(kws_window_detector_t *d, const kws_features_t *features,
                              kws_detection_t *detection)
{
    if (!d->scoring && !d->candidates) {
        move_to_due_tick(d);
        begin_window(d, features);
    }
    bool detected = false;
    if (d->scoring) {
        const int8_t *scores = kws_network_step(&d->network);
        if (scores) end_window(d, features, scores);
    } else if (d->candidates) {
        detected = smooth_oldest_candidate(d, detection);
    }
    if (!d->scoring && !d->candidates) wait_for_ticks_due(d);
    return detected;
}

#if KWS_WITH_DECIDER
void kws_window_detector_skip(kws_window_detector_t *d)
{
    move_to_due_tick(d);
    d->in_run = false;
    d->ticks_due = ticks_to_next_hop(d);
    wait_for_ticks_due(d);
}

void kws_window_detector_go_back(kws_window_detector_t *d, uint64_t frame, uint32_t ticks)
{
    const uint32_t tick_frames = d->spec->tick_frames, hop = d->spec->hop_samples;
    const uint32_t spare_frames = d->due_frame > frame ? (uint32_t)(d->due_frame - frame - 1) : 0;
    const uint32_t sooner = spare_frames / tick_frames;
    const uint32_t forward = d->ticks_due, back = sooner + ticks + 1;
    const uint32_t due_phase = d->hop_phase + forward * d->tick_samples;
    d->due_frame -= sooner * tick_frames;
    d->tick = d->tick + forward - back;
    d->hop_phase = (due_phase + hop - back * d->tick_samples % hop) % hop;
    d->ticks_due = ticks + 1;
    kws_smoother_restart(&d->smoother);
}
#endif
