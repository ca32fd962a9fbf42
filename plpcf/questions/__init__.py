"""Names, worlds and evidence, and the way from them to a measure."""
