"""Turn parsed records into fact rows and manifests (hashed JSON descriptions of results), skipping known data."""
