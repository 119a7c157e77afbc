// SPDX-License-Identifier: Apache-2.0
// The audio thread only copies: it posts blocks of about 40 ms to microphone.js.

const BLOCK_S = 0.04;

class Capture extends AudioWorkletProcessor {
  #samples = new Float32Array(Math.round(BLOCK_S * sampleRate));
  #count = 0;

  process([[channel = []]]) {
    for (const sample of channel) {
      this.#samples[this.#count++] = sample;
      if (this.#count === this.#samples.length) {
        this.port.postMessage({ samples: this.#samples, time: currentTime });
        this.#count = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
