/* Runs the manual's example, in example.inc, on raw samples from standard input. */
#include <stdio.h>
#include <stdlib.h>

#include "kws_spotter.h"

/* The example's loop runs many times between two buffers from a real microphone. */
enum { BUFFER_SAMPLES = 320, POLLS_PER_BUFFER = 200 };

static int16_t samples[BUFFER_SAMPLES];

static void halt(void) { exit(EXIT_FAILURE); }

static void finish(kws_spotter_t *spotter) {
    kws_detection_t found;
    kws_flush(spotter);
    for (;;) {
        const int status = kws_step(spotter, &found);
        if (status == KWS_IDLE) exit(EXIT_SUCCESS);
        if (status == KWS_DETECTED) puts(found.label);
    }
}

static size_t read_or_finish(kws_spotter_t *spotter, int16_t *buffer) {
    static unsigned polls;
    if (++polls % POLLS_PER_BUFFER) return 0;
    const size_t count = fread(buffer, sizeof *buffer, BUFFER_SAMPLES, stdin);
    if (!count) finish(spotter);
    return count;
}

#define read_microphone(buffer) read_or_finish(&spotter, buffer)

int main(void) {
#include "example.inc"
}
