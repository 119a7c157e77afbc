// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "esphome/components/microphone/microphone_source.h"
#include "esphome/core/automation.h"
#include "esphome/core/component.h"
#include "esphome/core/helpers.h"
#include "kws_spotter.h"
#include "sample_queue.h"

namespace esphome::kws_spotter {

/// Listens in slices of the main loop, so automations may call any of this without a lock.
class Spotter : public Component {
 public:
  Spotter(microphone::MicrophoneSource *source, bool start_on_boot);

  void setup() override;
  void loop() override;
  void dump_config() override;
  float get_setup_priority() const override { return setup_priority::PROCESSOR; }

  void start() { this->running_ = true; }
  /// Forgets the audio so far, and disarms. The settings stay.
  void stop();
  bool is_running() const { return this->running_ && !this->is_failed(); }
  bool is_armed() const { return kws_armed(&this->runtime_); }

  /// From 0 to 1: of one word, or of every word that has none of its own.
  void set_sensitivity(float value, const char *word = nullptr);
  /// For lambdas that call kws_spotter.h.
  kws_spotter_t *runtime() { return &this->runtime_; }

  template<typename F> void add_on_detected_callback(F &&callback) {
    this->detected_callbacks_.add(std::forward<F>(callback));
  }
  Trigger<> *armed_trigger() { return &this->armed_trigger_; }
  Trigger<> *disarmed_trigger() { return &this->disarmed_trigger_; }

 protected:
  bool listen_();
  void report_();
  void forget_audio_();
  void watch_for_silence_(const int16_t *samples, size_t count);

  microphone::MicrophoneSource *source_;
  bool running_;
  bool reported_armed_{false};
  kws_selftest_t selftest_;
  uint32_t silent_samples_{0};
  HighFrequencyLoopRequester hurry_;
  std::vector<kws_detection_t> detections_;
  CallbackManager<void(const char *, float)> detected_callbacks_;
  Trigger<> armed_trigger_, disarmed_trigger_;
  SampleQueue queue_;
  kws_spotter_t runtime_;
};

}  // namespace esphome::kws_spotter
