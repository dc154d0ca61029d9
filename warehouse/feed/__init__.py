"""The feed of events, such as records and rank changes: their kinds, how a build finds them, and their log."""
