"""Models of inputs, manifests and records; canonical JSON and digests. No I/O."""
