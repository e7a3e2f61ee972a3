"""Find sampled sound, images and arrays: their type, their grid, and the densest keys for them."""
