"""Compare the documents that should exist with what an index holds, and send the difference."""
