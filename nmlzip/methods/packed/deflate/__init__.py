"""Deflate streams as their plain bytes, and notes on the choices that their writer made."""
