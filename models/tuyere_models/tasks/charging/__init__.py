"""The next step of the charging matrix, towards better gas use at the same stability."""
