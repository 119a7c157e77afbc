// SPDX-License-Identifier: Apache-2.0
// Prints the keywords that the microphone of an Arduino Nano 33 BLE Sense hears.
#include <PDM.h>
#include <kws_spotter.h>

static kws_spotter_t spotter;

// 128 ms of audio, written by the microphone's interrupt and read by loop().
static const uint32_t RING_SAMPLES = 2048;
static volatile int16_t ring[RING_SAMPLES];
static volatile uint32_t written;
static uint32_t consumed;

static void onAudio() {
  static int16_t block[256];
  while (PDM.available() > 0) {
    const int samples = PDM.read(block, sizeof block) / 2;
    for (int i = 0; i < samples; i++) ring[(written + i) % RING_SAMPLES] = block[i];
    written = written + samples;
  }
}

static void halt(const char *reason) {
  for (;;) {
    Serial.println(reason);
    delay(1000);
  }
}

void setup() {
  Serial.begin(115200);
  if (kws_selftest(&spotter) != KWS_SELFTEST_PASSED) halt("The self-test failed.");
  kws_init(&spotter);
  PDM.onReceive(onAudio);
  if (!PDM.begin(1, KWS_RATE_HZ)) halt("The microphone did not start.");
}

void loop() {
  if (written - consumed > RING_SAMPLES) {
    Serial.println("Audio was lost: export the tiny model, or do less in loop().");
    consumed = written;
  }
  int16_t samples[256];
  uint32_t count = 0;
  for (; count < 256 && consumed + count != written; count++) {
    samples[count] = ring[(consumed + count) % RING_SAMPLES];
  }
  consumed += kws_feed(&spotter, samples, count);

  kws_detection_t found;
  const kws_status_t status = kws_step(&spotter, &found);
  if (status == KWS_DETECTED) Serial.println(found.label);
  if (status == KWS_IDLE && consumed == written) delay(8);  // the core sleeps meanwhile
}
