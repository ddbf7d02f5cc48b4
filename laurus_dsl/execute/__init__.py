"""Stage four: running a plan. The client's steps are written here, once for every engine."""
