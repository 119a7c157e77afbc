/* SPDX-License-Identifier: Apache-2.0 */
/* A detector that runs the phone network over the stream, a block at a time, and searches its
 * output for keywords. kws_detector.h describes the calls that every detector has. */
#ifndef KWS_PHONE_DETECTOR_H
#define KWS_PHONE_DETECTOR_H

#include "kws_features.h"
#include "kws_enrolment.h"
#include "kws_network.h"
#include "kws_search.h"
#include "kws_vocabulary.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t terms, weights, phones; /* the offsets of a kws_template_t's arrays */
    uint32_t phone_count;
    kws_cost_t usual_limit;
    uint16_t keyword, wait_frames;
} kws_chain_spec_t;

/* A phone detector's section of a blob. */
typedef struct {
    uint32_t block_frames;    /* of features, in one run of the network */
    uint32_t stride;          /* frames of features to a frame of logits */
    uint32_t catch_up_blocks; /* the time to a wake word's event, and the network's memory */
    uint32_t tail_samples;
    int32_t lag_samples;        /* from a sound to the frame of logits that names it */
    int32_t last_phone_samples; /* a phone is named as it begins, and a word's last is drawn out */
    kws_frame_costs_spec_t costs;
    kws_search_spec_t search;
    kws_cost_t leniencies[KWS_MOST_SENSITIVE + 1]; /* by sensitivity */
    uint32_t keywords, chains, state_bytes;

    /* Room for pronunciations that are added while listening, and what they are given. */
    uint32_t spare_chains, spare_phones;
    kws_cost_t armed_leniency_per_phone;
    uint16_t wait_frames, prefix_wait_frames; /* the second for each word by which another goes on */
    uint16_t rival_wait_frames, most_rival_wait_frames; /* by phone, if one begins with its word */

    /* For the self-test. */
    uint32_t known_checksum, known_frames, known_score;
    kws_cost_t known_cost;

    /* Offsets of arrays. */
    uint32_t words;            /* kws_word_spec_t[keywords] */
    uint32_t armed_leniencies; /* kws_cost_t[keywords], added for a command */
    uint32_t chain_specs;      /* kws_chain_spec_t[chains] */
    uint32_t silent_state;     /* int8_t[state_bytes], the network's after a long silence */
    kws_section_t enrolment;   /* a kws_enrolment_spec_t, if there are spare chains */
    kws_section_t network;
} kws_phone_detector_spec_t;

/* Where added pronunciations are kept. Each array has an entry for every spare phone. */
typedef struct {
    kws_phone_terms_t *terms;
    int8_t *weights;
    uint8_t *phones;
    kws_paths_t *paths;
    uint32_t used;
} kws_spare_t;

typedef struct {
    const kws_phone_detector_spec_t *spec;
    kws_network_t network;
    kws_frame_costs_t costs;
    kws_search_t search;
    kws_word_t *words;
    kws_cost_t *armed_leniencies;
    kws_paths_t *paths; /* of the chains in the blob */
    kws_spare_t spare;
    uint32_t word_count;
    uint32_t frame_samples; /* of a frame of logits */
    uint16_t index;         /* among the detectors */

    uint64_t frame;       /* of features, at which the latest step ends */
    uint64_t due_blocks;  /* the same for the next step, in blocks */
    uint64_t made_blocks; /* the network has got so far */
    bool running;         /* it is part way through a block */
    bool listening;       /* any of its words is admitted */
} kws_phone_detector_t;

kws_error_t kws_phone_detector_check(kws_bytes_t section, const kws_frontend_spec_t *frontend);
uint32_t kws_phone_detector_place(kws_phone_detector_t *detector,
                                  const kws_phone_detector_spec_t *spec,
                                  const kws_frontend_spec_t *frontend, kws_memory_t *memory);
void kws_phone_detector_load_words(kws_phone_detector_t *detector, uint16_t index,
                                   kws_vocabulary_t *vocabulary);

/* See kws_pipeline_add_keyword. */
kws_error_t kws_phone_detector_add(kws_phone_detector_t *detector, kws_vocabulary_t *vocabulary,
                                   const char *label, const char *phones);

void kws_phone_detector_reset(kws_phone_detector_t *detector);
uint32_t kws_phone_detector_pace(const kws_phone_detector_t *detector);
void kws_phone_detector_tune(kws_phone_detector_t *detector);
void kws_phone_detector_listen_from(kws_phone_detector_t *detector, int64_t start);
bool kws_phone_detector_step(kws_phone_detector_t *detector, const kws_features_t *features,
                             kws_sighting_t *sighting);

static inline uint64_t kws_phone_detector_due_frame(const kws_phone_detector_t *detector)
{
    return detector->due_blocks * detector->spec->block_frames;
}

/* Frames of logits in a block. */
static inline uint32_t kws_block_rows(const kws_phone_detector_spec_t *spec)
{
    return spec->block_frames / spec->stride;
}

/* The network's outputs are a block's logits, the state, and the block's embeddings. */
static inline uint32_t kws_state_offset(const kws_phone_detector_spec_t *spec)
{
    return kws_block_rows(spec) * spec->costs.logits;
}

static inline uint64_t kws_output_bytes(const kws_phone_detector_spec_t *spec)
{
    const uint64_t embeddings = kws_block_rows(spec) * spec->costs.embedding;
    return kws_state_offset(spec) + embeddings + spec->state_bytes;
}

#ifdef __cplusplus
}
#endif

#endif
