"""What the page is sent: JSON whose columns of numbers follow it as typed arrays.

A packet is the JSON's length as a uint32, the JSON, and the arrays, each on a multiple of eight
bytes. In the JSON an array is {"$array": [type, offset, length]}. page/source.js unpacks it.
"""

import struct
from typing import Any

import msgspec
import polars as pl

from vectwin.twin.formats import NOBODY

_INT32 = 2**31


def pack(value: Any) -> bytes:
    arrays = bytearray()

    def encode(item: pl.DataFrame | pl.Series) -> Any:
        if isinstance(item, pl.DataFrame):
            return item.to_dict()
        if item.dtype == pl.String:
            return item.to_list()
        numbers = _typed(item).to_numpy()
        place = [numbers.dtype.name, len(arrays), len(numbers)]
        arrays.extend(numbers.tobytes() + bytes(-numbers.nbytes % 8))
        return {"$array": place}

    text = msgspec.json.encode(value, enc_hook=encode)
    text += b" " * (-(4 + len(text)) % 8)
    return struct.pack("<I", len(text)) + text + arrays


def _typed(column: pl.Series) -> pl.Series:
    """As floats or as int32, with a name as its number and NOBODY for null."""
    if column.dtype.is_float():
        return column
    whole = column.to_physical().cast(pl.Int64).fill_null(NOBODY)
    return whole.cast(pl.Int32 if (whole < _INT32).all() else pl.Float64)
