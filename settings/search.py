"""Searching and ranking."""
