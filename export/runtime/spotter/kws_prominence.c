/* SPDX-License-Identifier: Apache-2.0 */
#include "kws_prominence.h"

static int steps_above(int peak, int side)
{
    const int steps = peak - side;
    if (steps < KWS_LEAST_STEPS) return KWS_LEAST_STEPS;
    return steps < KWS_FULL_STEPS ? steps : KWS_FULL_STEPS;
}

int kws_prominence(const kws_prominence_spec_t *spec, const kws_features_t *f, uint64_t end,
                   uint32_t frames)
{
    const uint32_t side = spec->side_frames, band = spec->first_band;
    if (!side) return KWS_FULL_PROMINENCE;
    const int peak = kws_features_peak(f, end, frames, band);
    return steps_above(peak, kws_features_peak(f, end - frames - side, side, band)) *
           steps_above(peak, kws_features_peak(f, end, side, band));
}
