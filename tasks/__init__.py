"""Prefect tasks: retries, deadlines and cache states. The work itself is in `vsum_core`."""

import os

# Prefect reports usage to its makers unless it is told, before it is imported, not to.
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("DO_NOT_TRACK", "1")
