"""What followed each change of charging matrix. It needs the furnace's records, and no model."""
