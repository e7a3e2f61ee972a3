"""The context mixer: predictions from many contexts, weighed by a network that learns as it codes."""
