/* SPDX-License-Identifier: Apache-2.0 */
/* The third stage: detections, which wait here in order until the caller takes them. */
#ifndef KWS_EVENTS_H
#define KWS_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#define KWS_WAITING_EVENTS 4

typedef struct {
    const char *label;   /* UTF-8, in the model's blob */
    uint64_t sample;     /* the position in the audio at which it was decided */
    uint16_t keyword;    /* the label's index in its detector */
    uint16_t score;      /* out of full_score */
    uint16_t full_score;
    uint16_t detector;   /* counted in the order of loading */
} kws_detection_t;

typedef struct {
    kws_detection_t ring[KWS_WAITING_EVENTS];
    uint32_t first, count;
} kws_events_t;

static inline bool kws_events_full(const kws_events_t *events)
{
    return events->count == KWS_WAITING_EVENTS;
}

static inline void kws_events_put(kws_events_t *events, const kws_detection_t *detection)
{
    events->ring[(events->first + events->count++) % KWS_WAITING_EVENTS] = *detection;
}

static inline bool kws_events_take(kws_events_t *events, kws_detection_t *detection)
{
    if (!events->count) return false;
    *detection = events->ring[events->first++ % KWS_WAITING_EVENTS];
    events->count--;
    return true;
}

#endif
