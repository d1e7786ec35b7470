"""Path gains by site and square cell, from a plug-in, measurements or ray tracing.

Where a gain map has a value, that takes the place of the path-loss model, with the model's walls
and vehicles in the way. Everywhere else the model holds.
"""

import dataclasses
import hashlib
import math
import os
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np
import safetensors.numpy

from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.pathloss import NLOS
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import check_format, staged
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.schema import Radio

FORMAT = 1
MAX_CELLS, MAX_SITES, MAX_BYTES = 200_000_000, 100_000, 2**30
NO_PATH_DB = -300.0
LARGEST_GAIN_DB = 20.0
"""No antenna gives so much. Anything above is a loss that lacks its minus sign."""
MODELLED = 255
"""The state of a cell in which the path-loss model decides between LOS, NLOSv and NLOS."""
SAME_PLACE_M = 1.0
_KEY = "vectwin gain map"

WINDOW = np.dtype([
    ("west", "f8"),
    ("south", "f8"),
    ("cell_m", "f8"),
    ("antenna_gain_db", "f8"),  # that is still to be added
    ("layer", "i4"),  # of the gain map, or NOBODY
    ("shadowed", "?"),
], align=True)  # fmt: skip
"""Where an RSU's cells lie."""


class Gains(Protocol):
    """A gain map, or the function that fills one and that knows other sites too."""

    @property
    def includes_shadowing(self) -> bool: ...

    @property
    def includes_antenna_gain(self) -> bool: ...

    def at(self, site: Row, points: Floats) -> tuple[Floats, Ints]:
        """The gain in dB, or NaN, and the link's state, from a SITE to each of `points` [P, 2]."""


def added_gain_db(gains: Gains, radio: Radio) -> float:
    return 0.0 if gains.includes_antenna_gain else radio.antenna_gain_db


