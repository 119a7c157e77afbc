// Two exports in one C++ program. `eager` is stepped until idle after each block; `lazy` only when
// it refuses samples, which it does once its events have no room. Each hears the audio twice,
// with a flush between.
#include <cstdio>
#include <vector>

#include "eager_spotter.h"
#include "lazy_spotter.h"

static eager_spotter_t eager;
static lazy_spotter_t lazy;

template <class Spotter, class Status, class Detection>
static bool stepped(Status (*step)(Spotter *, Detection *), Spotter *spotter, const char *name)
{
    Detection found;
    const int status = step(spotter, &found);
    if (status == EAGER_DETECTED) {
        std::printf("%s %s,%ld,%d\n", name, found.label, long(found.sample), found.score);
    }
    return status != EAGER_IDLE;
}

int main()
{
    std::vector<int16_t> audio(1 << 20);
    audio.resize(std::fread(audio.data(), sizeof(int16_t), audio.size(), stdin));
    eager_init(&eager);
    lazy_init(&lazy);
    for (int round = 0; round < 2; round++) {
        for (size_t at = 0, block = 0; at < audio.size(); block = (block * 7 + 1) % 997) {
            at += eager_feed(&eager, &audio[at], std::min(block, audio.size() - at));
            while (stepped(eager_step, &eager, "eager")) continue;
        }
        for (size_t at = 0; at < audio.size(); stepped(lazy_step, &lazy, "lazy")) {
            at += lazy_feed(&lazy, &audio[at], audio.size() - at);
        }
        eager_flush(&eager);
        lazy_flush(&lazy);
        while (stepped(eager_step, &eager, "eager")) continue;
        while (stepped(lazy_step, &lazy, "lazy")) continue;
    }
}
