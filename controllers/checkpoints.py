"""Weights on disk: safetensors files, which hold arrays and run no code."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from vectwin.twin.arrays import Rows
from vectwin.twin.errors import InputError
from vectwin.twin.storage import check_format

FORMAT = 1
SHIPPED = Path(__file__).parent / "weights"

Role = Literal["offload", "dispatch"]


class About(msgspec.Struct, frozen=True):
    format: int
    role: Role
    algorithm: str
    layout: str  # of the inputs that the weights expect
    episodes: int
    command: str = ""  # that trained them


class Weights(NamedTuple):
    about: About
    arrays: dict[str, Rows]

    def to_bytes(self) -> bytes:
        about = np.frombuffer(msgspec.json.encode(self.about), np.uint8)
        return safetensors.numpy.save({"about": about} | self.arrays)

    def array(self, name: str, *shape: int | None) -> Rows:
        """The array of this name and shape, in which `None` is any length but zero."""
        found = self.arrays.get(name, np.zeros(0))
        fits = found.ndim == len(shape) and all(
            length == wanted or (wanted is None and length > 0)
            for length, wanted in zip(found.shape, shape, strict=True)
        )
        if not fits or not np.isfinite(found).all():
            raise InputError(f"the '{self.about.algorithm}' weights are damaged: bad '{name}'")
        return found

    def check_layout(self, layout: str) -> None:
        if self.about.layout != layout:
            raise InputError(
                f"the '{self.about.algorithm}' weights do not fit this observation layout: "
                f"they expect '{self.about.layout}', and the run has '{layout}'; train them again"
            )


def without_copies(arrays: dict[str, Rows]) -> dict[str, Rows]:
    """If `arrays` is just one and the same network for every agent, that network once."""
    networks = arrays["networks"]
    return (
        {"networks": networks[:1]}
        if len(arrays) == 1 and (networks == networks[0]).all()
        else arrays
    )


def from_bytes(content: bytes, source: Path) -> Weights:
    try:
        arrays = safetensors.numpy.load(content)
        about = msgspec.json.decode(arrays.pop("about").tobytes(), type=dict[str, Any])
        check_format(source, msgspec.convert(about["format"], int), FORMAT)
        return Weights(msgspec.convert(about, About), arrays)
    except (safetensors.SafetensorError, KeyError, msgspec.DecodeError):
        raise InputError(f"{source} is not a vectwin checkpoint") from None


def read_weights(path: Path) -> Weights:
    return from_bytes(path.read_bytes(), path)
