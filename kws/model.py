"""The `.kws` file: a ZIP of JSON and plain arrays, so that loading it runs no code."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from kws.atomic import replacing
from kws.errors import KwsError
from kws.manifest import require
from kws.window_model import WindowModel, read_window

FORMAT_VERSION = 1
LARGEST_BYTES = 64 << 20  # on disk, and unpacked
SHIPPED = Path(__file__).parent / "models"

_MANIFEST = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_NONSENSE = (KeyError, TypeError, ValueError, ArithmeticError)


@dataclass(frozen=True, eq=False)
class Model:
    window: WindowModel

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.window.keywords

    @classmethod
    def load(cls, source: str | PathLike[str] = "default") -> "Model":
        """Open a `.kws` file, or a shipped model by name."""
        path = _locate(source)
        with path.open("rb") as stream:
            try:
                _check_size(path.stat().st_size)
                with zipfile.ZipFile(stream) as archive:
                    return _read(archive)
            except KwsError as error:
                raise KwsError(f"{source}: {error}") from None
            except _DAMAGE + _NONSENSE as error:
                raise KwsError(
                    f"{source} is damaged or is not a .kws model ({error}): copy or train it again"
                ) from error

    def save(self, path: str | PathLike[str], *, keep_previous: bool = False) -> None:
        """With `keep_previous`, a file already there stays beside it as `NAME.previous-N.kws`."""
        manifest, members = self.window.stored()
        text = json.dumps({"format": FORMAT_VERSION} | manifest, indent=1)
        members = {_MANIFEST: text.encode()} | members
        with (
            replacing(Path(path), keep_previous) as stream,
            zipfile.ZipFile(stream, "w") as archive,
        ):
            for name, content in members.items():
                # Stored, not deflated: weights hardly shrink, and start-up would pay for it.
                archive.writestr(zipfile.ZipInfo(name), content)


def load_window(source: str | PathLike[str] = "default") -> WindowModel:
    return Model.load(source).window


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in SHIPPED.glob("*.kws")}


def _locate(source: str | PathLike[str]) -> Path:
    shipped = shipped_models()
    path = shipped.get(str(source), Path(source))
    if not path.is_file():
        names = " or ".join(sorted(shipped))
        raise KwsError(f"there is no model file {source}: give a .kws file, or {names}")
    return path


def _check_size(size_bytes: int) -> None:
    if size_bytes > LARGEST_BYTES:
        raise KwsError(f"larger than the {LARGEST_BYTES >> 20} MiB that a model may hold")


def _read(archive: zipfile.ZipFile) -> Model:
    _check_size(sum(member.file_size for member in archive.infolist()))

    def read(name: str) -> bytes:
        member = archive.getinfo(name)
        require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression")
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # bounded, whatever the data inflates to

    manifest = json.loads(read(_MANIFEST))
    if manifest["format"] > FORMAT_VERSION:
        raise KwsError(f"model format {manifest['format']} is newer than this kws: upgrade kws")
    return Model(read_window(manifest, read))
