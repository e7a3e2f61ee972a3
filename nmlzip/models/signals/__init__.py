"""Sampled signals: audio, images and numeric arrays, found by their content and coded by prediction."""
