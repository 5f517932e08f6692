"""From a response's bytes to text and links."""
