"""Fetching on several cores of one machine: each host belongs to one process."""
