"""From what a person types to a plan that every backend can run: text -> tree -> clauses."""
