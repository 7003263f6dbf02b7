"""A converter's slag blow from its flame: the stage of each frame, and one call of the end."""
