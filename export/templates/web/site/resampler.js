// SPDX-License-Identifier: Apache-2.0
// A stream at any rate to one at 16 kHz. Not every browser will resample a microphone.

export const RATE_HZ = 16000;
const ZERO_CROSSINGS = 32; // of the sinc, on each side
const BANDWIDTH = 0.96; // of the lower Nyquist frequency

const gcd = (a, b) => (b ? gcd(b, a % b) : a);
const sinc = (x) => (x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1);
const blackman = (x) => 0.42 + 0.5 * Math.cos(Math.PI * x) + 0.08 * Math.cos(2 * Math.PI * x);

export class Resampler {
  #filters; // one for each fraction of an input sample on which an output can fall
  #stride; // between outputs, in those fractions
  #position = 0; // of the next output's first tap in #waiting, likewise
  #waiting;

  constructor(rate) {
    const phases = RATE_HZ / gcd(rate, RATE_HZ);
    const cutoff = BANDWIDTH * Math.min(1, RATE_HZ / rate);
    const reach = Math.ceil(ZERO_CROSSINGS / cutoff);
    const tap = (offset) => cutoff * sinc(cutoff * offset) * blackman(offset / reach);
    this.#filters = Array.from({ length: phases }, (_, phase) =>
      Float32Array.from({ length: 2 * reach }, (_, i) => tap(i + 1 - reach - phase / phases)),
    );
    this.#stride = (rate * phases) / RATE_HZ;
    this.#waiting = new Float32Array(reach - 1);
  }

  push(samples) {
    const input = new Float32Array(this.#waiting.length + samples.length);
    input.set(this.#waiting);
    input.set(samples, this.#waiting.length);

    const phases = this.#filters.length;
    const end = (input.length - this.#filters[0].length + 1) * phases;
    const count = Math.max(0, Math.ceil((end - this.#position) / this.#stride));
    const output = new Float32Array(count);
    for (let n = 0; n < count; n++, this.#position += this.#stride) {
      const filter = this.#filters[this.#position % phases];
      const first = Math.floor(this.#position / phases);
      let sum = 0;
      for (let i = 0; i < filter.length; i++) sum += filter[i] * input[first + i];
      output[n] = sum;
    }
    this.#waiting = input.slice(Math.floor(this.#position / phases));
    this.#position %= phases;
    return output;
  }
}
