/* SPDX-License-Identifier: Apache-2.0 */
/* Prints a line of JSON for each keyword in raw 16 kHz mono 16-bit audio:
 *
 *     arecord -q -t raw -f S16_LE -r 16000 | ./kws_stdin
 */
#include <stdio.h>

#include "kws_spotter.h"

static kws_spotter_t spotter;

static void print(const kws_detection_t *found, void *stream)
{
    fputs("{\"label\": \"", stream);
    for (const unsigned char *c = (const unsigned char *)found->label; *c; c++) {
        fprintf(stream, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    }
    fprintf(stream, "\", \"time\": %.3f, \"score\": %.3f}\n", (double)found->sample / KWS_RATE_HZ,
            (double)found->score / found->full_score);
    fflush(stream);
}

/* This machine has time to spare, so no word need wait for more audio. */
static void catch_up(void)
{
    while (kws_listen(&spotter, NULL, 0, print, stdout) != KWS_IDLE) continue;
}

int main(void)
{
    int16_t samples[KWS_STEP_SAMPLES];
    size_t count;

    const kws_selftest_t result = kws_selftest(&spotter);
    if (result != KWS_SELFTEST_PASSED || !kws_init(&spotter)) {
        fprintf(stderr, "self-test failed at stage %d\n", (int)result);
        return 1;
    }
    while ((count = fread(samples, sizeof *samples, KWS_STEP_SAMPLES, stdin)) > 0) {
        kws_listen(&spotter, samples, count, print, stdout);
        catch_up();
    }
    kws_flush(&spotter);
    catch_up();
    return ferror(stdin) != 0;
}
