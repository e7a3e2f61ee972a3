"""The default model, `mix`: it plans each block, and hands the pieces to the coders that suit them."""
