/* A block, then a single step: a loop that leaves nearly all of the work undone. */
#include "kws_spotter.h"

static kws_spotter_t spotter;

int main(void)
{
    static int16_t samples[320];
    if (kws_selftest(&spotter) != KWS_SELFTEST_PASSED || !kws_init(&spotter)) halt();
    for (;;) {
        kws_detection_t found;
        const size_t count = read_microphone(samples);
        if (kws_feed(&spotter, samples, count) != count) halt();
        if (kws_step(&spotter, &found) == KWS_DETECTED) puts(found.label);
    }
}
