"""A parser for each format other than HTML. Each is imported, with its library, on first use."""
