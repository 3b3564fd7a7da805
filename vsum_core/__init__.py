"""Everything that vsum does, with no Prefect import."""
