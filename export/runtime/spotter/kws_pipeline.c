/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_pipeline.h"

KWS_COLD
void kws_pipeline_reset(kws_pipeline_t *p)
{
    kws_features_reset(&p->features);
    for (uint32_t i = 0; i < p->detector_count; i++) kws_detector_reset(&p->detectors[i]);
#if KWS_WITH_DECIDER
    kws_decider_reset(&p->decider);
#endif
    p->heard_samples = p->events.first = p->events.count = p->owed_steps = p->done_steps = 0;
    p->flushing = false;
}

void kws_pipeline_flush(kws_pipeline_t *p)
{
    p->flushing = true;
}

/* Whether its tail of silence has followed the audio. */
static bool has_finished(const kws_pipeline_t *p, const kws_detector_t *d)
{
    const kws_frontend_spec_t *spec = p->features.spec;
    const uint32_t tail = kws_detector_tail_samples(d, spec);
    return kws_detector_due_frame(d) * spec->step_samples > p->heard_samples + tail;
}

/* The one whose work lies earliest in the stream, so that events come in the order of the audio. */
static kws_detector_t *next_detector(const kws_pipeline_t *p)
{
    kws_detector_t *next = NULL;
    for (kws_detector_t *d = p->detectors; d != p->detectors + p->detector_count; d++) {
        if (p->flushing && has_finished(p, d)) continue;
        if (!next || kws_detector_due_frame(d) < kws_detector_due_frame(next)) next = d;
    }
    return next;
}

/* Does one slice. False if there is none, or no room for the event that it might yield. */
static bool work(kws_pipeline_t *p)
{
    kws_detector_t *d = next_detector(p);
#if KWS_WITH_DECIDER
    if (kws_events_full(&p->events)) return false;
    if (kws_decider_step(&p->decider, d, p->heard_samples, &p->events)) return true;
#endif
    if (!d || kws_events_full(&p->events)) return false;
    if (kws_detector_due_frame(d) > p->features.frames) {
        if (p->flushing) kws_features_pad(&p->features);
        return p->flushing;
    }
#if KWS_WITH_DECIDER
    kws_decider_step_detector(&p->decider, d, &p->features);
#else
    kws_detection_t detection;
    if (kws_window_detector_step(d, &p->features, &detection)) {
        if (detection.sample > p->heard_samples) detection.sample = p->heard_samples; /* a flush */
        detection.detector = (uint16_t)(d - p->detectors);
        kws_events_put(&p->events, &detection);
    }
#endif
    return true;
}

kws_status_t kws_pipeline_step(kws_pipeline_t *p, kws_detection_t *detection)
{
    const bool worked = work(p);
    p->done_steps += worked;
    if (kws_events_take(&p->events, detection)) return KWS_DETECTED;
    if (worked) return KWS_BUSY;
    if (p->flushing) kws_pipeline_reset(p);
    p->owed_steps = p->done_steps = 0;
    return KWS_IDLE;
}

/* Whether the next frame would overwrite one that a detector has yet to read. */
static bool ring_is_full(const kws_pipeline_t *p)
{
    const uint32_t backlog = kws_backlog_frames(p->features.spec);
    for (uint32_t i = 0; i < p->detector_count; i++) {
        if (p->features.frames - kws_detector_frame(&p->detectors[i]) >= backlog) return true;
    }
    return false;
}

/* Takes samples up to the end of one frame, after making room for it. */
static size_t feed_frame(kws_pipeline_t *p, const int16_t *samples, size_t count)
{
    if (p->flushing) return 0;
    while (ring_is_full(p)) {
        if (!work(p)) return 0;
    }
    const uint64_t frames = p->features.frames;
    const size_t taken = kws_features_feed(&p->features, samples, count);
    if (p->features.frames != frames) p->owed_steps += p->pace;
    p->heard_samples += taken;
    return taken;
}

/* A caller that waits for each block of audio, and then steps once, would fall ever further behind.
 * One that does at least half of its steps is short of time, not waiting: it is left to draw on
 * the backlog, since more work here would only keep its microphone waiting. */
static void make_up_missed_steps(kws_pipeline_t *p)
{
    if (p->done_steps < (p->owed_steps + 1) / 2) {
        while (p->done_steps < p->owed_steps && work(p)) p->done_steps++;
    }
    p->owed_steps = p->done_steps = 0;
}

size_t kws_pipeline_feed(kws_pipeline_t *p, const int16_t *samples, size_t count)
{
    if (count && p->owed_steps) make_up_missed_steps(p);
    size_t taken = 0, part;
    while (taken < count && (part = feed_frame(p, samples + taken, count - taken))) taken += part;
    return taken;
}

kws_status_t kws_pipeline_listen(kws_pipeline_t *p, const int16_t *samples, size_t count,
                                 kws_on_detection_t *on_detection, void *context)
{
    kws_status_t status;
    size_t taken = 0;
    do {
        if (taken < count) taken += feed_frame(p, samples + taken, count - taken);
        do {
            kws_detection_t detection;
            status = kws_pipeline_step(p, &detection);
            if (status == KWS_DETECTED) on_detection(&detection, context);
        } while (status == KWS_DETECTED || p->done_steps < p->owed_steps);
        p->owed_steps = p->done_steps = 0;
    } while (taken < count);
    return status;
}
