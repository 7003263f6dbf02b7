"""The plant file: each kind of unit, its signals, units of measure, quality codes and chute."""
