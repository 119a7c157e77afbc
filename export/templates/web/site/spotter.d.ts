// SPDX-License-Identifier: Apache-2.0

export interface Detection {
  label: string;
  /** Seconds into the audio at which it was decided. */
  time: number;
  /** From 0 to 1. */
  score: number;
}

/** One stream of audio. It needs no page, so it also runs in a worker. */
export class Spotter {
  private constructor();
  /** From the address or the bytes of spotter.wasm. By default it is beside this module. */
  static load(source?: string | URL | BufferSource): Promise<Spotter>;

  /** Every label that can be reported, with the wake words. */
  readonly words: readonly string[];
  readonly wakeWords: readonly string[];
  /** Whether a wake word has armed the other words. */
  readonly armed: boolean;
  /** Of the words that have none of their own. */
  readonly sensitivity: number;

  /** Takes any number of mono samples; floats run from -1 to 1. `rate` is 16000 by default. */
  feed(samples: Float32Array | Int16Array, rate?: number): Detection[];
  /** Ends the audio, returns its last words, and resets. */
  flush(): Detection[];
  /** Starts again at time zero. The settings stay. */
  reset(): void;
  /** From 0 (fewest false accepts) to 1 (fewest misses): of one word, or of the others. */
  setSensitivity(value: number, word?: string): void;
  /** Switches a word on, or with `false` off. */
  enable(word: string, enabled?: boolean): void;
}

export interface ListenOptions {
  onDetection?: (detection: Detection) => void;
  onArmed?: (armed: boolean) => void;
  /** Every 40 ms, in dB of full scale. It is -Infinity for a muted microphone. */
  onLevel?: (level: number) => void;
  /** The microphone was unplugged, or its permission withdrawn. Listening has stopped. */
  onLost?: () => void;
  /** Such as `deviceId`. Echo cancellation, noise suppression and gain control default to off. */
  audio?: MediaTrackConstraints;
}

export interface Microphone {
  readonly name: string;
  readonly rate: number;
  /** Releases the microphone. */
  stop(): void;
}

/**
 * Resets the spotter and feeds it from the microphone. Call it from a click.
 * It rejects as getUserMedia does, and on an insecure origin with a SecurityError.
 */
export function listen(spotter: Spotter, options?: ListenOptions): Promise<Microphone>;
