# Two exports on one microphone. Lines that begin with "> " are what the tests read.
esphome:
  name: heard
  on_boot:
    - lights_spotter.disable_word: lights off

host:

logger:

external_components:
  - source: rig
  - source: components

microphone:
  - platform: scripted
    id: room
    on_command:
      - if:
          condition: {lambda: return command == "start";}
          then: [kws_spotter.start: ]
      - if:
          condition: {lambda: return command == "stop";}
          then: [kws_spotter.stop: ]
      - if:
          condition: {lambda: return command == "start lights";}
          then: [lights_spotter.start: , kws_spotter.stop: ]
      - if:
          condition: {lambda: return command == "enable";}
          then: [lights_spotter.enable_word: lights off]
      - if:
          condition: {lambda: return command == "tune";}
          then:
            - kws_spotter.set_sensitivity: 0%
            - kws_spotter.set_sensitivity: {word: "yes", sensitivity: !lambda return 1;}
            - kws_spotter.set_sensitivity: !lambda return NAN;
      - if:
          condition: [lambda: return command == "ask";, kws_spotter.is_running: ]
          then: [lambda: puts("> running");]
      - if:
          condition: [lambda: return command == "ask";, microphone.is_capturing: ]
          then: [lambda: puts("> capturing");]

kws_spotter:
  microphone: {microphone: room, channels: 1}
  on_detected:
    - lambda: printf("> %s %.3f\n", word.c_str(), score);

lights_spotter:
  microphone: {microphone: room, channels: 1}
  start_on_boot: false
  on_armed:
    - if:
        condition: {lights_spotter.is_armed: }
        then: [lambda: puts("> armed");]
  on_disarmed:
    - lambda: puts("> disarmed");
  on_detected:
    - then:
        - lambda: printf("> %s\n", word.c_str());
    - word: '<img src=x onerror="k()">ü\ %s */ ??/'
      then:
        - lights_spotter.stop:
