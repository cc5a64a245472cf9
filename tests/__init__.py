"""A package, so that another distribution's stray `tests` cannot hide this one."""
