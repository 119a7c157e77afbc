/* probe BLOB: loads it, and obeys standard input, a line of tab-separated fields at a time.
 *
 *     listen FILE            its samples: each detection
 *     flush                  each detection
 *     sensitivity WORD N     and `enable WORD N`, `add LABEL PHONES` and `armed`: the result
 *     template               the first detector's last: its limit, wait, terms and weights
 *     search FILE            rows of logits and embeddings, through that detector: each match
 *     word DETECTOR LABEL    a word for an arbiter of its own, which the next three drive
 *     offer WORD START END SCORE EASED, and `veto` alike
 *     release NOW            each word that is decided
 */
#include <string.h>

#include "files.h"

static kws_pipeline_t pipeline;
static kws_word_t words[16];
static uint32_t word_count;
static kws_vocabulary_t vocabulary;
static kws_arbiter_t arbiter = {.vocabulary = &vocabulary};

static char *field(void) { return strtok(NULL, "\t\n"); }
static int number(void) { return atoi(field()); }
static kws_phone_detector_t *phones(void) { return &pipeline.detectors->as.phones; }

static void print(const kws_detection_t *found, void *context)
{
    (void)context;
    printf("detection\t%s\t%llu\t%d\t%d\n", found->label, (unsigned long long)found->sample,
           found->score, found->full_score);
}

static void catch_up(void)
{
    while (kws_pipeline_listen(&pipeline, NULL, 0, print, NULL) != KWS_IDLE) continue;
}

static void print_template(void)
{
    const kws_chain_t *chain = &phones()->search.chains[phones()->search.chain_count - 1];
    printf("template\t%d\t%d", chain->usual_limit, chain->wait_frames);
    for (uint32_t i = 0; i < chain->said.count; i++) {
        const uint32_t width = phones()->spec->costs.embedding;
        printf("\t%d\t%d", chain->said.terms[i].bias, chain->said.terms[i].word_limit);
        for (uint32_t k = 0; k < width; k++) printf("\t%d", chain->said.weights[i * width + k]);
    }
    putchar('\n');
}

static void search(kws_bytes_t rows)
{
    kws_phone_detector_t *d = phones();
    for (uint32_t k = 0; k < d->word_count; k++) {
        d->words[k].tuning = (kws_tuning_t){d->words[k].sensitivity, true, false};
    }
    kws_phone_detector_tune(d);
    const uint32_t logits = d->spec->costs.logits, width = logits + d->spec->costs.embedding;
    for (uint32_t frame = 0; frame < rows.size / width; frame++) {
        const int8_t *row = kws_at(rows.data, frame * width);
        kws_frame_costs_put(&d->costs, frame, row, row + logits);
        while (kws_search_is_behind(&d->search, frame + 1)) {
            kws_match_t m;
            if (!kws_search_step(&d->search, &m)) continue;
            printf("match\t%s\t%d\t%d\t%d\t%d\t%d\n", d->words[m.keyword].label, (int)m.start,
                   (int)m.end, (int)m.due, m.margin, m.score);
        }
    }
}

static void arbitrate(const char *command)
{
    kws_sighting_t sighting = {.full_score = 1000};
    arbiter.spec = pipeline.decider.arbiter.spec;
    if (!strcmp(command, "release")) {
        for (const int now = number(); kws_arbiter_release(&arbiter, now, &sighting);) {
            printf("released\t%s\t%d\n", sighting.word->label, now);
        }
        return;
    }
    sighting.word = &words[number()];
    sighting.start = number(), sighting.end = number();
    sighting.score = (uint16_t)number(), sighting.eased = number();
    (strcmp(command, "veto") ? kws_arbiter_offer : kws_arbiter_veto)(&arbiter, &sighting);
}

static void obey(const char *command)
{
    if (!strcmp(command, "listen") || !strcmp(command, "search")) {
        const kws_bytes_t file = read_file(field());
        if (*command == 's') search(file);
        else kws_pipeline_listen(&pipeline, file.data, file.size / 2, print, NULL), catch_up();
        free((void *)file.data);
    } else if (!strcmp(command, "flush")) {
        kws_pipeline_flush(&pipeline);
        catch_up();
    } else if (!strcmp(command, "sensitivity")) {
        const char *word = field();
        if (*word == '*') word = NULL;
        printf("result\t%d\n", kws_pipeline_set_sensitivity(&pipeline, word, number()));
    } else if (!strcmp(command, "enable")) {
        const char *word = field();
        printf("result\t%d\n", kws_pipeline_enable(&pipeline, word, number()));
    } else if (!strcmp(command, "add")) {
        const char *label = field();
        printf("result\t%d\n", (int)kws_pipeline_add_keyword(&pipeline, label, field()));
    } else if (!strcmp(command, "armed")) {
        printf("result\t%d\n", kws_pipeline_armed(&pipeline));
    } else if (!strcmp(command, "template")) {
        print_template();
    } else if (!strcmp(command, "word")) {
        const uint16_t detector = (uint16_t)number();
        kws_vocabulary_add(&vocabulary, detector, &words[word_count++], field());
    } else {
        arbitrate(command);
    }
}

int main(int argc, char **argv)
{
    static kws_bytes_t blob;
    static char script[1 << 20], *memory; /* labels must stay where they are */
    if (argc != 2) return 2;
    blob = read_file(argv[1]);
    const size_t bytes = kws_pipeline_memory_bytes(&blob, 1);
    if (bytes) memset(memory = malloc(bytes), 0xA5, bytes);
    const kws_error_t error = kws_pipeline_load(&pipeline, &blob, 1, memory, bytes);
    printf("loaded\t%d\n", (int)error);
    if (error) return 0;
    if (kws_pipeline_selftest(&pipeline) != KWS_SELFTEST_PASSED) abort();
    const char *const end = script + sizeof script;
    for (char *line = script, *next; fgets(line, (int)(end - line), stdin); line = next) {
        next = line + strlen(line) + 1;
        obey(strtok(line, "\t\n"));
    }
    return 0;
}
