/* SPDX-License-Identifier: Apache-2.0 */
/* The second stage: a detector that classifies windows of the feature stream. */
#ifndef KWS_WINDOW_DETECTOR_H
#define KWS_WINDOW_DETECTOR_H

#include "kws_background.h"
#include "kws_events.h"
#include "kws_features.h"
#include "kws_network.h"
#include "kws_prominence.h"
#include "kws_quiet.h"
#include "kws_smoother.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A window detector's section of a blob. Its labels are the keywords, "unknown" and "silence". */
typedef struct {
    uint32_t window_frames, tick_frames, hop_samples;
    kws_smoother_spec_t smoother;
    kws_background_spec_t background;
    kws_prominence_spec_t prominence;
    kws_quiet_spec_t quiet;
    uint32_t known_seed, known_events, known_sum; /* for the self-test */
    /* Offsets of arrays. */
    uint32_t labels;       /* uint32_t[labels], the offsets of C strings */
    uint32_t thresholds;   /* kws_threshold_t[keywords] */
    uint32_t known_scores; /* int8_t[labels] */
    kws_section_t network;
} kws_window_detector_spec_t;

typedef struct {
    const kws_window_detector_spec_t *spec;
    uint8_t *scores; /* [ticks in a hop][keywords]: candidates for the smoother, newest first */
    kws_network_t network;
    kws_background_t background;
    kws_smoother_t smoother;

    uint64_t tick;      /* at which the newest scored window ends */
    uint64_t frame;     /* the same, in frames */
    uint64_t due_frame; /* the stream must reach it before the next step */
    uint32_t tick_samples;
    uint32_t hop_phase;  /* samples from the start of the hop to `tick` */
    uint32_t ticks_due;  /* from the last tick scored to the next */
    uint32_t candidates; /* rows of `scores` */
    uint16_t prominence; /* of the newest window */
    bool scoring;        /* the network is part way through a window */
    bool in_run;         /* the last window that was due was a candidate */
    bool in_speech;      /* background speech covers the newest window */

#if KWS_WITH_DECIDER /* kws_tunable_window.c sets these */
    bool every_tick;          /* is scored, whatever the hop */
    uint32_t least_run_ticks; /* for which there is room */
    int64_t first_frame;      /* those before it are replaced with silence */
#endif
} kws_window_detector_t;

kws_error_t kws_window_detector_check(kws_bytes_t section, const kws_frontend_spec_t *frontend);

/* Returns how many frames before `frame` it may read. */
uint32_t kws_window_detector_place(kws_window_detector_t *detector,
                                   const kws_window_detector_spec_t *spec,
                                   const kws_frontend_spec_t *frontend, kws_memory_t *memory);

void kws_window_detector_reset(kws_window_detector_t *detector);

/* The most steps that a frame can call for, over time: as if every tick were a candidate. */
uint32_t kws_window_detector_pace(const kws_window_detector_t *detector);

/* A window's length: so much silence must follow the audio for its last word to be decided. */
static inline uint32_t kws_window_detector_tail_samples(const kws_window_detector_t *detector,
                                                        const kws_frontend_spec_t *frontend)
{
    return (detector->spec->window_frames - 1) * frontend->step_samples + frontend->frame_samples;
}

/* Does one slice of work. True if it wrote a detection. */
bool kws_window_detector_step(kws_window_detector_t *detector, const kws_features_t *features,
                              kws_detection_t *detection);

#if KWS_WITH_DECIDER
/* In place of a step: goes on to the next hop without running the network. */
void kws_window_detector_skip(kws_window_detector_t *detector);

/* Between steps: is next due at the first tick after `frame`, and may then score so many before. */
void kws_window_detector_go_back(kws_window_detector_t *detector, uint64_t frame, uint32_t ticks);
#endif

#ifdef __cplusplus
}
#endif

#endif
