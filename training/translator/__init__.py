"""Translation between Guaraní and Spanish: training a model, and translating with it.

The other modules need the optional extras, so this one imports none of them.
"""
