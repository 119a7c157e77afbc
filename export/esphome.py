"""The C runtime as an external component for ESPHome."""

import json
from collections.abc import Callable
from dataclasses import replace

from kws.export.bundle import TEMPLATES, Bundle, copied
from kws.export.job import Job


def esphome_bundle(job: Job, c_bundle: Callable[[Job], Bundle]) -> Bundle:
    c = c_bundle(replace(job, tunable=True))
    component = f"components/{job.prefix}_spotter/"  # ESPHome reads no folder below it
    files = copied(TEMPLATES / "esphome", job.prefix) | {
        component + name.removeprefix("src/"): content
        for name, content in c.files.items()
        if name.startswith("src/")
    }
    # Under its own name it would be taken for a module of this package, and compiled.
    files[f"{component}__init__.py"] = files.pop(f"{component}__init__.py.in")
    about = {
        "words": job.words.labels,
        "wake_words": job.words.wake_words,
        "files": [name.removeprefix(component) for name in files if name.startswith(component)],
    }
    return replace(c, files=files | {f"{component}about.json": json.dumps(about).encode()})
