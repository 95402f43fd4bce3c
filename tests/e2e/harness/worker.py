"""What keeps tests that run side by side, each in a process of pytest-xdist, apart."""

import os

# 0 when the tests run one after the other.
NUMBER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw-1")[2:]) + 1
MOST = 4
assert NUMBER <= MOST, f"the tests run in at most {MOST} processes"
