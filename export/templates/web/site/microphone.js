// SPDX-License-Identifier: Apache-2.0
// A microphone joined to a spotter. spotter.d.ts describes it.

// The models were trained on unprocessed audio.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const MONO = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
const LONGEST_LAG_S = 2;

export async function listen(spotter, { onDetection, onArmed, onLevel, onLost, audio } = {}) {
  if (!globalThis.isSecureContext) {
    throw new DOMException("a microphone needs https:// or localhost", "SecurityError");
  }
  const context = new AudioContext(); // before any wait, while the click still counts
  let stream, capture;
  let armed = false;

  function stop() {
    if (capture) capture.port.onmessage = null;
    stream?.getTracks().forEach((track) => track.stop());
    if (context.state !== "closed") context.close();
  }

  function hear({ data: { samples, time } }) {
    // After the page was kept busy, a command from long ago is better dropped than obeyed.
    const stale = context.currentTime - time > LONGEST_LAG_S;
    if (stale) spotter.reset();
    const detections = stale ? [] : spotter.feed(samples, context.sampleRate);
    for (const detection of detections) {
      onDetection?.(detection);
      if (!capture.port.onmessage) return; // it called stop()
    }
    if (armed !== spotter.armed) {
      armed = spotter.armed;
      onArmed?.(armed);
    }
    onLevel?.(10 * Math.log10(samples.reduce((sum, x) => sum + x * x, 0) / samples.length));
  }

  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: { ...UNPROCESSED, ...audio } });
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    capture = new AudioWorkletNode(context, "capture", MONO);
    context.createMediaStreamSource(stream).connect(capture);
    await context.resume();
  } catch (error) {
    stop();
    throw error;
  }
  spotter.reset();
  capture.port.onmessage = hear;
  const [track] = stream.getAudioTracks();
  track.onended = () => {
    stop();
    onLost?.();
  };
  return { name: track.label, rate: context.sampleRate, stop };
}
