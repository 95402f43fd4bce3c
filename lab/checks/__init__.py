"""What `./dev test`, `./dev lint` and `./dev fuzz` run."""
