"""Each table has a function that measures its cases, and one that turns saved measurements into Markdown."""
