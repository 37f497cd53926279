"""Exports on a Dask cluster, in two rounds.

First the workers read the logs, and return outlines without points. From these, an ordinary session names and joins
the runs and lists the problems. Then the workers read the logs of those runs again, and write them. A task depends
on nothing but its arguments and the logs, so the task of a worker that dies is simply run again.
"""
