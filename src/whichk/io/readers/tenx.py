"""The folder that 10x Genomics' Cell Ranger writes: a matrix of genes by cells, and a list of each."""

import gzip
import os
import zlib
from pathlib import Path

from whichk.io.readers.cells import EXPRESSION, CellTable
from whichk.io.table import unreadable

_MATRIX = "matrix.mtx"


def tenx_matrix(path: Path) -> Path | None:
    """The matrix, if the path is such a folder or its matrix. A sample's name may lead each file's."""
    named = sorted(path.glob(f"*{_MATRIX}*")) if os.path.isdir(path) else [path]  # noqa: PTH112
    matrices = [each for each in named if _list_of(each, "barcodes")]
    if len(matrices) > 1:
        raise ValueError(
            f"{path} holds the 10x matrices of several samples. Name one, such as {matrices[0].name}."
        )
    return matrices[0] if matrices else None


def read_tenx(path: Path, matrix: Path) -> CellTable:
    import pyarrow as pa

    from whichk.io.readers.arrays import load_matrix_market

    source = path.resolve().name
    barcodes = [line[0] for line in _lines(_list_of(matrix, "barcodes"), source)]
    features = _lines(_list_of(matrix, "features") or _list_of(matrix, "genes"), source)
    counts = load_matrix_market(matrix, source).T
    if counts.shape != (len(barcodes), len(features)):
        raise ValueError(
            f"The 10x matrix in {source} has {counts.shape[0]:,} cells and {counts.shape[1]:,} genes, but "
            f"its lists name {len(barcodes):,} and {len(features):,}. Fetch its three files again."
        )
    kept = [j for j, line in enumerate(features) if line[2:3] in ([], ["Gene Expression"])]
    symbols = [features[j][:2][-1] for j in kept]  # each line holds an id, a symbol and a kind
    table = CellTable(pa.table({"barcode": barcodes}), source, {EXPRESSION: counts.tocsr()[:, kept]}, symbols)
    table.path = path.resolve()
    return table


def _list_of(matrix: Path, what: str) -> Path | None:
    prefix, found, _ = matrix.name.partition(_MATRIX)
    names = (matrix.with_name(f"{prefix}{what}.tsv{ending}") for ending in ("", ".gz") if found)
    return next(filter(Path.is_file, names), None)


def _lines(path: Path | None, source: str) -> list[list[str]]:
    if path is None:
        raise ValueError(
            f"The 10x matrix in {source} has no features.tsv or genes.tsv beside it. Add that file."
        )
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            return [line.rstrip("\n").split("\t") for line in lines if line.strip()]
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise unreadable(source, "a 10x folder", error) from None
