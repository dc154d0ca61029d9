"""Posting the feed to a webhook."""
