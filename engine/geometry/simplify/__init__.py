"""Simpler versions of a mesh, each with the size of the error that it shows.

`surface` prepares the arrays, `layers` finds what covers what, `collapse` is the numba kernel, and
`ladder` runs it at growing errors. Importing this package loads no numba.
"""
