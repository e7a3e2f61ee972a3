"""Documents of tables and plots, and how they become text, CSV or a page."""
