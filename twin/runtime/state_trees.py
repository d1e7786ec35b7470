"""Nested state, such as torch's `state_dict` gives, as named arrays that safetensors can store.

Nothing is pickled. The tree's shape and its plain values are JSON, in the first of its arrays.
"""

import json
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from vectwin.twin.runtime.arrays import Rows


def packed(tree: object, prefix: str) -> dict[str, Rows]:
    """The arrays `prefix`/0, `prefix`/1 and so on. A `TypeError` names what cannot be stored."""
    leaves: list[Rows] = []

    def leaf(kind: str, array: Rows, where: str) -> object:
        if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
            raise TypeError(f"{where} is an array of {array.dtype}, and not of real numbers")
        leaves.append(np.array(array, order="C"))
        return {kind: len(leaves)}

    def described(node: Any, where: str) -> object:
        if isinstance(node, np.ndarray | np.generic):
            kind = "array" if isinstance(node, np.ndarray) else "number"
            return leaf(kind, np.asarray(node), where)
        if node is None or isinstance(node, bool | int | float | str):
            return node
        if isinstance(node, Mapping):
            items = ((key, value, f"{where}[{key!r}]") for key, value in node.items())
            return {"dict": [[described(k, at), described(v, at)] for k, v, at in items]}
        if isinstance(node, list | tuple):
            parts = [described(item, f"{where}[{i}]") for i, item in enumerate(node)]
            return parts if isinstance(node, list) else {"tuple": parts}
        if (torch := sys.modules.get("torch")) and isinstance(node, torch.Tensor):
            return leaf("tensor", node.numpy(force=True), where)
        raise TypeError(
            f"{where} is a {type(node).__name__}; a state holds only arrays, tensors, numbers, "
            "text, lists, tuples and dictionaries"
        )

    shape = np.frombuffer(json.dumps(described(tree, "state")).encode(), np.uint8)
    return {f"{prefix}/{number}": array for number, array in enumerate([shape, *leaves])}


def unpacked(arrays: Mapping[str, Rows], prefix: str) -> Any:
    """A copy of what was `packed`. Raises a `ValueError` if it is damaged."""

    def built(node: dict[str, Any]) -> object:
        match node:
            case {"dict": items}:
                return dict(items)
            case {"tuple": items}:
                return tuple(items)
            case {"number": number}:
                return arrays[f"{prefix}/{number}"][()]
            case {"tensor": number}:
                return import_module("torch").from_numpy(arrays[f"{prefix}/{number}"].copy())
        return arrays[f"{prefix}/{node['array']}"].copy()

    try:
        return json.loads(arrays[f"{prefix}/0"].tobytes(), object_hook=built)
    except (KeyError, RecursionError, TypeError) as error:
        raise ValueError(repr(error)) from None
