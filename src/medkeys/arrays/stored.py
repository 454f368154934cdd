"""Dataclasses of arrays that are saved as a folder, without pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar, Literal, Self, get_args, get_type_hints

import numpy as np
from scipy import sparse

from medkeys.arrays.types import Array, Ints

_MIN_MAPPED_BYTES = 1 << 20  # each map keeps a file open


def file_names(*same: str, **different: str) -> dict[str, str]:
    """Each field's file name: first the fields that are saved under their own name, then `field="file"`."""
    return {name: name for name in same} | different


class Stored:
    """A dataclass of arrays, sparse matrices, JSON values and other `Stored` objects, one file a field.

    `FILES` names every field's file. Saved models hold those names, so a renamed field keeps its file's name.
    A field that is added later needs a default, which is what older models get.
    """

    FILES: ClassVar[Mapping[str, str]]

    def save(self, folder: Path) -> None:
        """Write every field into `folder`."""
        folder.mkdir(exist_ok=True)
        for field in fields(self):  # type: ignore[arg-type]
            value, path = getattr(self, field.name), folder / self.FILES[field.name]
            if isinstance(value, Stored):
                value.save(path)
            elif isinstance(value, np.ndarray):
                np.save(path.with_suffix(".npy"), value, allow_pickle=False)
            elif sparse.issparse(value):
                _SparseMatrix(value.data, value.indices, value.indptr, value.shape).save(path)
            else:
                path.with_suffix(".json").write_text(json.dumps(value))

    @classmethod
    def restore(cls, folder: Path) -> Self:
        """Open what `save` wrote. Large arrays are mapped from their files, so processes share them."""
        values, present = {}, {path.name for path in folder.iterdir()}
        for name, file_name in cls.FILES.items():
            path = folder / file_name
            if f"{file_name}.npy" in present:
                values[name] = load_array(path.with_suffix(".npy"))
            elif f"{file_name}.npz" in present:  # format 1
                values[name] = sparse.load_npz(path.with_suffix(".npz"))
            elif file_name in present:
                hint = get_type_hints(cls)[name]
                kind = (get_args(hint) or [hint])[0]  # the first of a union is what we write
                is_sparse = kind is sparse.csr_array
                values[name] = _SparseMatrix.restore(path).to_csr() if is_sparse else kind.restore(path)
            elif f"{file_name}.json" in present:
                values[name] = json.loads(path.with_suffix(".json").read_bytes())
        return cls(**values)


def load_array(path: Path) -> Array:
    """An array, mapped if it is large. Copy on write makes it a type that compiled loops already know."""
    mode: Literal["c"] | None = "c" if path.stat().st_size >= _MIN_MAPPED_BYTES else None
    return np.asarray(np.load(path, mode, allow_pickle=False))


@dataclass(frozen=True)
class _SparseMatrix(Stored):
    """A CSR matrix's arrays in files of their own, since those in SciPy's zip file cannot be mapped."""

    data: Array
    indices: Ints
    indptr: Ints
    shape: tuple[int, int]

    FILES = file_names("data", "indices", "indptr", "shape")

    def to_csr(self) -> sparse.csr_array:
        return sparse.csr_array((self.data, self.indices, self.indptr), tuple(self.shape))
