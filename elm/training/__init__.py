"""Trains the embedded judge. Needs the `train` extra."""

import os

# Read when huggingface_hub is imported. Without it, fetching a base model also reports on this machine.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
