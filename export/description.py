"""`model.json` and the end of `README.md`: what a stranger needs to use an export."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kws import __version__
from kws.export.blob import BLOB_FORMAT
from kws.export.bundle import TEMPLATES, Bundle, Files
from kws.export.features_section import mel_bands
from kws.export.job import Job, WindowPart
from kws.export.phone_description import describe_phones
from kws.frontend import FEATURE_AT_0_DB, RATE_HZ, STEPS_PER_DB

MANIFEST = "model.json"
_SPEED = """
## Which cores keep up

These are estimates for a word every two seconds, from emulated instruction counts at 1.5 cycles
each. Your own code comes on top. An RP2040 is a Cortex-M0+, an RP2350 an M33, a Nano 33 BLE an M4
and an ESP32-C3 an RV32IMC.

| core | from |
|---|---|
"""


def is_source(name: str) -> bool:
    return bool(re.fullmatch(r"src/\w+\.cc?", name))


def described(job: Job, target: str, bundle: Bundle) -> Files:
    """The bundle's files, the manifest and the licence, with figures and credits in the README."""
    ending = f"\n## Size\n\nThis model takes {bundle.footprint}.\n"
    if clocks := bundle.footprint.clocks_mhz:
        ending += _SPEED + "".join(f"| {core} | {mhz} MHz |\n" for core, mhz in clocks.items())
    ending += "\n## Licence\n\nThe code here is under the Apache License 2.0, in `LICENSE`.\n"
    if job.credits:
        ending += "\n## Credits\n\nKeep these with the model. It was trained on:\n\n"
        ending += "".join(f"- {credit}\n" for credit in job.credits)
    return bundle.files | {
        "README.md": bundle.files["README.md"] + ending.encode(errors="replace"),
        "LICENSE": (TEMPLATES / "LICENSE").read_bytes(),
        MANIFEST: _manifest(job, target, bundle).encode(),
    }


def earlier_sources(folder: Path, prefix: str) -> set[str]:
    """The C files that an earlier export with this prefix wrote into `folder`."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        names = manifest["sources"] if manifest["prefix"] == prefix else []
        return set(filter(is_source, names))
    except OSError, KeyError, TypeError, ValueError:
        return set()


def _manifest(job: Job, target: str, bundle: Bundle) -> str:
    """Users' programs read these keys, so they are spelled out, whatever Python calls them."""
    frontend = job.frontend
    manifest: dict[str, Any] = {
        "kws_version": __version__,
        "target": target,
        "prefix": job.prefix,
        "blob_format": BLOB_FORMAT,
        "sources": [*filter(is_source, bundle.files)],
        "labels": [*map(_shown, job.parts[0].labels)],
        "words": job.words.labels,
        "wake": {"words": job.words.wake_words, "seconds": job.wake_seconds},
        "provenance": next(iter(job.lineup.provenances), {}),  # unless a window has its own
        "learned_provenance": job.lineup.provenances,
        "footprint": asdict(bundle.footprint),
        "frontend": {
            "rate_hz": RATE_HZ,
            "frame_samples": frontend.frame_samples,
            "step_samples": frontend.step_samples,
            "bands": frontend.bands,
            "codes_per_db": STEPS_PER_DB,
            "code_at_0_db": FEATURE_AT_0_DB,
            "mel_filters": [
                {"first_bin": first, "weights": weights} for first, weights in mel_bands(frontend)
            ],
        },
    }
    if job.windows:
        window = job.windows[0].model
        manifest["frontend"]["window_samples"] = window.window_samples
        manifest["frontend"]["window_frames"] = window.window_frames
        manifest |= _window(job, job.windows[0])
    if job.phones and target in ("tflite", "onnx"):  # the others have it in the blob
        manifest["phones"] = describe_phones(job, job.phones[0])
    return json.dumps(manifest, indent=1) + "\n"


def _shown(label: str) -> str:
    """Without the mark that tells a word which is not kept from a learned one of its name."""
    return label.removesuffix("\0")


def _window(job: Job, part: WindowPart) -> dict[str, Any]:
    grid, smoothing = part.grid, part.model.smoothing.at_sensitivity(job.words.sensitivity())
    return {
        "left_out": [_shown(one) for one in part.model.keywords if one not in job.words.labels],
        "input": part.graph.input.description,
        "output": part.graph.output.description,
        "grid": {
            "tick_frames": grid.tick_frames,
            "tick_samples": grid.tick_samples,
            "hop_samples": grid.hop_samples,
        },
        "smoothing": {
            "thresholds": [own.thresholds[index] for index, own in enumerate(part.smoothings)],
            "calm_threshold": smoothing.quiet_threshold,
            "needs_prominence": part.model.needs_prominence,
            "mean_ticks": smoothing.mean_ticks,
            "gate": smoothing.gate,
            "release": smoothing.release,
            "hold_ticks": smoothing.hold_ticks,
            "refractory_ticks": smoothing.refractory_ticks,
            "log_odds_per_decade": smoothing.log_odds_per_decade,
        },
        "provenance": part.model.provenance,
    }
