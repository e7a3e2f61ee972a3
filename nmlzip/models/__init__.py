"""Everything that turns a block into bits and back. `registry` lists it; `base` has the interfaces."""
