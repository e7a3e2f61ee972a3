"""The default model: it plans a block, and picks a method and a recipe for each part. All of it is free to change."""
