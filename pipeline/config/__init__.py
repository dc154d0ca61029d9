"""How a run is set up: its settings, the values of its options, and whether it is the program or a library."""
