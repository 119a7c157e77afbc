/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_quiet.h"

#define CELL 4 /* frames by as many bands, over which noise averages out */

static int32_t sum_of_cell(const int8_t *first, uint32_t bands)
{
    int32_t sum = 0;
    for (uint32_t frame = 0; frame < CELL; frame++) {
        const int8_t *row = first + frame * bands;
        sum += row[0] + row[1] + row[2] + row[3];
    }
    return sum;
}

/* No two cells in a row rise far above the mean of their bands. */
KWS_COLD
bool kws_is_quiet(const kws_quiet_spec_t *spec, const int8_t *window, uint32_t frames,
                  uint32_t bands, int8_t peak)
{
    const int32_t rows = (int32_t)(frames / CELL);
    if (peak > spec->loudest_feature || rows < 2 || bands < CELL) return false;
    for (uint32_t band = 0; band + CELL <= bands; band += CELL) {
        int32_t total = 0, previous = 0, highest = INT32_MIN;
        for (uint32_t frame = frames % CELL; frame < frames; frame += CELL) {
            const int32_t cell = sum_of_cell(window + frame * bands + band, bands);
            if (frame >= CELL && previous + cell > highest) highest = previous + cell;
            total += cell, previous = cell;
        }
        if (rows * highest - 2 * total >= rows * 2 * CELL * CELL * spec->rise_steps) return false;
    }
    return true;
}
