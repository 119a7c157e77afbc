/* SPDX-License-Identifier: Apache-2.0 */
/* The costs of a stream's frames to one match for each keyword that is spoken.
 *
 * A leniency is added to a keyword's limits. It decides whether a keyword is reported, never which
 * one was said: all compete at the greatest leniency, or a strict "lights off" would be heard as a
 * lenient "lights on".
 */
#ifndef KWS_SEARCH_H
#define KWS_SEARCH_H

#include "kws_trellis.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_FULL_MATCH 32768      /* the score of a path that costs nothing */
#define KWS_SCORE_BITS 24         /* of a cost per phone that has a score */
#define KWS_NOT_SOUGHT INT32_MIN  /* the leniency of a keyword that is not searched for */

typedef struct {
    uint32_t longest_frames; /* that a keyword may last */
    uint32_t most_aligned;   /* in a frame, which bounds the work however many keywords there are */
    /* A match waits for a better one: longer if its last phone was hardly heard, which may be
     * because the word is not over, or if it needs leniency. */
    int32_t wait_frames_per_nat; /* Q16 */
    uint16_t most_doubt_frames, weak_wait_frames, longest_wait_frames, padding;
    int32_t strictest_share;                /* Q16, of a limit that is left at any leniency */
    uint16_t score_factors[KWS_SCORE_BITS]; /* of KWS_FULL_MATCH, by bit of the cost per phone */
} kws_search_spec_t;

/* A template, and the paths through it. */
typedef struct {
    kws_template_t said;
    kws_paths_t *paths;
    kws_cost_t usual_limit;
    uint16_t keyword, wait_frames;
    bool passing; /* at the newest frame, and not yet aligned */
} kws_chain_t;

typedef struct {
    uint64_t start, end; /* frames */
    uint64_t due;        /* the frame at which it is reported, unless a better one comes */
    kws_cost_t margin;   /* of its cost under the limit, without leniency */
    uint16_t keyword, score;
    bool passed; /* at its own keyword's leniency */
} kws_match_t;

typedef struct {
    const kws_search_spec_t *spec;
    const kws_frame_costs_t *costs;
    kws_chain_t *chains;
    uint32_t chain_count;
    kws_cost_t *leniencies; /* by keyword */
    kws_cost_t leniency;    /* the greatest */

    uint64_t frames; /* it has taken those before this one */
    uint64_t spent;  /* reported matches have used up those before this one */
    uint32_t alignments_left;
    bool waiting; /* with `best` */
    kws_match_t best;
    kws_alignment_t alignment;
} kws_search_t;

bool kws_search_check(const kws_search_spec_t *spec);

/* Forgets all paths, and goes on at `frame`. */
void kws_search_reset(kws_search_t *search, uint64_t frame);

/* Whether work remains on the frames before `end`. */
bool kws_search_is_behind(const kws_search_t *search, uint64_t end);

/* Takes one frame, or aligns one chain. True if it wrote a match. */
bool kws_search_step(kws_search_t *search, kws_match_t *match);

/* Out of KWS_FULL_MATCH. */
uint16_t kws_search_score(const kws_search_spec_t *spec, kws_cost_t cost, uint32_t phones);

#ifdef __cplusplus
}
#endif

#endif
