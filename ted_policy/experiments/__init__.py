"""The papers' tables and figures. Each experiment is a module with a function `run(options)`."""
