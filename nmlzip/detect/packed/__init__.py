"""Find what is packed inside data, and open it layer by layer."""
