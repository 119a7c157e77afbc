// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace esphome::kws_spotter {

/// Half a second of audio, from the microphone's task to the main loop. Neither ever waits.
class SampleQueue {
 public:
  /// For the microphone's task. A block that does not fit is dropped.
  void push(const uint8_t *bytes, size_t count) {
    const uint32_t end = this->end_;
    if (count > CAPACITY - (end - this->begin_)) {
      this->overflowed_ = 1;
      return;
    }
    for (size_t i = 0; i < count; i++)
      memcpy(&this->ring_[(end + i) % CAPACITY], bytes + 2 * i, 2);
    this->end_ = end + count;
  }

  /// For the main loop, as are the rest.
  size_t pop(int16_t *samples, size_t most) {
    const uint32_t begin = this->begin_;
    const size_t count = std::min<size_t>(most, this->end_ - begin);
    for (size_t i = 0; i < count; i++)
      samples[i] = this->ring_[(begin + i) % CAPACITY];
    this->begin_ = begin + count;
    return count;
  }

  bool overflowed() const { return this->overflowed_; }

  void clear() {
    this->begin_ = this->end_.load();
    this->overflowed_ = 0;
  }

 protected:
  static constexpr uint32_t CAPACITY = 8192;  // a power of two, so that the counts may wrap

  int16_t ring_[CAPACITY];
  std::atomic<uint32_t> begin_{0}, end_{0}, overflowed_{0};
};

}  // namespace esphome::kws_spotter
