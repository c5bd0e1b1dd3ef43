"""What `harcore predict` does with a log: labels it, and writes rows, a summary and a plot."""
