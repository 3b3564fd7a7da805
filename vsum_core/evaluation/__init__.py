"""Scores for summaries, from any tool."""
