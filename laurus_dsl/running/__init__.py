"""Stage four: a plan and a backend to exact hits."""
