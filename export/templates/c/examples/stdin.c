/* Prints a line of JSON for each keyword in raw 16 kHz mono 16-bit audio:
 *
 *     arecord -q -t raw -f S16_LE -r 16000 | ./kws_stdin
 */
#include <stdio.h>

#include "kws_spotter.h"

static kws_spotter_t spotter;

static void print(const kws_detection_t *found)
{
    fputs("{\"label\": \"", stdout);
    for (const unsigned char *c = (const unsigned char *)found->label; *c; c++) {
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    }
    printf("\", \"time\": %.3f, \"score\": %.3f}\n", (double)found->sample / KWS_RATE_HZ,
           (double)found->score / KWS_FULL_SCORE);
    fflush(stdout);
}

static void catch_up(void)
{
    kws_detection_t found;
    kws_status_t status;
    while ((status = kws_step(&spotter, &found)) != KWS_IDLE) {
        if (status == KWS_DETECTED) print(&found);
    }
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
        kws_feed(&spotter, samples, count); /* takes them all, since we always catch up */
        catch_up();
    }
    kws_flush(&spotter);
    catch_up();
    return ferror(stdin) != 0;
}
