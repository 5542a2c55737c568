"""The labels alone, as a NumPy array."""

from pathlib import Path

import numpy as np

from whichk.io.writers.labelled import Labelled


def write_npy(labelled: Labelled, path: Path) -> None:
    header = {"descr": "<i4", "fortran_order": False, "shape": (labelled.n_rows,)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(block.astype("<i4").data for block in labelled.labels())
