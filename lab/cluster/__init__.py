"""A Kubernetes cluster whose hosts are Linux namespaces."""
