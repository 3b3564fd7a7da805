"""Stage artifacts: Parquet tables with a declared schema, written in batches and read a column at a time."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vsum_core.errors import StorageError

Rows = Mapping[str, Any]  # a column's name: its values; the rows of a 2-D array are lists
START_OVER: Rows = {}  # among a step's batches, it discards those before it

_HELD_IN_MEMORY = 64 << 20
_WRITING = {"compression": "zstd", "write_page_checksum": True, "write_statistics": False, "use_dictionary": False}


class Unreadable(Exception):
    """What a step made is damaged or gone, so it must be made again."""

    def __init__(self, step: str) -> None:
        self.step = step


def as_parquet(schema: pa.Schema, batches: Iterable[Rows | pa.Table]) -> IO[bytes]:
    """A temporary file, with one row group a batch."""
    file = tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115 - it is handed to the caller
    batches, writer = iter(batches), pq.ParquetWriter(file, schema, **_WRITING)
    with closing(writer):
        for rows in batches:
            if rows is START_OVER:
                return as_parquet(schema, batches)
            if not isinstance(rows, pa.Table):
                rows = pa.Table.from_arrays([_column(rows[field.name], field.type) for field in schema], schema=schema)
            with _spooling():
                writer.write_table(rows)
        with _spooling():
            writer.close()
    file.seek(0)
    return file


@contextmanager
def _spooling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write to {tempfile.gettempdir()}: {error.strerror or error}") from None


def _column(values: Any, kind: pa.DataType) -> pa.Array:
    if isinstance(values, np.ndarray) and values.ndim == 2:
        flat = _column(values.ravel(), kind.value_type)
        return pa.ListArray.from_arrays(np.arange(len(values) + 1, dtype=np.int32) * values.shape[1], flat)
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
        values = values.astype(pa.array([], kind).to_numpy(zero_copy_only=False).dtype, copy=False)
    return pa.array(values, kind)


def _values(column: pa.ChunkedArray) -> np.ndarray:
    array = column.combine_chunks()
    if pa.types.is_list(array.type) and len(set(np.diff(array.offsets))) == 1:
        return array.flatten().to_numpy(zero_copy_only=False).reshape(len(array), -1)
    return array.to_numpy(zero_copy_only=False)


class Artifact:
    """`artifact["name"]` is a column as an array. Any damage that is met raises `Unreadable`."""

    def __init__(self, step: str, schema: pa.Schema, file: IO[bytes]) -> None:
        self._step, self.schema = step, schema
        self._columns: dict[str, np.ndarray] = {}
        with self._reading():
            self._parquet = pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
            groups = range(self._parquet.num_row_groups)
            self._ends = np.cumsum([self._parquet.metadata.row_group(group).num_rows for group in groups], dtype=int)
            if not self._parquet.schema_arrow.equals(schema) or self._ends.max(initial=0) != len(self):
                raise Unreadable(step)

    def __len__(self) -> int:
        return self._parquet.metadata.num_rows

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._columns:
            empty = [_values(pa.chunked_array([], self.schema.field(name).type))]
            self._columns[name] = np.concatenate([each for each in self.batches(name) if len(each)] or empty)
        return self._columns[name]

    def batches(self, name: str, rows: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """A column, or some rows of it given in rising order, a batch at a time."""
        for group, (start, end) in enumerate(zip([0, *self._ends], self._ends, strict=False)):
            wanted = slice(None) if rows is None else rows[(start <= rows) & (rows < end)] - start
            if isinstance(wanted, slice) or len(wanted):
                with self._reading():
                    values = _values(self._parquet.read_row_group(group, [name], use_threads=False)[name])
                if len(values) != end - start:
                    raise Unreadable(self._step)
                yield values[wanted]

    def table(self) -> pa.Table:
        with self._reading():
            return self._parquet.read(use_threads=False)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except pa.ArrowException, OSError, ValueError, IndexError, KeyError:
            raise Unreadable(self._step) from None
