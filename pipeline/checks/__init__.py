"""The commands `status` and `verify`. They only read, and take no lock that a job needs."""
