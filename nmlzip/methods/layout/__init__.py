"""A block laid out in pieces: each is a copy of earlier bytes, or comes next in one of the parts.

Tar headers and their padding are taken out first, and have a code of their own. A part of machine code may be filtered.
"""
