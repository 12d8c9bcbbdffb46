"""Support vector machines on plain arrays: fitting them, applying them and calibrating their margins."""
