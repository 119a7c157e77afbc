"""`model.json` and the end of `README.md`: what a stranger needs to use an export."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from kws import __version__
from kws.export.blob import BLOB_FORMAT
from kws.export.bundle import TEMPLATES, Bundle, Files, Job
from kws.frontend import FEATURE_AT_0_DB, RATE_HZ, STEPS_PER_DB
from kws.graph import QuantizedTensor

MANIFEST = "model.json"

_SOURCE = re.compile(r"src/\w+\.cc?")


def described(job: Job, target: str, bundle: Bundle) -> Files:
    """The bundle's files, the manifest and the licence, with figures and credits in the README."""
    ending = f"\n## Size\n\nThis model takes {bundle.footprint}.\n"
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
        return {name for name in names if _SOURCE.fullmatch(name)}
    except (OSError, KeyError, TypeError, ValueError):
        return set()


def _manifest(job: Job, target: str, bundle: Bundle) -> str:
    """Users' programs read these keys, so they are spelled out, whatever Python calls them."""
    frontend, grid, smoothing = job.model.frontend, job.grid, job.smoothing
    manifest = {
        "kws_version": __version__,
        "target": target,
        "prefix": job.prefix,
        "blob_format": BLOB_FORMAT,
        "sources": [name for name in bundle.files if _SOURCE.fullmatch(name)],
        "labels": job.model.labels,
        "footprint": asdict(bundle.footprint),
        "input": _quantization(job.graph.input),
        "output": _quantization(job.graph.output),
        "frontend": {
            "rate_hz": RATE_HZ,
            "window_samples": job.model.window_samples,
            "window_frames": job.model.window_frames,
            "frame_samples": frontend.frame_samples,
            "step_samples": frontend.step_samples,
            "bands": frontend.bands,
            "codes_per_db": STEPS_PER_DB,
            "code_at_0_db": FEATURE_AT_0_DB,
            "mel_filters": [
                {"first_bin": first, "weights": weights} for first, weights in job.mel_bands
            ],
        },
        "grid": {
            "tick_frames": grid.tick_frames,
            "tick_samples": grid.tick_samples,
            "hop_samples": grid.hop_samples,
        },
        "smoothing": {
            "thresholds": smoothing.thresholds,
            "calm_threshold": smoothing.quiet_threshold,
            "mean_ticks": smoothing.mean_ticks,
            "gate": smoothing.gate,
            "release": smoothing.release,
            "hold_ticks": smoothing.hold_ticks,
            "refractory_ticks": smoothing.refractory_ticks,
            "log_odds_per_decade": smoothing.log_odds_per_decade,
        },
        "provenance": job.model.provenance,
    }
    return json.dumps(manifest, indent=1) + "\n"


def _quantization(tensor: QuantizedTensor) -> dict[str, object]:
    return {
        "dtype": "int8",
        "shape": tensor.shape,
        "scale": tensor.scale,
        "zero_point": tensor.zero_point,
    }
