"""What a run writes: its folder, its Parquet tables and its summary."""
