"""What the user asks for: the spec's keys and its YAML loader."""
