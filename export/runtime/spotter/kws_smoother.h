/* SPDX-License-Identifier: Apache-2.0 */
/* Scores of neighbouring windows to one event per spoken word. */
#ifndef KWS_SMOOTHER_H
#define KWS_SMOOTHER_H

#include <stdbool.h>
#include <stdint.h>

#include "kws_config.h"
#include "kws_prominence.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_NO_KEYWORD (-1)
#define KWS_SCORE_STEPS 256

typedef struct {
    uint16_t keywords;
    uint16_t mean_ticks;       /* windows in the mean */
    uint16_t gate_score;       /* makes a window a candidate */
    uint16_t release_score;    /* a word that fired has gone once it scores below this */
    uint16_t hold_ticks;       /* it cannot fire again while it may still be in the window */
    uint16_t refractory_ticks; /* no event follows another sooner than this */
} kws_smoother_spec_t;

/* What a keyword's sum over the run must reach. */
typedef struct {
    uint16_t in_quiet, in_speech;
} kws_threshold_t;

typedef struct {
    const kws_smoother_spec_t *spec;
    const kws_threshold_t *thresholds;
    uint8_t *run; /* [mean_ticks][keywords], a ring of consecutive candidates */
    uint32_t next_row;
    uint64_t last_tick;
    uint64_t refractory_until_tick;
    uint64_t held_until_tick;
    int fired; /* the last keyword to fire */
    int held;  /* the keyword that fired and has not yet fallen */
#if KWS_WITH_DECIDER
    uint32_t run_ticks; /* how many rows the run has */
#endif
} kws_smoother_t;

void kws_smoother_reset(kws_smoother_t *smoother);

#if KWS_WITH_DECIDER
/* Takes candidates afresh, from any tick. The word that last fired still cannot repeat. */
void kws_smoother_restart(kws_smoother_t *smoother);
#endif

/* Takes a candidate's scores, and returns the keyword that fires, if one does. */
int kws_smoother_push(kws_smoother_t *smoother, uint64_t tick, const uint8_t *scores,
                      bool in_speech, int prominence);

/* A keyword's scores over the run, out of KWS_SCORE_STEPS * mean_ticks. */
uint16_t kws_smoother_sum(const kws_smoother_t *smoother, int keyword);

#ifdef __cplusplus
}
#endif

#endif
