"""What the commands of `tfc` do, once tfc/_cli.py has read their arguments."""
