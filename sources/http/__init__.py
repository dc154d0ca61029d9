"""An HTTP client with a rate limit, retries, and limits on the size and duration of a reply."""
