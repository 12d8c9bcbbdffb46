"""SQLite, the only source of truth, and the parts of the library that read and change it."""
