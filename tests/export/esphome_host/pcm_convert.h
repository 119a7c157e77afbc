// Stands in for the header of esp-audio-libs: 32-bit samples to 16 bits, at a gain of 1.
#pragma once

#include <cassert>
#include <cmath>
#include <cstring>

#include "gain.h"

namespace esp_audio_libs::pcm_convert {

inline void copy_frames_with_gain(const uint8_t *from, uint8_t *to, size_t from_bytes, size_t from_channels,
                                  size_t to_bytes, const uint8_t *channel_map, size_t to_channels,
                                  gain::LinearGain gain, size_t frames) {
  assert(from_bytes == 4 && to_bytes == 2 && std::ldexp(gain.mantissa_q31, gain.exponent - 31) == 1);
  for (size_t frame = 0; frame < frames; frame++, from += from_channels * from_bytes) {
    for (size_t channel = 0; channel < to_channels; channel++, to += to_bytes)
      std::memcpy(to, from + (channel_map[channel] + 1) * from_bytes - to_bytes, to_bytes);
  }
}

}  // namespace esp_audio_libs::pcm_convert
