"""A slow and plain reading of the language that shares no code with plpcf, and random programs to compare them on."""
