/* Runs an export on the file "input", and prints what happened as lines of a word and numbers.
 *
 *     step       samples, fed and then stepped until idle: each detection
 *     listen     samples, to kws_listen alone: each detection, and how much audio had been given
 *     features   frames of samples: the features of each
 *     scores     windows or blocks of features: what the first detector's network makes of each
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "kws_spotter.h"

typedef struct {
    unsigned long long instructions, worst;
} cost_t;

static kws_spotter_t spotter;
static cost_t feeding, stepping;
static unsigned long windows;
static unsigned long long given_samples;

/* The arguments and results of measured calls. */
static int16_t samples[KWS_FRAME_SAMPLES];
static size_t count;
static kws_detection_t found, kept[32];
static size_t kept_count;
static kws_status_t status;
static kws_selftest_t selftest_result;
static const int8_t *scores;

static void print_detection(const kws_detection_t *detection)
{
    printf("detection %llu %u %u %llu", (unsigned long long)detection->sample, detection->score,
           detection->full_score, given_samples);
    for (const char *c = detection->label; *c; c++) printf(" %d", (unsigned char)*c);
    putchar('\n');
}

/* Printing is left until after the measured call. */
static void keep_detection(const kws_detection_t *detection, void *context)
{
    (void)context;
    if (kept_count == sizeof kept / sizeof *kept) abort();
    kept[kept_count++] = *detection;
}

static kws_detector_t *first(void) { return spotter.pipeline.detectors; }
static kws_network_t *network(void) { return kws_detector_network(first()); }
static kws_window_detector_t *window(void) { return kws_detector_window(first()); }
static void listen(void) { kws_listen(&spotter, samples, count, keep_detection, NULL); }
static void selftest(void) { selftest_result = kws_selftest(&spotter); }
static void init(void) { kws_init(&spotter); }
static void feed(void) { kws_feed(&spotter, samples, count); }
static void step(void) { status = kws_step(&spotter, &found); }
static void step_network(void) { scores = kws_network_step(network()); }

static void measure(cost_t *cost, void (*call)(void))
{
    const uint32_t instructions = board_measure(call);
    cost->instructions += instructions;
    if (instructions > cost->worst) cost->worst = instructions;
}

static void print_bytes(const char *word, const int8_t *values, uint32_t length)
{
    fputs(word, stdout);
    for (uint32_t i = 0; i < length; i++) printf(" %d", values[i]);
    putchar('\n');
}

static void catch_up(void)
{
    do {
        const bool was_scoring = window() && window()->scoring;
        measure(&stepping, step);
        const bool next_begins = network()->layer == 0 && network()->position == 0;
        windows += was_scoring && (!window()->scoring || next_begins);
        if (status == KWS_DETECTED) print_detection(&found);
    } while (status != KWS_IDLE);
}

static void listen_to(FILE *input, bool in_steps)
{
    while ((count = fread(samples, sizeof *samples, KWS_STEP_SAMPLES, input)) > 0) {
        given_samples += count;
        kept_count = 0;
        measure(&feeding, in_steps ? feed : listen);
        for (size_t i = 0; i < kept_count; i++) print_detection(&kept[i]);
        if (in_steps) catch_up();
    }
    kws_flush(&spotter);
    catch_up();
}

static void print_features(FILE *input)
{
    const kws_features_t *stream = &spotter.pipeline.features;
    int8_t features[KWS_BANDS];
    while (fread(samples, sizeof samples, 1, input)) {
        kws_frontend_encode(stream->spec, samples, stream->spectrum, features);
        print_bytes("features", features, KWS_BANDS);
    }
}

static void print_scores(FILE *input)
{
    uint32_t frames = 0, outputs = 0;
    if (window()) {
        frames = window()->spec->window_frames, outputs = window()->spec->smoother.keywords + 2u;
    } else {
#if KWS_WITH_PHONES
        const kws_phone_detector_spec_t *spec = first()->as.phones.spec;
        frames = spec->block_frames, outputs = (uint32_t)kws_output_bytes(spec);
#endif
    }
    while (fread(kws_network_begin(network()), frames * KWS_BANDS, 1, input)) {
        do measure(&stepping, step_network);
        while (!scores);
        print_bytes("scores", scores, outputs);
    }
}

int main(int argc, char **argv)
{
    FILE *input = fopen("input", "rb");
    if (argc < 2 || !input) return 2;
    const char *mode = argv[argc - 1];
    board_init();
    board_measure(selftest);
    printf("selftest %d\n", (int)selftest_result);
    if (selftest_result != KWS_SELFTEST_PASSED) return 0;

    printf("init %lu\n", (unsigned long)board_measure(init));
    if (strcmp(mode, "step") == 0) listen_to(input, true);
    if (strcmp(mode, "listen") == 0) listen_to(input, false);
    if (strcmp(mode, "features") == 0) print_features(input);
    if (strcmp(mode, "scores") == 0) print_scores(input);
    printf("feed %llu %llu\n", feeding.instructions, feeding.worst);
    printf("step %llu %llu %lu\n", stepping.instructions, stepping.worst, windows);
    printf("memory %lu %lu\n", (unsigned long)sizeof spotter, (unsigned long)board_stack_bytes());
    return fclose(input);
}
