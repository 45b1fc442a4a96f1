"""The papers' tables and figures. Each experiment is a module with `run(options) -> Report`."""
