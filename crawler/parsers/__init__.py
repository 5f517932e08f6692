"""From the bytes of a response to its text, title and links."""
