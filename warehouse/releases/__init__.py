"""Warehouse files: building a draft, publishing it as a release, and opening a release."""