class _About(msgspec.Struct, frozen=True):
    cell_m: float
    carrier_ghz: float
    includes_shadowing: bool
    includes_antenna_gain: bool


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class GainMap:
    """Cell [s, j, i] reaches east and north from `corners[s] + (i, j) * cell_m`."""

    sites: Floats  # [S, 3] x, y and the antenna's height
    corners: Floats  # [S, 2]
    gain_db: Floats  # [S, rows, columns] NaN where it is not known, and -inf where no path leads
    cell_m: float
    carrier_ghz: float
    includes_shadowing: bool
    includes_antenna_gain: bool
    state: Ints | None = None  # [S, rows, columns] LOS, NLOSV, NLOS or MODELLED

    def __post_init__(self) -> None:
        """Checks it, and gives the arrays the types that the kernels were compiled for."""
        for name, kind in (("sites", "f8"), ("corners", "f8"), ("gain_db", "f4")):
            object.__setattr__(self, name, np.require(getattr(self, name), kind, ["C", "W"]))
        shape = self.gain_db.shape
        _require(len(shape) == 3, "gain_db must have the shape [sites, rows, columns]")
        _require(shape[0] <= MAX_SITES, f"the limit is {MAX_SITES:,} sites")
        check_cells(self.gain_db.size)
        _require(self.sites.shape == (shape[0], 3), "sites must be x, y and height of each site")
        _require(self.corners.shape == (shape[0], 2), "corners must be x and y for each site")
        places = np.hstack([self.sites, self.corners])
        _require(np.isfinite(places).all(), "sites and corners must be finite")
        _require(0.1 <= self.cell_m <= 1000, "cell_m must be from 0.1 to 1000")
        _require(0.5 <= self.carrier_ghz <= 100, "carrier_ghz must be from 0.5 to 100")
        too_large = (self.gain_db > LARGEST_GAIN_DB).any()
        _require(not too_large, "gain_db is the path loss with a minus sign")
        if self.state is not None:
            state = np.asarray(self.state)
            _require(state.shape == shape, "state must have the shape of gain_db")
            known = (state == MODELLED) | ((state >= 0) & (state <= NLOS))
            _require(known.all(), f"a state is 0, 1, 2 or {MODELLED}")
            object.__setattr__(self, "state", np.require(state, "u1", ["C", "W"]))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(msgspec.json.encode([self._about(), self.gain_db.shape]))
        for array in self._arrays().values():
            digest.update(array.reshape(-1).view(np.uint8))
        return digest.hexdigest()

    def layer_of(self, site: Row) -> int:
        """That of the nearest of its sites, if this is where the SITE stands, or else NOBODY."""
        apart_m = np.hypot(self.sites[:, 0] - site["x"], self.sites[:, 1] - site["y"])
        there = np.flatnonzero(apart_m <= SAME_PLACE_M)
        apart_m = np.hypot(apart_m[there], self.sites[there, 2] - site["height_m"])
        return int(there[apart_m.argmin()]) if len(there) else NOBODY

    def at(self, site: Row, points: Floats) -> tuple[Floats, Ints]:
        x, y = np.array(points.T, float, order="C")
        return _values_at(self._window(site, 0.0)[0], *self._cells(), x, y)

    def for_kernels(self, sites: Rows, radio: Radio) -> tuple[Rows, Floats, Ints]:
        """A WINDOW for each SITE, and the gains and states that `mapped_value` takes with it."""
        windows = [self._window(site, added_gain_db(self, radio)) for site in sites]
        return np.concatenate([UNMAPPED[0], *windows], dtype=WINDOW), *self._cells()

    def _window(self, site: Row, antenna_gain_db: float) -> Rows:
        layer = self.layer_of(site)
        corner = (0, 0) if layer == NOBODY else self.corners[layer]
        fields = (*corner, self.cell_m, antenna_gain_db, layer, self.includes_shadowing)
        return np.array([fields], WINDOW)

    def _cells(self) -> tuple[Floats, Ints]:
        return self.gain_db, UNMAPPED[2] if self.state is None else self.state

    def _about(self) -> _About:
        flags = bool(self.includes_shadowing), bool(self.includes_antenna_gain)
        return _About(float(self.cell_m), float(self.carrier_ghz), *flags)

    def _arrays(self) -> dict[str, Rows]:
        arrays = {"sites": self.sites, "corners": self.corners, "gain_db": self.gain_db}
        return arrays if self.state is None else arrays | {"state": self.state}

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a safetensors file, which holds arrays and runs no code."""
        about = msgspec.json.encode({"format": FORMAT} | msgspec.structs.asdict(self._about()))
        with staged(Path(path)) as unfinished:
            unfinished.write_bytes(safetensors.numpy.save(self._arrays(), {_KEY: about.decode()}))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> GainMap:
        path = Path(path)
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} is over {MAX_BYTES >> 30} GiB, the limit of a gain map")
            with safetensors.safe_open(path, "np") as file:
                stored = msgspec.json.decode(file.metadata()[_KEY], type=dict[str, Any])
                check_format(path, msgspec.convert(stored["format"], int), FORMAT)
                fields = msgspec.structs.asdict(msgspec.convert(stored, _About))
                names = {"sites", "corners", "gain_db"} | ({"state"} & set(file.keys()))
                fields |= {name: file.get_tensor(name) for name in names}
        except OSError as error:
            raise InputError(
                f"cannot read the gain map {path}: {error.strerror or error}"
            ) from None
        except (safetensors.SafetensorError, msgspec.DecodeError, *_ODD_CONTENTS):
            raise InputError(f"{path} is not a vectwin gain map, or is damaged") from None
        try:
            return cls(**fields)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


_ODD_CONTENTS = AttributeError, KeyError, RecursionError, TypeError, ValueError
UNMAPPED: tuple[Rows, Floats, Ints] = (
    np.zeros(0, WINDOW),
    np.zeros((0, 0, 0), np.float32),
    np.zeros((0, 0, 0), np.uint8),
)
"""In place of `GainMap.for_kernels`, where there is none."""


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise InputError(f"in a gain map, {rule}")


def check_cells(cells: int, advice: str = "") -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"the gain map has {cells:,} cells, and the limit is {MAX_CELLS:,}{advice}"
        )


@inlined
def mapped_value(
    window: Row, gain_db: Floats, state: Ints, x: float, y: float
) -> tuple[float, int]:
    """The gain in dB, or NaN, and the state in the cell at a place."""
    across, up = (x - window.west) / window.cell_m, (y - window.south) / window.cell_m
    if window.layer == NOBODY or not (
        0 <= across < gain_db.shape[2] and 0 <= up < gain_db.shape[1]
    ):
        return math.nan, MODELLED
    cell = window.layer, int(up), int(across)
    value = gain_db[cell] + window.antenna_gain_db
    return NO_PATH_DB if value < NO_PATH_DB else value, int(state[cell]) if len(state) else MODELLED


@inlined
def prefer_mapped(
    state: int, gain_db: float, mapped_db: float, mapped_state: int
) -> tuple[int, float]:
    """A link's state and gain, given those of the path-loss model and those of a gain map."""
    if math.isnan(mapped_db):
        return state, gain_db
    return state if mapped_state == MODELLED else mapped_state, mapped_db


@kernel
def _values_at(
    window: Row, gain_db: Floats, state: Ints, x: Floats, y: Floats
) -> tuple[Floats, Ints]:
    values, states = np.empty(len(x), np.float32), np.empty(len(x), np.uint8)
    for i in range(len(x)):
        values[i], states[i] = mapped_value(window, gain_db, state, x[i], y[i])
    return values, states
