"""Many machines: a frontier in Redis that a coordinator supplies and workers lease from."""
