// SPDX-License-Identifier: Apache-2.0
// Samples to words. spotter.d.ts describes each call.
import { RATE_HZ, Resampler } from "./resampler.js";

export { listen } from "./microphone.js";

const FULL_SCALE = 32768;
const LOUDEST = 16; // beyond any float audio, and far below 16-bit values held in floats

export class Spotter {
  #wasm;
  #found = [];
  #rate;
  #resampler;
  #sensitivity;

  static async load(source = new URL("spotter.wasm", import.meta.url)) {
    if (typeof source === "string" || source instanceof URL) {
      const response = await fetch(source);
      if (!response.ok) throw new Error(`${source} could not be fetched: ${response.status}`);
      source = await response.arrayBuffer();
    }
    const spotter = new Spotter();
    const detected = (label, time, score) =>
      spotter.#found.push({ label: spotter.#text(label), time, score });
    const { instance } = await WebAssembly.instantiate(source, { js: { detected } });
    spotter.#wasm = instance.exports;
    if (!spotter.#wasm.start()) throw new Error("spotter.wasm is damaged: it failed its self-test");
    const about = JSON.parse(spotter.#text(spotter.#wasm.about()));
    spotter.words = Object.freeze(about.words);
    spotter.wakeWords = Object.freeze(about.wakeWords);
    spotter.#sensitivity = about.sensitivity;
    return spotter;
  }

  get armed() {
    return Boolean(this.#wasm.armed());
  }

  get sensitivity() {
    return this.#sensitivity;
  }

  feed(samples, rate = RATE_HZ) {
    const floats = asFloats(samples);
    if (!Number.isInteger(rate) || rate < 8000 || rate > 384000) {
      throw new RangeError(`a rate is a whole number from 8000 to 384000, not ${rate}`);
    }
    if (rate !== this.#rate) this.#resampler = rate === RATE_HZ ? null : new Resampler(rate);
    this.#rate = rate;

    const audio = this.#resampler?.push(floats) ?? floats;
    const wasm = this.#wasm;
    const block = new Int16Array(wasm.memory.buffer, wasm.samples(), wasm.capacity());
    for (let at = 0; at < audio.length; at += block.length) {
      const count = Math.min(block.length, audio.length - at);
      for (let i = 0; i < count; i++) block[i] = as16Bit(audio[at + i]);
      wasm.listen(count);
    }
    return this.#found.splice(0);
  }

  flush() {
    this.#wasm.flush();
    this.reset();
    return this.#found.splice(0);
  }

  reset() {
    this.#wasm.reset();
    this.#rate = undefined;
  }

  setSensitivity(value, word) {
    if (typeof value !== "number" || !(value >= 0 && value <= 1)) {
      throw new RangeError(`a sensitivity is a number from 0 to 1, not ${value}`);
    }
    this.#wasm.setSensitivity(word === undefined ? 0 : this.#pointerTo(word), value);
    if (word === undefined) this.#sensitivity = value;
  }

  enable(word, enabled = true) {
    this.#wasm.enable(this.#pointerTo(word), Boolean(enabled));
  }

  #text(pointer) {
    const bytes = new Uint8Array(this.#wasm.memory.buffer, pointer);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  #pointerTo(word) {
    if (!this.words.includes(word)) {
      throw new RangeError(`there is no word "${word}": use ${this.words.join(", ")}`);
    }
    const pointer = this.#wasm.word();
    new Uint8Array(this.#wasm.memory.buffer).set(new TextEncoder().encode(`${word}\0`), pointer);
    return pointer;
  }
}

function asFloats(samples) {
  if (samples instanceof Int16Array) return new Float32Array(samples).map((x) => x / FULL_SCALE);
  if (!(samples instanceof Float32Array)) {
    throw new TypeError("samples are a Float32Array or an Int16Array");
  }
  if (!samples.every((x) => Math.abs(x) <= LOUDEST)) {
    throw new RangeError("float samples are numbers from -1 to 1");
  }
  return samples;
}

function as16Bit(sample) {
  return Math.max(-FULL_SCALE, Math.min(FULL_SCALE - 1, Math.round(sample * FULL_SCALE)));
}
