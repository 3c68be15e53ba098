"""Groups incidents into problems: a leading incident with its consequences."""
