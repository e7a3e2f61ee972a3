"""What is this data? The answers only steer the encoder, so they are free to change."""
