// SPDX-License-Identifier: Apache-2.0
#include "spotter.h"

#include <cmath>

#include "esphome/core/hal.h"
#include "esphome/core/log.h"

namespace esphome::kws_spotter {

static const char *const TAG = "kws_spotter";
static constexpr uint32_t SLICE_MS = 10;  // after which the other components have their turn
static constexpr uint32_t LONGEST_SILENCE = 10 * KWS_RATE_HZ;

// The runtime starts here, since on_boot and restored switches may change its settings before setup().
Spotter::Spotter(microphone::MicrophoneSource *source, bool start_on_boot)
    : source_(source), running_(start_on_boot) {
  this->selftest_ = kws_selftest(&this->runtime_);
  if (this->selftest_ == KWS_SELFTEST_PASSED) {
    kws_init(&this->runtime_);
  } else {
    this->runtime_.pipeline = {};  // no words, so the actions do nothing
  }
}

void Spotter::setup() {
  if (this->selftest_ != KWS_SELFTEST_PASSED) {
    ESP_LOGE(TAG, "The self-test failed at stage %d", static_cast<int>(this->selftest_));
    this->mark_failed(LOG_STR("self-test failed"));
    return;
  }
  this->source_->add_data_callback(
      [this](const std::vector<uint8_t> &bytes) { this->queue_.push(bytes.data(), bytes.size() / 2); });
}

void Spotter::dump_config() {
  ESP_LOGCONFIG(TAG, "Keyword spotter:\n  Model: %u bytes\n  RAM: %u bytes", unsigned{KWS_BLOB_BYTES},
                unsigned{sizeof *this});
}

void Spotter::loop() {
  bool busy = false;
  if (this->running_) {
    this->source_->start();  // here, where the microphone is sure to be set up
    busy = this->listen_();
  } else {
    this->source_->stop();
    this->queue_.clear();
  }
  busy ? this->hurry_.start() : this->hurry_.stop();
  this->report_();
}

void Spotter::stop() {
  this->running_ = false;
  this->detections_.clear();
  if (this->selftest_ == KWS_SELFTEST_PASSED)
    this->forget_audio_();
}

void Spotter::set_sensitivity(float value, const char *word) {
  if (!(value >= 0 && value <= 1) || !kws_set_sensitivity(&this->runtime_, word, lroundf(value * KWS_MOST_SENSITIVE)))
    ESP_LOGW(TAG, "Sensitivity %.2f was not set: it runs from 0 to 1, for a word of this export", value);
}

// One slice. True if work remains.
bool Spotter::listen_() {
  if (this->queue_.overflowed()) {
    ESP_LOGW(TAG, "Audio was lost: another component blocked the loop, or this model is too slow here");
    this->status_momentary_warning("audio_lost");
    this->forget_audio_();
  }
  // Automations may call the runtime, so they wait until it has returned.
  const auto keep = [](const kws_detection_t *found, void *self) {
    static_cast<Spotter *>(self)->detections_.push_back(*found);
  };
  const uint32_t began = millis();
  do {
    int16_t samples[KWS_STEP_SAMPLES];
    const size_t count = this->queue_.pop(samples, KWS_STEP_SAMPLES);
    this->watch_for_silence_(samples, count);
    if (kws_listen(&this->runtime_, samples, count, keep, this) == KWS_IDLE && count == 0)
      return false;
  } while (this->detections_.empty() && millis() - began < SLICE_MS);
  return true;
}

void Spotter::report_() {
  while (!this->detections_.empty()) {  // an automation that stops the spotter empties it
    const kws_detection_t found = this->detections_.front();
    this->detections_.erase(this->detections_.begin());
    const float score = static_cast<float>(found.score) / found.full_score;
    ESP_LOGD(TAG, "Heard '%s' (%.2f)", found.label, score);
    this->detected_callbacks_.call(found.label, score);
  }
  if (this->reported_armed_ != this->is_armed()) {
    this->reported_armed_ = this->is_armed();
    (this->reported_armed_ ? this->armed_trigger_ : this->disarmed_trigger_).trigger();
  }
}

void Spotter::forget_audio_() {
  this->queue_.clear();
  kws_pipeline_reset(&this->runtime_.pipeline);
}

void Spotter::watch_for_silence_(const int16_t *samples, size_t count) {
  if (std::any_of(samples, samples + count, [](int16_t sample) { return sample != 0; })) {
    this->silent_samples_ = 0;
  } else if (this->silent_samples_ < LONGEST_SILENCE && (this->silent_samples_ += count) >= LONGEST_SILENCE) {
    ESP_LOGW(TAG, "The microphone gives only zeros: it is muted, or its pins or channel are wrong");
  }
}

}  // namespace esphome::kws_spotter
