"""What the end-to-end tests are written with. docs/internals/testing.md has an introduction."""
