"""Rows in the form in which users' policies and plug-ins get them."""

from typing import Any

from vectwin.twin.runtime.arrays import Rows


class Columns:
    """`rows`, with each field as an attribute. The arrays are the reader's own copies."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getattr__(self, name: str) -> Any:
        fields = self.rows.dtype.names or () if name != "rows" else ()
        if name not in fields:
            raise AttributeError(f"there is no field '{name}'; there are {', '.join(fields)}")
        column = self.__dict__[name] = self.rows[name].copy()
        return column

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self.rows.dtype.names or ())]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} of {', '.join(self.rows.dtype.names or ())}>"
