"""The kernel that encodes, decodes and measures records."""
