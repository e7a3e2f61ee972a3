"""Context-tree weighting over bytes. No count is halved and no node evicted, so its certificate holds."""
