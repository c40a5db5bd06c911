"""Bounced and blocked light, held in grids of probes. It is imported only when a world turns it on.

`drawing` runs in the frame. It hands `stage`'s copy of the world and `grids`' layout to `solver`,
which traces `probes`, lights the patches of surface that they see, and bounces that light with
`kernels`. `packing` makes the table that shaders/probes.glsl reads.
"""
