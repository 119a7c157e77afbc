"""Repeat each keyword aloud without hearing the reply. Needs espeak-ng."""

import subprocess

import kws

with kws.Microphone() as microphone:
    print("Say a keyword.", flush=True)
    for detection in kws.Listener(microphone):
        with microphone.muted():
            subprocess.run(["espeak-ng", "--stdin"], input=detection.label, text=True, check=True)
        print(detection.label, flush=True)
