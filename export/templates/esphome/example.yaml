# An ESP32-S3 with an I2S microphone such as the INMP441, with L/R tied low. Set the pins, put
# wifi_ssid, wifi_password and api_key in secrets.yaml, then: esphome run example.yaml
esphome:
  name: keyword-spotter
  min_version: 2026.6.0

esp32:
  variant: esp32s3
  cpu_frequency: 240MHz
  framework:
    type: esp-idf

logger:

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password

api:
  encryption:
    key: !secret api_key

external_components:
  - source: components

i2s_audio:
  i2s_bclk_pin: GPIO4
  i2s_lrclk_pin: GPIO5

microphone:
  - platform: i2s_audio
    id: room
    adc_type: external
    i2s_din_pin: GPIO18
    channel: left
    sample_rate: 16000

kws_spotter:
  microphone: room
  on_detected:
    - homeassistant.event:
        event: esphome.keyword
        data:
          word: !lambda return word;

switch:
  - platform: template
    name: Listening
    restore_mode: RESTORE_DEFAULT_ON
    optimistic: true
    turn_on_action:
      - kws_spotter.start:
    turn_off_action:
      - kws_spotter.stop:
