"""Reversible codings that open packed data: deflate, PNG, zip directories, base64 and UTF-16."""
