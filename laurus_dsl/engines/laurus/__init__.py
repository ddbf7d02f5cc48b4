"""All that is particular to laurus: its spelling, its two transports, and its defects."""
