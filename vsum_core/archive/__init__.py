"""Many videos and one DEST: finding them, planning a run, and keeping its records."""
