"""Methods of release 1.0 that no level chooses any more. Only their decoders are kept, for the files that exist."""
