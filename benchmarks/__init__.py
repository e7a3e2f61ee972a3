"""Measure nmlzip beside other tools. README.md in this folder describes the tables and the scripts."""
