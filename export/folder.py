"""Writing an export: all of its files, or none."""

import tempfile
from pathlib import Path

from kws.errors import KwsError
from kws.export.bundle import Files


def write_folder(files: Files, out: Path, overwrite: bool = False) -> None:
    for path in (out / name for name in files):
        if path.is_dir():
            raise KwsError(f"{path} is a folder, where a file must go: choose another --out")
        if not overwrite and (path.exists() or path.is_symlink()):
            raise KwsError(f"{path} exists: choose another --out, or add --force to replace it")
        if not (holder := _nearest_existing(path.parent)).is_dir():
            raise KwsError(f"{holder} is a file, where a folder must go: choose another --out")

    # Staged on the same file system: a full disk stops the export before anything is replaced.
    with tempfile.TemporaryDirectory(prefix=".kws-", dir=_nearest_existing(out)) as staging:
        staged = {name: Path(staging, str(number)) for number, name in enumerate(files)}
        for name, content in files.items():
            staged[name].write_bytes(content)
        for name, path in staged.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(out / name)


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())
