"""Record schemas, Guaraní orthography and tokens, topics, settings and errors."""
