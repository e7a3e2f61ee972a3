"""The range coder, the fields of a recipe, and the meter that counts where the bits go."""
