"""What the end-to-end tests are written with. docs/lab.md has an introduction."""
