/* Windows end on ticks, about 0.1 s apart, and one is scored per hop. When it is a candidate, the
 * ticks before it are scored from the history, and those after it as they arrive, until the scores
 * fall again. The detections depend on the audio alone, not on when it is fed or stepped.
 */
#include "kws_spotter.h"

#include <string.h>

enum {
    OVERLAP_SAMPLES = KWS_FRAME_SAMPLES - KWS_STEP_SAMPLES,
    TICK_SAMPLES = KWS_TICK_FRAMES * KWS_STEP_SAMPLES
};

static uint32_t ticks_to_next_hop(const kws_spotter_t *s)
{
    return (KWS_HOP_SAMPLES - s->hop_phase + TICK_SAMPLES - 1) / TICK_SAMPLES;
}

static void rewind_audio(kws_spotter_t *s)
{
    kws_smoother_init(&s->smoother);
    memset(&s->talk, 0, sizeof s->talk);
    memset(s->frame, 0, sizeof s->frame);
    memset(s->codes, KWS_SILENT_CODE, sizeof s->codes);
    s->filled = OVERLAP_SAMPLES;
    s->heard_samples = s->tick = 0;
    s->tail_samples = s->next_row = s->fresh_frames = s->hop_phase = s->candidates = 0;
    s->flushing = s->scoring = false;
    s->ticks_due = ticks_to_next_hop(s);
}

bool kws_init(kws_spotter_t *s)
{
    rewind_audio(s);
    return kws_network_init(&s->network);
}

static uint32_t room_in_frame(const kws_spotter_t *s, size_t wanted)
{
    const uint32_t room = KWS_FRAME_SAMPLES - s->filled;
    return wanted < room ? (uint32_t)wanted : room;
}

static void added_to_frame(kws_spotter_t *s, uint32_t count)
{
    s->filled += count;
    if (s->filled < KWS_FRAME_SAMPLES) return;
    kws_frontend_encode(&s->frontend, s->frame, s->codes[s->next_row]);
    s->next_row = (s->next_row + 1) % KWS_HISTORY_FRAMES;
    s->fresh_frames++;
    memmove(s->frame, s->frame + KWS_STEP_SAMPLES, OVERLAP_SAMPLES * sizeof *s->frame);
    s->filled = OVERLAP_SAMPLES;
}

size_t kws_feed(kws_spotter_t *s, const int16_t *samples, size_t count)
{
    size_t taken = 0;
    while (taken < count && !s->flushing && s->fresh_frames < KWS_BACKLOG_FRAMES) {
        const uint32_t part = room_in_frame(s, count - taken);
        memcpy(s->frame + s->filled, samples + taken, part * sizeof *samples);
        added_to_frame(s, part);
        taken += part;
    }
    s->heard_samples += taken;
    return taken;
}

void kws_flush(kws_spotter_t *s)
{
    if (!s->flushing) s->tail_samples = KWS_WINDOW_SAMPLES;
    s->flushing = true;
}

/* Holding the last value is silence to the front end, with no click from a DC offset. */
static void extend_tail(kws_spotter_t *s)
{
    const int16_t last = s->frame[(s->filled + KWS_FRAME_SAMPLES - 1) % KWS_FRAME_SAMPLES];
    const uint32_t part = room_in_frame(s, s->tail_samples);
    for (uint32_t i = 0; i < part; i++) s->frame[s->filled + i] = last;
    s->tail_samples -= part;
    added_to_frame(s, part);
}

/* The window that ends one tick before the oldest candidate so far. */
static void begin_window(kws_spotter_t *s)
{
    const uint32_t age = s->fresh_frames + s->candidates * KWS_TICK_FRAMES + KWS_WINDOW_FRAMES;
    const uint32_t first = (s->next_row + KWS_HISTORY_FRAMES - age) % KWS_HISTORY_FRAMES;
    int8_t *window = kws_network_begin(&s->network);
    for (uint32_t row = 0; row < KWS_WINDOW_FRAMES; row++) {
        memcpy(window + row * KWS_BANDS, s->codes[(first + row) % KWS_HISTORY_FRAMES], KWS_BANDS);
    }
    if (!s->candidates) kws_talk_measure(&s->talk, window);
    s->scoring = true;
}

static void end_window(kws_spotter_t *s, const int8_t *scores)
{
    if (!s->candidates) s->amid_talk = kws_talk_hear(&s->talk, s->tick, scores[KWS_KEYWORDS] + 128);
    bool candidate = false;
    for (int k = 0; k < KWS_KEYWORDS; k++) {
        s->scores[s->candidates][k] = (uint8_t)(scores[k] + 128);
        candidate |= scores[k] + 128 >= KWS_GATE_SCORE;
    }
    if (candidate && ++s->candidates < s->ticks_due) {
        begin_window(s);
    } else {
        s->scoring = false;
        s->ticks_due = s->candidates ? 1 : ticks_to_next_hop(s);
    }
}

static kws_status_t smooth_oldest_candidate(kws_spotter_t *s, kws_detection_t *detection)
{
    const uint32_t back = --s->candidates;
    const int keyword = kws_smoother_push(&s->smoother, s->tick - back, s->scores[back], s->amid_talk);
    if (keyword == KWS_NO_KEYWORD) return KWS_BUSY;

    const uint64_t sample = s->tick * TICK_SAMPLES; /* past the end of the audio in a flush */
    detection->label = kws_labels[keyword];
    detection->sample = sample < s->heard_samples ? sample : s->heard_samples;
    detection->keyword = (uint16_t)keyword;
    detection->score = kws_smoother_sum(&s->smoother, keyword);
    return KWS_DETECTED;
}

kws_status_t kws_step(kws_spotter_t *s, kws_detection_t *detection)
{
    if (s->scoring) {
        const int8_t *scores = kws_network_step(&s->network);
        if (scores) end_window(s, scores);
    } else if (s->candidates) {
        return smooth_oldest_candidate(s, detection);
    } else if (s->fresh_frames >= s->ticks_due * KWS_TICK_FRAMES) {
        s->fresh_frames -= s->ticks_due * KWS_TICK_FRAMES;
        s->tick += s->ticks_due;
        s->hop_phase = (s->hop_phase + s->ticks_due * TICK_SAMPLES) % KWS_HOP_SAMPLES;
        begin_window(s);
    } else if (s->tail_samples) {
        extend_tail(s);
    } else {
        if (s->flushing) rewind_audio(s);
        return KWS_IDLE;
    }
    return KWS_BUSY;
}
