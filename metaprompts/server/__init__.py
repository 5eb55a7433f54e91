"""The OpenAI-compatible proxy and its playground. Its modules import FastAPI and LiteLLM, so import them late."""
