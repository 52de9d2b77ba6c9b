"""Word vectors: training, the thesis's tests, neighbours and the plot.

Most modules here need the `vectors` extra, so this one imports none of them.
"""
