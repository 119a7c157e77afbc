/* Runs an export on the file "input", and prints what happened as lines of a word and numbers.
 *
 *     listen   samples: each detection
 *     codes    windows of samples: the codes of each
 *     scores   windows of codes: the scores of each
 */
#include <stdio.h>
#include <string.h>

#include "board.h"
#include "kws_spotter.h"

typedef struct {
    unsigned long long instructions, worst;
} cost_t;

static kws_spotter_t spotter;
static cost_t feeding, stepping;
static unsigned long windows;

/* The arguments and results of measured calls. */
static int16_t samples[KWS_WINDOW_SAMPLES];
static size_t count;
static kws_detection_t found;
static kws_status_t status;
static kws_selftest_t verdict;
static const int8_t *scores;

static void selftest(void) { verdict = kws_selftest(&spotter); }
static void feed(void) { kws_feed(&spotter, samples, count); }
static void step(void) { status = kws_step(&spotter, &found); }
static void step_network(void) { scores = kws_network_step(&spotter.network); }

static void measure(cost_t *cost, void (*call)(void))
{
    const uint32_t instructions = board_measure(call);
    cost->instructions += instructions;
    if (instructions > cost->worst) cost->worst = instructions;
}

static void print_bytes(const char *word, const int8_t *values, int length)
{
    fputs(word, stdout);
    for (int i = 0; i < length; i++) printf(" %d", values[i]);
    putchar('\n');
}

static void catch_up(void)
{
    do {
        measure(&stepping, step);
        windows += spotter.scoring && spotter.network.layer == 0 && spotter.network.position == 0;
        if (status == KWS_DETECTED) {
            printf("detection %u %llu %u\n", found.keyword, (unsigned long long)found.sample,
                   found.score);
        }
    } while (status != KWS_IDLE);
}

static void listen_to(FILE *input)
{
    while ((count = fread(samples, sizeof *samples, KWS_STEP_SAMPLES, input)) > 0) {
        measure(&feeding, feed);
        catch_up();
    }
    kws_flush(&spotter);
    catch_up();
}

static void print_codes(FILE *input)
{
    int8_t codes[KWS_BANDS];
    while (fread(samples, sizeof samples, 1, input)) {
        for (int frame = 0; frame < KWS_WINDOW_FRAMES; frame++) {
            kws_frontend_encode(&spotter.frontend, samples + frame * KWS_STEP_SAMPLES, codes);
            print_bytes("codes", codes, KWS_BANDS);
        }
    }
}

static void print_scores(FILE *input)
{
    while (fread(kws_network_begin(&spotter.network), KWS_WINDOW_FRAMES * KWS_BANDS, 1, input)) {
        do measure(&stepping, step_network);
        while (!scores);
        print_bytes("scores", scores, KWS_LABELS);
    }
}

int main(int argc, char **argv)
{
    FILE *input = fopen("input", "rb");
    if (argc != 2 || !input) return 2;
    board_init();
    board_measure(selftest);
    printf("selftest %d\n", (int)verdict);
    if (verdict != KWS_SELFTEST_PASSED) return 0;

    kws_init(&spotter);
    if (strcmp(argv[1], "listen") == 0) listen_to(input);
    if (strcmp(argv[1], "codes") == 0) print_codes(input);
    if (strcmp(argv[1], "scores") == 0) print_scores(input);
    printf("feed %llu %llu\n", feeding.instructions, feeding.worst);
    printf("step %llu %llu %lu\n", stepping.instructions, stepping.worst, windows);
    printf("memory %lu %lu\n", (unsigned long)sizeof spotter, (unsigned long)board_stack_bytes());
    return fclose(input);
}
