"""What a slot remembers of its past besides its last symbol. It plays the part of PAQ's bit history."""

from typing import Final

# A slot's history sums up whether its symbol was the Same as the one before or Changed. It is numbered by rising use.
# Each row is a history, then its successor on S and on C.
HISTORIES: Final = (
    ("never seen", 1, 1),
    ("seen once", 3, 2),
    ("just C", 5, 4),
    ("just S", 6, 4),
    ("just CC or SC", 11, 9),
    ("just CS", 12, 10),
    ("just SS", 7, 10),
    ("just SSS", 8, 14),
    ("just SSSS", 15, 14),
    ("ends in CC", 11, 9),
    ("ends in SC", 11, 9),
    ("ends in CS", 12, 10),
    ("ends in CSS", 13, 10),
    ("ends in CSSS, or more S", 13, 14),
    ("ends in SSSC", 11, 9),
    ("nothing but five S or more", 15, 14),
)
