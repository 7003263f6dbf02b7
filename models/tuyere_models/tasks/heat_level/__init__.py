"""The heat of a blast furnace's hearth: where it is heading, and what to do with the coal."""
