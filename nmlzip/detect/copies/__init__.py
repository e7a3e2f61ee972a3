"""Find the ranges of a block that repeat earlier bytes, exactly or nearly: in the block, the window or a reference."""
