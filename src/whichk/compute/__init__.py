"""Compiling loops with numba, vector lanes, and threads.

jit subclasses numba's cache, to notice edits to a callee in another file, to let processes share it safely,
and to load kernels without importing the compiler.

The threads are Python's: numba's own pools abort under concurrent calls or die in a forked child.
Each kernel call is short, which keeps Ctrl-C prompt.
"""
