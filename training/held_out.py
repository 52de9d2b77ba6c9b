"""The public collections that the identifier and the restorer leave alone."""

# Starts of file names. The Bible may be in copyright, and FLORES measures both models.
NEVER_TRAINED = ("bible", "flores")
