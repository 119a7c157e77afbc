/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_features.h"

#include <string.h>

KWS_COLD
void kws_features_place(kws_features_t *f, const kws_frontend_spec_t *spec,
                        uint32_t history_frames, kws_memory_t *memory)
{
    f->spec = spec;
    f->ring_frames = history_frames + kws_backlog_frames(spec);
    f->spectrum = kws_take(memory, (spec->frame_samples / 2 + 1) * sizeof *f->spectrum);
    f->samples = kws_take(memory, spec->frame_samples * sizeof *f->samples);
    f->ring = kws_take(memory, f->ring_frames * spec->bands);
}

KWS_COLD
void kws_features_reset(kws_features_t *f)
{
    memset(f->samples, 0, f->spec->frame_samples * sizeof *f->samples);
    memset(f->ring, KWS_SILENT_FEATURE, f->ring_frames * f->spec->bands);
    f->filled = f->spec->frame_samples - f->spec->step_samples;
    f->frames = f->next_row = 0;
}

static void end_frame(kws_features_t *f)
{
    const kws_frontend_spec_t *spec = f->spec;
    kws_frontend_encode(spec, f->samples, f->spectrum, f->ring + f->next_row * spec->bands);
    if (++f->next_row == f->ring_frames) f->next_row = 0;
    f->frames++;
    f->filled = spec->frame_samples - spec->step_samples;
    /* A step at a time, since memmove would be linked for this alone. */
    for (uint32_t at = 0, step = spec->step_samples; at < f->filled; at += step) {
        const uint32_t count = f->filled - at < step ? f->filled - at : step;
        memcpy(f->samples + at, f->samples + at + step, count * sizeof *f->samples);
    }
}

size_t kws_features_feed(kws_features_t *f, const int16_t *samples, size_t count)
{
    const uint32_t room = f->spec->frame_samples - f->filled;
    const uint32_t taken = count < room ? (uint32_t)count : room;
    memcpy(f->samples + f->filled, samples, taken * sizeof *samples);
    f->filled += taken;
    if (taken == room) end_frame(f);
    return taken;
}

/* Holding the last value is silence to the front end, with no click from a DC offset. */
KWS_COLD
void kws_features_pad(kws_features_t *f)
{
    const uint32_t length = f->spec->frame_samples;
    const int16_t last = f->samples[(f->filled ? f->filled : length) - 1];
    for (uint32_t i = f->filled; i < length; i++) f->samples[i] = last;
    end_frame(f);
}

static uint32_t first_row(const kws_features_t *f, uint64_t end, uint32_t count)
{
    const uint32_t age = (uint32_t)(f->frames - end) + count;
    return (f->next_row + f->ring_frames - age) % f->ring_frames;
}

void kws_features_read(const kws_features_t *f, uint64_t end, uint32_t count, int8_t *out)
{
    const uint32_t bands = f->spec->bands, first = first_row(f, end, count);
    const uint32_t unwrapped = first + count < f->ring_frames ? count : f->ring_frames - first;
    memcpy(out, f->ring + first * bands, unwrapped * bands);
    memcpy(out + unwrapped * bands, f->ring, (count - unwrapped) * bands);
}

int8_t kws_features_peak(const kws_features_t *f, uint64_t end, uint32_t count, uint32_t first_band)
{
    const uint32_t bands = f->spec->bands;
    int8_t peak = KWS_SILENT_FEATURE;
    for (uint32_t row = first_row(f, end, count); count--;) {
        const int8_t *frame = f->ring + row * bands;
        for (uint32_t b = first_band; b < bands; b++) {
            if (frame[b] > peak) peak = frame[b];
        }
        if (++row == f->ring_frames) row = 0;
    }
    return peak;
}
