#pragma once

#include <fstream>
#include <iostream>
#include <thread>

#include "esphome/components/microphone/microphone.h"
#include "esphome/core/automation.h"
#include "esphome/core/component.h"

namespace esphome::scripted {

// Obeys the lines of standard input. "play FILE" gives 16 ms of 32-bit stereo at each turn of the
// main loop, from another thread, as I2S does. "flood FILE" gives it all while the loop stands
// still. Other lines go to on_command.
class Scripted : public microphone::Microphone, public Component {
 public:
  void setup() override {
    this->audio_stream_info_ = audio::AudioStreamInfo(32, 2, 16000);
    this->hurry_.start();
  }
  void start() override { this->listeners_++; }
  void stop() override { this->listeners_--; }
  Trigger<std::string> *command_trigger() { return &this->command_; }

  void loop() override {
    this->state_ = this->listeners_ ? microphone::STATE_RUNNING : microphone::STATE_STOPPED;
    if (this->speaker_.joinable())
      this->speaker_.join();
    std::string line;
    if (this->file_) {
      this->speaker_ = std::thread([this] { this->give_block_(); });
    } else if (!std::getline(std::cin, line)) {
      exit(0);
    } else if (line.starts_with("play ") || line.starts_with("flood ")) {
      this->file_ = std::ifstream(line.substr(line.find(' ') + 1));
      while (line[0] == 'f' && this->file_)
        this->give_block_();
    } else {
      this->command_.trigger(line);
    }
  }

 protected:
  void give_block_() {
    std::vector<uint8_t> block(this->audio_stream_info_.ms_to_bytes(16));
    block.resize(this->file_.read(reinterpret_cast<char *>(block.data()), block.size()).gcount());
    if (this->is_running())
      this->data_callbacks_.call(block);
  }

  int listeners_{0};
  std::ifstream file_{""};
  std::thread speaker_;
  HighFrequencyLoopRequester hurry_;
  Trigger<std::string> command_;
};

}  // namespace esphome::scripted
