"""`./dev bench`: measurements on the lab."""
