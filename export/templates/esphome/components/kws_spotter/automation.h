// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstring>
#include <string>

#include "spotter.h"

namespace esphome::kws_spotter {

class DetectedTrigger : public Trigger<std::string, float> {
 public:
  DetectedTrigger(Spotter *spotter, const char *only) : only_(only) {
    spotter->add_on_detected_callback([this](const char *word, float score) {
      if (this->only_ == nullptr || strcmp(word, this->only_) == 0)
        this->trigger(word, score);
    });
  }

 protected:
  const char *only_;
};

template<typename... Ts> class StartAction : public Action<Ts...>, public Parented<Spotter> {
 public:
  void play(const Ts &...x) override { this->parent_->start(); }
};

template<typename... Ts> class StopAction : public Action<Ts...>, public Parented<Spotter> {
 public:
  void play(const Ts &...x) override { this->parent_->stop(); }
};

template<typename... Ts> class WordAction : public Action<Ts...>, public Parented<Spotter> {
 public:
  void set_word(const char *word) { this->word_ = word; }

 protected:
  const char *word_{nullptr};
};

template<typename... Ts> class EnableWordAction : public WordAction<Ts...> {
 public:
  void play(const Ts &...x) override { kws_enable(this->parent_->runtime(), this->word_, true); }
};

template<typename... Ts> class DisableWordAction : public WordAction<Ts...> {
 public:
  void play(const Ts &...x) override { kws_enable(this->parent_->runtime(), this->word_, false); }
};

template<typename... Ts> class SetSensitivityAction : public WordAction<Ts...> {
 public:
  TEMPLATABLE_VALUE(float, sensitivity)
  void play(const Ts &...x) override { this->parent_->set_sensitivity(this->sensitivity_.value(x...), this->word_); }
};

template<typename... Ts> class IsRunningCondition : public Condition<Ts...>, public Parented<Spotter> {
 public:
  bool check(const Ts &...x) override { return this->parent_->is_running(); }
};

template<typename... Ts> class IsArmedCondition : public Condition<Ts...>, public Parented<Spotter> {
 public:
  bool check(const Ts &...x) override { return this->parent_->is_armed(); }
};

}  // namespace esphome::kws_spotter
