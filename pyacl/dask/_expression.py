"""A `Layer` as an expression, for Dask's ``array.query-planning``. Dask has no public base class for these yet."""

from __future__ import annotations

from typing import Any

from dask.array._array_expr._expr import ArrayExpr


class PyaclResample(ArrayExpr):
    """Dask names the tasks after this class."""

    _parameters = ["source", "layer"]  # noqa: RUF012

    @property
    def chunks(self) -> Any:
        return self.layer.chunks

    @property
    def _meta(self) -> Any:
        return self.layer.meta

    def _layer(self) -> Any:
        return self.layer.tasks(self._name, self.source.name, self.source.chunks)
