/* The inputs come from a generator that the exporter shares, so only the answers take flash. */
#include <string.h>

#include "kws_spotter.h"

extern const int8_t kws_known_codes[KWS_BANDS];
extern const int8_t kws_known_scores[KWS_LABELS];

static int32_t next_noise(uint32_t *seed) /* as a 16-bit sample */
{
    *seed = *seed * 1664525u + 1013904223u;
    return (int32_t)(*seed >> 16) - 32768;
}

static bool frontend_is_right(kws_spotter_t *s)
{
    uint32_t seed = 0;
    for (int i = 0; i < KWS_FRAME_SAMPLES; i++) s->frame[i] = (int16_t)next_noise(&seed);
    kws_frontend_encode(&s->frontend, s->frame, s->codes[0]);
    for (int b = 0; b < KWS_BANDS; b++) {
        const int error = s->codes[0][b] - kws_known_codes[b];
        if (error < -1 || error > 1) return false; /* Python's floats may round the other way */
    }
    return true;
}

static bool network_is_right(kws_network_t *network)
{
    if (!kws_network_init(network)) return false;
    uint32_t seed = KWS_KNOWN_SEED;
    int8_t *window = kws_network_begin(network);
    for (int i = 0; i < KWS_WINDOW_FRAMES * KWS_BANDS; i++) {
        window[i] = (int8_t)(next_noise(&seed) >> 8);
    }
    const int8_t *scores;
    while (!(scores = kws_network_step(network))) continue;
    return memcmp(scores, kws_known_scores, KWS_LABELS) == 0;
}

/* While the first keyword's score climbs a step a tick, it fires at known scores. */
static bool smoother_is_right(kws_spotter_t *s)
{
    int events = 0, sum = 0;
    kws_smoother_init(&s->smoother);
    memset(s->scores[0], 0, KWS_KEYWORDS);
    for (uint32_t tick = 1; tick < 300; tick++) {
        s->scores[0][0] = (uint8_t)(tick < 255 ? tick : 255);
        if (kws_smoother_push(&s->smoother, tick, s->scores[0], false) != KWS_NO_KEYWORD) {
            events++;
            sum += kws_smoother_sum(&s->smoother, 0);
        }
    }
    return events == KWS_KNOWN_EVENTS && sum == KWS_KNOWN_SUM;
}

kws_selftest_t kws_selftest(kws_spotter_t *s)
{
    if (!frontend_is_right(s)) return KWS_SELFTEST_FRONTEND;
    if (!network_is_right(&s->network)) return KWS_SELFTEST_NETWORK;
    if (!smoother_is_right(s)) return KWS_SELFTEST_SMOOTHER;
    return KWS_SELFTEST_PASSED;
}
