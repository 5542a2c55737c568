"""Compiling loops with numba, vector lanes, and threads.

jit subclasses numba's cache, to notice edits to a callee in another file, to let processes share it safely,
and to load kernels without importing the compiler.

Threads end with each stage: numba's own pools abort under concurrent calls or die in a forked child, and a
lasting pool would hang there. Each kernel call is short, which keeps Ctrl-C prompt.
"""
