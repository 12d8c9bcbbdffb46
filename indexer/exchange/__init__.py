"""Backup, export and import: the ways in which what people entered leaves a library and enters one."""
