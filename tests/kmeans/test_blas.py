from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from whichk.compute.blas import one_blas_thread


def numpy_threads():
    return next(each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"])


def test_the_limit_is_lifted_however_threads_overlap():
    import numpy  # noqa: F401

    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        inside = list(pool.map(one_blas_thread()(lambda _: numpy_threads()), range(12)))
        assert (set(inside), numpy_threads()) == ({1}, 2)
