/* Whether a sound may belong to running speech, such as a conversation or the television. */
#ifndef KWS_TALK_H
#define KWS_TALK_H

#include <stdbool.h>
#include <stdint.h>

#include "kws_model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Starts as all zeros. */
typedef struct {
    uint64_t since_tick;     /* 0 while the windows hold no speech */
    uint64_t forgotten_tick; /* when the talk's level, with the margin, has faded to silence */
    int8_t older_peak;       /* of the first half of the window */
    int8_t peak;
} kws_talk_t;

/* Notes a window's level, before the network overwrites it. */
void kws_talk_measure(kws_talk_t *talk, const int8_t *window);

/* Takes that window's score for "unknown", out of 256. True if the talk covers the window. */
bool kws_talk_hear(kws_talk_t *talk, uint64_t tick, int unknown_score);

#ifdef __cplusplus
}
#endif

#endif
