"""Generate and optimize prompts. This is the only part that imports DSPy."""
