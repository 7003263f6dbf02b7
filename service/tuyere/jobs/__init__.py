"""Work that is repeated in the background."""
