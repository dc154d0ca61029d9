"""The feed: its kinds of event, how a build finds them, and its log."""
