"""What a job printed."""
