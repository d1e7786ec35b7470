"""Weights on disk: safetensors files, which hold arrays and run no code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from vectwin.bridge.protocol import Role
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import check_format

FORMAT = 1
SHIPPED = Path(__file__).parent / "weights"

# Also what numpy says to the number types that it lacks, such as bfloat16.
_ODD_CONTENTS = AttributeError, KeyError, RecursionError, TypeError, ValueError, msgspec.DecodeError


class About(msgspec.Struct, frozen=True):
    format: int
    role: Role
    algorithm: str
    layout: str  # of the inputs that the weights expect
    episodes: Annotated[int, msgspec.Meta(ge=0, le=10**9)]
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
        if not fits or found.dtype.kind not in "fiub" or not np.isfinite(found).all():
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
    with _as_checkpoint(source):
        arrays = safetensors.numpy.load(content)
        return Weights(_about(arrays.pop("about"), source), arrays)


def read_weights(path: Path) -> Weights:
    """Looks at the header first, so that some other model's gigabytes are never loaded."""
    with _as_checkpoint(path), safetensors.safe_open(path, "np") as file:
        about = _about(file.get_tensor("about"), path)
        names = sorted(set(file.keys()) - {"about"})
        return Weights(about, {name: file.get_tensor(name) for name in names})


def _about(stored: Rows, source: Path) -> About:
    about = msgspec.json.decode(stored.tobytes(), type=dict[str, Any])
    check_format(source, msgspec.convert(about["format"], int), FORMAT)
    found = msgspec.convert(about, About)
    # In release 0.1 it was fl-mad3qn's network, trained on another reward.
    was_plain = found.algorithm == "fl-mad3qn-plus" and found.layout.startswith("size, battery")
    return msgspec.structs.replace(found, algorithm="fl-mad3qn") if was_plain else found


@contextmanager
def _as_checkpoint(source: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {source}: {error}") from None
    except (safetensors.SafetensorError, *_ODD_CONTENTS):
        raise InputError(f"{source} is not a vectwin checkpoint, or is damaged") from None
