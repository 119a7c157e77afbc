/* SPDX-License-Identifier: Apache-2.0 */
/* From blobs to a pipeline. Nothing is written until everything has been checked. */
#include <string.h>

#include "kws_pipeline.h"

enum { DECIDER = 1, FIRST_DETECTOR = 1 + KWS_WITH_DECIDER }; /* among the sections */

static kws_bytes_t section_of(kws_bytes_t blob, uint32_t index)
{
    return kws_section_bytes(blob.data, &kws_sections(blob)[index]);
}

static kws_error_t check_model(kws_bytes_t blob)
{
    kws_error_t error = kws_blob_check(blob);
    if (error) return error;
    if (kws_section_count(blob) < 2 || kws_sections(blob)[0].kind != KWS_SECTION_FEATURES ||
        !kws_frontend_check(section_of(blob, 0))) {
        return KWS_ERROR_DAMAGED;
    }
#if KWS_WITH_DECIDER
    if (kws_sections(blob)[DECIDER].kind != KWS_SECTION_DECIDER) return KWS_ERROR_UNSUPPORTED;
    if (kws_section_count(blob) == FIRST_DETECTOR || !kws_decider_check(section_of(blob, DECIDER))) {
        return KWS_ERROR_DAMAGED;
    }
#endif
    for (uint32_t i = FIRST_DETECTOR; i < kws_section_count(blob) && !error; i++) {
        error = kws_detector_check(kws_sections(blob)[i].kind, section_of(blob, i),
                                   section_of(blob, 0).data);
    }
    return error;
}

static kws_error_t check_models(const kws_bytes_t *blobs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const kws_error_t error = check_model(blobs[i]);
        if (error) return error;
        const kws_bytes_t first = section_of(blobs[0], 0), own = section_of(blobs[i], 0);
        if (own.size != first.size || memcmp(own.data, first.data, own.size) != 0) {
            return KWS_ERROR_FEATURES;
        }
    }
    return count ? KWS_OK : KWS_ERROR_DAMAGED;
}

/* With no pipeline, it only counts the memory. */
static void place(kws_pipeline_t *p, const kws_bytes_t *blobs, size_t count, kws_memory_t *memory)
{
    const kws_frontend_spec_t *frontend = section_of(blobs[0], 0).data;
    uint32_t detector_count = 0, history_frames = 0;
    for (size_t i = 0; i < count; i++) {
        detector_count += kws_section_count(blobs[i]) - FIRST_DETECTOR;
    }
    kws_detector_t *next = kws_take(memory, (uint64_t)detector_count * sizeof *next), unused;
    if (p) p->detectors = next, p->detector_count = detector_count;

    for (size_t i = 0; i < count; i++) {
        for (uint32_t section = FIRST_DETECTOR; section < kws_section_count(blobs[i]); section++) {
            const uint32_t frames =
                kws_detector_place(p ? next++ : &unused, kws_sections(blobs[i])[section].kind,
                                   section_of(blobs[i], section).data, frontend, memory);
            if (frames > history_frames) history_frames = frames;
        }
    }
    kws_features_t unused_features;
    kws_features_place(p ? &p->features : &unused_features, frontend, history_frames, memory);
}

static uint64_t bytes_needed(const kws_bytes_t *blobs, size_t count)
{
    kws_memory_t counter = {NULL, 0};
    place(NULL, blobs, count, &counter);
    return counter.used_bytes;
}

KWS_COLD
size_t kws_pipeline_memory_bytes(const kws_bytes_t *blobs, size_t count)
{
    const uint64_t bytes = check_models(blobs, count) ? 0 : bytes_needed(blobs, count);
    return (size_t)bytes == bytes ? (size_t)bytes : 0;
}

KWS_COLD
kws_error_t kws_pipeline_load_trusted(kws_pipeline_t *p, const kws_bytes_t *blobs, size_t count,
                                      void *memory, size_t memory_bytes)
{
    if ((uintptr_t)memory % KWS_MEMORY_ALIGNMENT) return KWS_ERROR_ALIGNMENT;
    if (!memory || bytes_needed(blobs, count) > memory_bytes) return KWS_ERROR_MEMORY;
    kws_memory_t shares = {memory, 0};
    place(p, blobs, count, &shares);
    p->pace = 0;
    for (uint32_t i = 0; i < p->detector_count; i++) {
        if (!kws_network_init(kws_detector_network(&p->detectors[i]))) return KWS_ERROR_MEMORY;
        p->pace += kws_detector_pace(&p->detectors[i]);
    }
#if KWS_WITH_DECIDER
    p->decider.detectors = p->detectors, p->decider.detector_count = p->detector_count;
    p->decider.step_samples = p->features.spec->step_samples;
    kws_decider_init(&p->decider, section_of(blobs[0], DECIDER).data);
#endif
    kws_pipeline_reset(p);
    return KWS_OK;
}

KWS_COLD
kws_error_t kws_pipeline_load(kws_pipeline_t *p, const kws_bytes_t *blobs, size_t count,
                              void *memory, size_t memory_bytes)
{
    const kws_error_t error = check_models(blobs, count);
    return error ? error : kws_pipeline_load_trusted(p, blobs, count, memory, memory_bytes);
}
