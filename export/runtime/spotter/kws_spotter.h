/* Keyword spotting: 16 kHz mono samples in, detections out. No heap, no floats, no globals.
 *
 *     static kws_spotter_t spotter;
 *     kws_init(&spotter);
 *     for (;;) {
 *         kws_detection_t found;
 *         kws_feed(&spotter, samples, count);  // whatever the microphone has, even nothing
 *         if (kws_step(&spotter, &found) == KWS_DETECTED) puts(found.label);
 *     }
 *
 * Feeding is cheap and stepping is done in slices, so no call keeps the microphone waiting.
 * Calls on one spotter must not interrupt each other.
 */
#ifndef KWS_SPOTTER_H
#define KWS_SPOTTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kws_frontend.h"
#include "kws_network.h"
#include "kws_smoother.h"
#include "kws_talk.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *label; /* UTF-8 */
    uint64_t sample;   /* the position in the audio at which it was decided */
    uint16_t keyword;  /* the label's index in kws_labels */
    uint16_t score;    /* out of KWS_FULL_SCORE */
} kws_detection_t;

typedef enum {
    KWS_IDLE,    /* nothing to do until more audio is fed */
    KWS_BUSY,    /* step again */
    KWS_DETECTED /* a detection was written; step again */
} kws_status_t;

typedef enum {
    KWS_SELFTEST_PASSED,
    KWS_SELFTEST_FRONTEND,
    KWS_SELFTEST_NETWORK,
    KWS_SELFTEST_SMOOTHER
} kws_selftest_t;

/* Too large for most stacks: make it static. Its fields are private. */
typedef struct {
    kws_frontend_t frontend;
    kws_network_t network;
    kws_talk_t talk;
    kws_smoother_t smoother;

    int16_t frame[KWS_FRAME_SAMPLES];
    uint32_t filled;        /* samples in `frame` */
    uint64_t heard_samples; /* fed by the caller */
    uint32_t tail_samples;  /* still to be made up after kws_flush */
    bool flushing;

    int8_t codes[KWS_HISTORY_FRAMES][KWS_BANDS]; /* a ring */
    uint32_t next_row;
    uint32_t fresh_frames; /* newer than `tick` */

    uint64_t tick;       /* at which the newest scored window ends */
    uint32_t hop_phase;  /* samples from the start of the hop to `tick` */
    uint32_t ticks_due;  /* from the last tick scored to the next */
    bool scoring;        /* the network is part way through a window */
    bool amid_talk;      /* of the newest window */
    uint32_t candidates; /* windows in `scores` that wait for the smoother, newest first */
    uint8_t scores[KWS_HOP_TICKS][KWS_KEYWORDS];
} kws_spotter_t;

/* The keywords, then "unknown" and "silence", which are never detected. */
extern const char *const kws_labels[KWS_LABELS];

/* Starts, or starts again, at sample zero. Only a TensorFlow Lite Micro network can fail. */
bool kws_init(kws_spotter_t *spotter);

/* Takes any number of samples, and returns how many it took. That is fewer than `count` only
 * while KWS_BACKLOG_FRAMES wait for kws_step, or during a flush: step, then feed the rest. */
size_t kws_feed(kws_spotter_t *spotter, const int16_t *samples, size_t count);

/* Does one slice of the work that waits. */
kws_status_t kws_step(kws_spotter_t *spotter, kws_detection_t *detection);

/* Ends the audio. Step until KWS_IDLE for its last words; the spotter is then at sample zero. */
void kws_flush(kws_spotter_t *spotter);

/* Checks each stage against answers computed in Python, and names the first that is wrong.
 * It borrows the spotter's memory: call kws_init afterwards. */
kws_selftest_t kws_selftest(kws_spotter_t *spotter);

#ifdef __cplusplus
}
#endif

#endif
