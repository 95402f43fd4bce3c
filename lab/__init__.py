"""The local cluster and the other commands behind ./dev."""
