// SPDX-License-Identifier: Apache-2.0
// The page around spotter.js. Labels only ever reach it as textContent.
"use strict";

const QUIETEST_DB = -70;
const SHOWN_MS = 1500;
const SILENT_MS = 3000;
const KEPT_DETECTIONS = 20;

const PROBLEMS = {
  file: [
    "This page needs a web server",
    "Run this in its folder:\n\npython3 -m http.server -b 127.0.0.1\n\n" +
      "Then open http://localhost:8000",
  ],
  insecure: [
    "This page needs HTTPS",
    "A browser offers the microphone only to pages on https:// or on localhost.",
  ],
  NotAllowedError: [
    "The microphone is blocked",
    "Allow it in this site's settings, beside the address, then press the button again.",
  ],
  NotFoundError: ["No microphone was found", "Plug one in, then press the button again."],
  NotReadableError: [
    "The microphone would not open",
    "Another program may be using it. Close that, then press the button again.",
  ],
  lost: ["The microphone was disconnected", "Check it, then press the button again."],
};

const $ = (id) => document.getElementById(id);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const chips = new Map();
let spotter, microphone, lastWord, lastWordAt, lastSoundAt;

function show(state, title, hint) {
  document.body.dataset.state = state;
  // A screen reader would repeat text that is set again.
  if ($("title").textContent !== title) $("title").textContent = title;
  if ($("hint").textContent !== hint) $("hint").textContent = hint;
}

function showListening(level) {
  const now = performance.now();
  const recent = now - lastWordAt < SHOWN_MS;
  const asleep = spotter.wakeWords.length > 0 && !spotter.armed;
  const wakeWords = spotter.wakeWords.map((word) => `“${word}”`).join(" or ");
  const hint = asleep ? `Say ${wakeWords} first.` : "Say one of the words below.";
  if (level > -Infinity) lastSoundAt = now;

  if (recent) show("heard", lastWord, hint);
  else if (now - lastSoundAt > SILENT_MS) {
    show("silent", "The microphone is silent", "Check its mute switch and the system's settings.");
  } else if (spotter.armed) show("armed", "Go ahead", hint);
  else show("listening", "Listening", hint);
  showLevel(level);
  showWords(recent ? lastWord : null, asleep);
}

function showLevel(level) {
  const shown = Math.min(0, Math.max(QUIETEST_DB, Math.round(level)));
  $("level").style.setProperty("--level", 1 - shown / QUIETEST_DB);
  $("level").setAttribute("aria-valuenow", shown);
}

function showWords(lit, asleep) {
  for (const [word, chip] of chips) {
    chip.classList.toggle("lit", word === lit);
    chip.classList.toggle("waits", asleep && !spotter.wakeWords.includes(word));
  }
}

function record({ label, score }) {
  [lastWord, lastWordAt] = [label, performance.now()];
  const row = element("li");
  const time = new Date().toLocaleTimeString();
  row.append(element("bdi", label), element("span", score.toFixed(2)), element("time", time));
  $("heard").prepend(row);
  $("heard").children[KEPT_DETECTIONS]?.remove();
  $("history").hidden = false;
}

function setMicrophone(opened) {
  microphone = opened;
  [lastWordAt, lastSoundAt] = [-Infinity, performance.now()];
  $("toggle").disabled = false;
  $("toggle").classList.toggle("on", Boolean(opened));
  $("toggle").setAttribute("aria-label", opened ? "Stop listening" : "Start listening");
  showLevel(-Infinity);
  showWords(null, false);
}

function rest(problem) {
  microphone?.stop();
  setMicrophone(null);
  if (problem) show("problem", ...problem);
  else show("ready", "Ready", "Press the button, and allow the microphone.");
}

async function start(listen) {
  $("toggle").disabled = true;
  show("asking", "Waiting for the microphone", "Allow it when your browser asks.");
  try {
    const onLost = () => rest(PROBLEMS.lost);
    setMicrophone(await listen(spotter, { onDetection: record, onLevel: showListening, onLost }));
  } catch (error) {
    rest(PROBLEMS[error.name] ?? ["The microphone could not be used", error.message]);
  }
  $("toggle").focus(); // which it lost while it was disabled
}

function addSettings() {
  for (const word of new Set([...spotter.wakeWords, ...spotter.words])) {
    const chip = element("button", word);
    chip.classList.toggle("wakes", spotter.wakeWords.includes(word));
    chip.setAttribute("aria-pressed", true);
    chip.onclick = () => {
      const enabled = chip.getAttribute("aria-pressed") === "false";
      spotter.enable(word, enabled);
      chip.setAttribute("aria-pressed", enabled);
    };
    chips.set(word, chip);
  }
  $("words").append(...chips.values());
  $("sensitivity").value = spotter.sensitivity;
  $("sensitivity").oninput = () => {
    spotter.setSensitivity($("sensitivity").valueAsNumber);
    $("shown-sensitivity").textContent = spotter.sensitivity.toFixed(2);
  };
  $("sensitivity").oninput();
  $("settings").hidden = false;
}

async function main() {
  if (location.protocol === "file:") return show("problem", ...PROBLEMS.file);
  if (!isSecureContext) return show("problem", ...PROBLEMS.insecure);
  const { Spotter, listen } = await import("./spotter.js");
  spotter = await Spotter.load();
  addSettings();
  $("toggle").onclick = () => (microphone ? rest() : start(listen));
  rest();
}

main().catch((error) => show("problem", "The spotter could not be loaded", error.message));
