"""Tables and logs, coded a field at a time. docs/tables.md explains it, and docs/format/records.md specifies it.

The text is a sequence of cells of column 0. A cell is a number or a string, and a string may hold links: each stands
for the next cell of some column. So a table's row is a string of commas and links, a log's message is its template,
and `12kB` is a string that links to a column of numbers. The decoder knows nothing of CSV, JSON or logs.

The schema gives each column a way to print numbers, a prediction made from other columns, and a few contexts.

1. The cell that came last time in one of those contexts is the guess. While that is nearly certain, a cell takes one
   yes-or-no decision.
2. Otherwise a number is coded by its distance from the prediction, and a string by its place in the column's
   dictionary. A new string is spelled, byte by byte.
3. All three are made of steps. A step picks one of 32 branches, by mixing what has been counted in each context.
"""
