"""The steps that a post goes through, and their two runners."""
