"""Gives each row its time: which columns hold it, which day is meant, and its UTC offset."""
