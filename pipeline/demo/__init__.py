"""The demo, and the loopback stand-in for the API that it shares with the tests."""
