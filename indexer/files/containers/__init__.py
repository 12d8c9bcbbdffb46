"""Finds the blocks of metadata in each format's structure, without decoding a pixel.

Pillow's readers give up a whole block, or all that follows it, at one bad byte. These step over it.
"""
