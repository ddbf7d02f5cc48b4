"""Write every match of a query to a file, in a format that `load` reads back."""
