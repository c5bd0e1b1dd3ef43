"""Each kind of file gives typed columns, in batches."""
