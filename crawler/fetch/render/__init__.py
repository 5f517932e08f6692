"""Rendering: run a page's scripts in Chromium, which reaches the network only through the crawler."""
