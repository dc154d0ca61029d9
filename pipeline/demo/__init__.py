"""The demo, and the stand-in: a loopback server that imitates the leaderboard's API, for the demo and the tests."""
