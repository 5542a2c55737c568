from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info

import whichk


def test_overlapping_calls_leave_the_threads_of_blas_as_they_were():
    def threads():
        return {each["filepath"]: each["num_threads"] for each in threadpool_info()}

    X = np.random.default_rng(0).normal(size=(300, 3))
    before = threads()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: whichk.choose_k(X, geometry="stretched").at(k).stability, range(2, 10)))
    assert before.items() <= threads().items()
