"""Accepting mail, delivering it, and following it until it is answered."""
