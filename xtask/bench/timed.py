"""Runs a command, and prints its seconds and its peak resident bytes.

A caller that holds much memory cannot measure that itself, as its children inherit its peak.
"""

import sys

from main import execute

if __name__ == "__main__":
    _, cost = execute(*sys.argv[1:])
    print(cost.seconds, cost.peak_bytes)
