"""An open index: the object that `connect` returns."""
