"""What a user chooses: the options, the interface of a model, and the list of models."""
