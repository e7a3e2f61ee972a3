"""Samples of sound, images and numeric arrays, coded by least-squares prediction."""
