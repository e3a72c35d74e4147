"""Feature sheets: named formulas in a TOML file. See docs/sheets.md.

`sheet` reads the file, `formulas` translates each formula into a `program`, and `board` counts what a board's words
mean. A program is data, so editing a sheet needs no compiling, and nothing in one is ever run as Python.
"""
