"""How fast the service is, beside general model servers and as a plant grows: `make bench`."""
