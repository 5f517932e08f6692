"""The search page, its API, and the operators' pages."""
