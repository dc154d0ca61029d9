"""Answers to the common questions. The figures come from views and macros; these modules pick rows and print them."""
