"""`model.json` and the end of `README.md`: what a stranger needs to use an export."""

import json
import re
from dataclasses import asdict

from kws import __version__
from kws.export.bundle import Bundle, Files, Job
from kws.frontend import CODE_AT_0_DB, CODES_PER_DB, RATE_HZ
from kws.graph import Tensor

MANIFEST = "model.json"


def described(job: Job, target: str, bundle: Bundle) -> Files:
    """The bundle's files, with the manifest, and with figures and credits in the README."""
    ending = f"\n## Size\n\nThis model takes {bundle.footprint}.\n"
    if job.credits:
        ending += "\n## Credits\n\nKeep these with the model. It was trained on:\n\n"
        ending += "".join(f"- {credit}\n" for credit in job.credits)
    return bundle.files | {
        "README.md": bundle.files["README.md"] + ending.encode(errors="replace"),
        MANIFEST: _manifest(job, target, bundle).encode(),
    }


def _manifest(job: Job, target: str, bundle: Bundle) -> str:
    frontend, smoothing = job.model.frontend, job.smoothing
    manifest = {
        "kws_version": __version__,
        "target": target,
        "prefix": job.prefix,
        "sources": [name for name in bundle.files if re.fullmatch(r"src/.*\.cc?", name)],
        "labels": job.model.labels,
        "footprint": asdict(bundle.footprint),
        "input": _quantization(job.graph.input),
        "output": _quantization(job.graph.output),
        "frontend": {
            "rate_hz": RATE_HZ,
            "window_samples": frontend.window_samples,
            "window_frames": frontend.window_frames,
            "frame_samples": frontend.frame_samples,
            "step_samples": frontend.step_samples,
            "bands": frontend.bands,
            "codes_per_db": CODES_PER_DB,
            "code_at_0_db": CODE_AT_0_DB,
            "mel_filters": [
                {"first_bin": first, "weights": weights} for first, weights in job.mel_bands
            ],
        },
        "grid": asdict(job.grid),
        "smoothing": asdict(smoothing),
        "provenance": job.model.provenance,
    }
    return json.dumps(manifest, indent=1) + "\n"


def _quantization(tensor: Tensor) -> dict[str, object]:
    return {
        "dtype": "int8",
        "shape": tensor.shape,
        "scale": tensor.scale,
        "zero_point": tensor.zero_point,
    }
