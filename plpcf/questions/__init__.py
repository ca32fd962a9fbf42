"""From what a user asks to the measure that answers it. Start at `pose`, in pipeline.py."""
