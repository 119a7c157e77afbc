/* Scores of neighbouring windows to one event per spoken word. */
#ifndef KWS_SMOOTHER_H
#define KWS_SMOOTHER_H

#include <stdbool.h>
#include <stdint.h>

#include "kws_model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_NO_KEYWORD (-1)
#define KWS_FULL_SCORE (256 * KWS_MEAN_TICKS)

typedef struct {
    uint64_t last_tick;
    uint64_t quiet_until_tick;
    uint64_t held_until_tick;
    int fired; /* the last keyword to fire */
    int held; /* the keyword that fired and has not yet fallen */
    uint32_t next_row;
    uint8_t run[KWS_MEAN_TICKS][KWS_KEYWORDS]; /* a ring of consecutive candidates */
} kws_smoother_t;

/* What each keyword's sum must reach: in calm, and amid talk. */
extern const uint16_t kws_calm_sums[KWS_KEYWORDS];
extern const uint16_t kws_talk_sums[KWS_KEYWORDS];

void kws_smoother_init(kws_smoother_t *smoother);

/* Takes a candidate's scores, out of 256, and returns the keyword that fires, if one does. */
int kws_smoother_push(kws_smoother_t *smoother, uint64_t tick, const uint8_t *scores, bool talk);

/* A keyword's scores over the run, out of KWS_FULL_SCORE. */
uint16_t kws_smoother_sum(const kws_smoother_t *smoother, int keyword);

#ifdef __cplusplus
}
#endif

#endif
