"""The C runtime as WebAssembly, with a JavaScript module and a page."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from kws.errors import KwsError
from kws.export import ctext
from kws.export.bundle import TEMPLATES, Bundle, Files, copied
from kws.export.folder import write_folder
from kws.export.job import Job
from kws.extras import install_advice

# Without a C library, which Zig would first spend half a minute building.
_FLAGS = "-target wasm32-freestanding -nostdlib -mbulk-memory -O3 -s -Wl,--no-entry -Isrc"


def web_bundle(job: Job, c_bundle: Callable[[Job], Bundle]) -> Bundle:
    if not find_spec("ziglang"):
        raise KwsError(f"the web target needs a compiler: {install_advice('web')}")
    c = c_bundle(replace(job, tunable=True, spare_phones=0))
    about = {
        "words": job.words.labels,
        "wakeWords": job.words.wake_words,
        "sensitivity": job.words.sensitivity(),
    }
    header = ctext.header("web", "about", {"about": ctext.string(json.dumps(about))})
    glue = copied(TEMPLATES / "web/wasm", job.prefix, "src/") | {"src/about.h": header.encode()}
    site = copied(TEMPLATES / "web/site", job.prefix)
    return replace(c, files=site | {"spotter.wasm": _compiled(c.files | glue)})


def _compiled(files: Files) -> bytes:
    sources = [name for name in files if name.startswith("src/") and name.endswith(".c")]
    with tempfile.TemporaryDirectory() as folder:
        write_folder(files, Path(folder))
        done = subprocess.run(
            [sys.executable, "-m", "ziglang", "cc", *_FLAGS.split(), *sources, "-o", "out.wasm"],
            cwd=folder,
            env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": folder, "ZIG_LOCAL_CACHE_DIR": folder},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            cause = done.stderr.strip().partition("\n")[0] or f"status {done.returncode}"
            raise KwsError(f"Zig could not compile the runtime to WebAssembly: {cause}")
        return Path(folder, "out.wasm").read_bytes()
