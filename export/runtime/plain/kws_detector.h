/* SPDX-License-Identifier: Apache-2.0 */
/* What the pipeline needs of a detector. This runtime has one kind, and reports all it finds. */
#ifndef KWS_DETECTOR_H
#define KWS_DETECTOR_H

#include "kws_window_detector.h"

typedef kws_window_detector_t kws_detector_t;

/* The part of the exported model's memory whose size depends on the compiler. */
#define KWS_DETECTORS_BYTES sizeof(kws_detector_t)

static inline kws_error_t kws_detector_check(uint32_t kind, kws_bytes_t section,
                                             const kws_frontend_spec_t *frontend)
{
    if (kind != KWS_SECTION_WINDOW_DETECTOR) return KWS_ERROR_UNSUPPORTED;
    return kws_window_detector_check(section, frontend);
}

static inline uint32_t kws_detector_place(kws_detector_t *d, uint32_t kind, const void *spec,
                                          const kws_frontend_spec_t *frontend, kws_memory_t *memory)
{
    (void)kind;
    return kws_window_detector_place(d, (const kws_window_detector_spec_t *)spec, frontend, memory);
}

#define kws_detector_reset kws_window_detector_reset
#define kws_detector_pace kws_window_detector_pace
#define kws_detector_tail_samples kws_window_detector_tail_samples

static inline kws_network_t *kws_detector_network(kws_detector_t *d) { return &d->network; }
static inline kws_window_detector_t *kws_detector_window(kws_detector_t *d) { return d; }
static inline uint64_t kws_detector_frame(const kws_detector_t *d) { return d->frame; }
static inline uint64_t kws_detector_due_frame(const kws_detector_t *d) { return d->due_frame; }

#endif
