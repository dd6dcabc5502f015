"""Which wheels exist for a machine."""
