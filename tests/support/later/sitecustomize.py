"""With this folder on PYTHONPATH, a process begins DAYS_LATER days from now. Python imports it at start."""

import os
import time

_offset = int(float(os.environ["DAYS_LATER"]) * 86_400 * 10**9)
_real_time_ns = time.time_ns
time.time_ns = lambda: _real_time_ns() + _offset
