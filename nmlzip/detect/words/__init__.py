"""Find the frequent words of a text, so that the mixer can code each as one token."""
