"""What the worker does with a result: compare it, judge it, and choose what to store of it.

These modules import NumPy, so the worker loads them only once its threads are set.
"""
