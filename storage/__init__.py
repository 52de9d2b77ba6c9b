"""The corpus, its search index and its snapshots."""
